"""Solves for the weights of `layers.selector.LinearSelector`: a ridge regression, and then a logistic one.

A ridge shrinks a word's weight by how rare the word is. Adam takes as long a step for a rare word as for a
common one, which is why a network overfits a few thousand pairs within one pass.
"""

from collections.abc import Callable, Sequence

import numpy as np

from pgbidir.data.dataset import Dataset
from pgbidir.data.labels import LABELS
from pgbidir.inference.numpy_selector import WindowFeatures, linear_inputs

_TOKENS = 1_000_000  # that are learned from, at the most; more would only cost time and memory
# These were chosen on SciTLDR's validation pairs.
_RIDGE = 400.0  # a word that stands so many times gets half of the weight that it would have unshrunk
_PLACE_SCALE = 3.0  # of a sentence's features, so that they are shrunk less
_SHARPNESS = 12.0  # from a sentence's expected ROUGE-1 + ROUGE-2 to its logit
_PRIOR_COUNT = 20.0  # each word starts as if it stood in so many articles, with the usual share of hits


def fit_linear_selector(dataset: Dataset) -> dict[str, np.ndarray]:
    """Returns the weights by their names in a checkpoint, or none without `--linear_share`."""
    config = dataset.config
    if not config.linear_share or config.why_unread("linear_share"):
        return {}
    rows = np.random.default_rng(0).permutation(dataset.rows)
    rows = rows[: 1 + np.cumsum(dataset.corpus.lengths[rows, 0]).searchsorted(_TOKENS)]
    windows, labelled = [], []
    for source, _, features, own_labels in map(dataset.example, rows):
        assert features is not None and own_labels is not None
        windows.append(WindowFeatures(source, features[:, 0], dataset.vocab_size))
        labelled.append(own_labels)
    labels = np.concatenate(labelled)  # [N, len(LABELS)] for the N tokens of all the windows
    known = np.concatenate([one.known for one in windows])
    # Each of an article's words counts once, however often it stands.
    shares = np.concatenate([1 / one.mentions.sizes[one.mentions.of_words] for one in windows])

    cues, places = _sentence_weights(windows, labels[:, LABELS.index("rouge")], dataset.vocab_size)
    hits, seen = (np.bincount(known, one, dataset.vocab_size) for one in (shares * labels[:, 0], shares))
    priors = np.log((hits + _PRIOR_COUNT * (hits.sum() + 1) / (seen.sum() + 2)) / (seen + _PRIOR_COUNT))
    inputs = np.concatenate([linear_inputs(one, cues, places, priors)[1] for one in windows])
    kernel = np.column_stack([_logistic(inputs, column, shares) for column in labels[:, :3].T])
    weights = {"cues": cues, "places": places, "priors": priors, "kernel": kernel}
    return {f"selector/linear/{name}": value.astype(np.float32) for name, value in weights.items()}


def _sentence_weights(
    windows: Sequence[WindowFeatures], rouge: np.ndarray, vocab_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the cues [V, 2] and places that best predict how far a sentence beats its article's others.

    `rouge` [N] is the score of each token's sentence.
    """
    sizes = np.concatenate([one.sizes for one in windows])  # [M]
    articles = np.arange(len(windows)).repeat([len(one.sizes) for one in windows])  # [M]
    features = _PLACE_SCALE * np.concatenate([one.sentences for one in windows], dtype=float)  # [M, F]
    known = np.concatenate([one.known for one in windows])
    firsts = np.concatenate([one.mentions.firsts for one in windows])
    # The ones of a sparse matrix [M, 2V]: one for each token, and another if it is a first mention.
    sentences = np.arange(len(sizes)).repeat(sizes)
    rows, columns = np.r_[sentences, sentences[firsts]], np.r_[2 * known, 2 * known[firsts] + 1]

    def predicted(weights: np.ndarray) -> np.ndarray:
        return np.bincount(rows, weights[columns]) + features @ weights[2 * vocab_size :]

    def credited(values: np.ndarray) -> np.ndarray:
        """Centres values [M] within each article, and multiplies them by the transposed matrix."""
        values = values - (np.bincount(articles, values) / np.bincount(articles))[articles]
        return np.r_[np.bincount(columns, values[rows], 2 * vocab_size), values @ features]

    targets = rouge[sizes.cumsum() - 1]
    weights = _SHARPNESS * _solved(lambda w: credited(predicted(w)) + _RIDGE * w, credited(targets))
    return weights[: 2 * vocab_size].reshape(-1, 2), _PLACE_SCALE * weights[2 * vocab_size :]


def _solved(times: Callable[[np.ndarray], np.ndarray], wanted: np.ndarray) -> np.ndarray:
    """Finds by conjugate gradients the x for which `times(x)` is `wanted`."""
    x, residual, direction = np.zeros_like(wanted), wanted, wanted
    while (error := residual @ residual) > 1e-10 * (wanted @ wanted):
        moved = times(direction)
        step = error / (direction @ moved)
        x, residual = x + step * direction, residual - step * moved
        direction = residual + residual @ residual / error * direction
    return x


def _logistic(inputs: np.ndarray, labels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Fits weights [F] to inputs [N, F] by Newton's method. A slight ridge keeps them finite."""
    weights = np.zeros(inputs.shape[1])
    for _ in range(8):
        p = (1 + np.tanh(inputs @ weights / 2)) / 2
        curvature = inputs.T * (shares * p * (1 - p)) @ inputs + np.eye(len(weights))
        weights += np.linalg.solve(curvature, shares * (labels - p) @ inputs - weights)
    return weights
