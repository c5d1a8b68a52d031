"""Trains the linear selector: regressions before the first step, and its share after the last.

A ridge shrinks a word's weight by how rare the word is. Adam takes as long a step for a rare word as for a
common one, which is why a network overfits a few thousand pairs within a pass or two.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

import numpy as np

from pgbidir.checkpoint import native
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.config import Config
from pgbidir.data.dataset import Dataset
from pgbidir.data.examples import Example
from pgbidir.data.labels import LABELS
from pgbidir.metrics import rouge
from pgbidir.selecting import arrays, network, pointers
from pgbidir.selecting.choosing import Chooser, Length
from pgbidir.selecting.features import SENTENCE_FEATURES, WORD_FEATURES, Features, Tokens, in_body
from pgbidir.selecting.needs import Judge
from pgbidir.selecting.network import SelectorScores
from pgbidir.selecting.reading import as_arrays, tokens_by_row, units_of
from pgbidir.special import UNK
from pgbidir.text.prose import Sentence

log = logging.getLogger(__name__)

_TOKENS = 500_000  # that it learns from, or tunes on, at the most; given many more, the network wins
# These were chosen on SciTLDR's validation pairs.
_RIDGE = 400.0  # a word that stands so many times gets half of the weight that it would have unshrunk
_PLACE_SCALE = 3.0  # of a sentence's features, so that they are shrunk less
_SHARPNESS = 20.0  # from a sentence's expected ROUGE-1 + ROUGE-2 to its logit
_SHARES = 0.3, 0.0, 0.6  # to choose from; the first stands until then
_WEIGHTS = [f"selector/{name}" for name in network.LINEAR_WEIGHTS]
LINEAR_SHARE = _WEIGHTS[-1]


def has_linear_selector(config: Config) -> bool:
    return config.linear_selector and not config.why_unread("linear_selector")


def fit_linear_selector(training: Dataset, donor: Checkpoint | None) -> dict[str, np.ndarray]:
    """Returns the weights, by their names in a checkpoint. They are shrunk toward the donor's, or to zero."""
    examples = [training.example(row) for row in _sample(training)]
    articles = [Features(arrays, _tokens(one, training.config), training.vocab_size) for one in examples]
    labels = np.concatenate([one.labels for one in examples])  # [S, len(LABELS)]
    cues, places, kernel, share = _prior(donor, training.vocab_size)
    cues, places = _sentence_weights(articles, labels[:, LABELS.index("rouge")], cues, places)
    inputs = _joined(network.linear_inputs(one, cues, places)[1] for one in articles).astype(float)
    shares = _joined(one.in_body / one.uses.total(one.ones) for one in articles)  # a word is to count once
    kernel = np.column_stack([_logistic(inputs, labels[:, i], shares, kernel[:, i]) for i in range(3)])
    weights = cues, places, kernel, share
    return {name: value.astype(np.float32) for name, value in zip(_WEIGHTS, weights, strict=True)}


def _prior(donor: Checkpoint | None, vocab_size: int) -> list[np.ndarray]:
    """Returns the weights that stand before any pair is seen. A word new to the donor has [UNK]'s cues."""
    if not donor or LINEAR_SHARE not in donor.weights:
        shapes = (vocab_size, 2), (SENTENCE_FEATURES,), (WORD_FEATURES + 3, 3)
        return [*map(np.zeros, shapes), np.array(_SHARES[0])]
    cues, *others = (donor.weights[name].astype(float) for name in _WEIGHTS)
    ids = np.arange(vocab_size)
    return [cues[np.where(ids < len(cues), ids, UNK)], *others]


def tune_share(experiment: Experiment, validation: Dataset) -> float:
    """Gives the best checkpoint the share whose whole sentences have the best ROUGE-1 + ROUGE-2.

    The loss would not tell: the network is always the better calibrated, even where it chooses worse.
    """
    checkpoint, _ = experiment.chosen(optimizer=True)
    assert checkpoint
    rows, words = _sample(validation), validation.corpus.words
    examples = list(map(validation.example, rows))
    pairs = [[[words[number] for number in text] for text in validation.corpus.pair(row)] for row in rows]
    table = pointers.own_ids(checkpoint.vocab.words, pointers.shipped()["words"].tolist())

    def with_share(share: float) -> dict[str, np.ndarray]:
        return {**checkpoint.weights, LINEAR_SHARE: np.array(share, np.float32)}

    def mean_rouge(share: float) -> float:
        trial = replace(checkpoint, weights=with_share(share))
        summaries = (
            _summary(trial, one, article, table) for one, (article, _) in zip(examples, pairs, strict=True)
        )
        return fmean(map(_rouge, summaries, (reference for _, reference in pairs)))

    best = max(_SHARES, key=mean_rouge)
    native.write(replace(checkpoint, weights=with_share(best)), checkpoint.path)
    log.info("The linear selector gets a share of %.1f, by ROUGE on %d validation pairs", best, len(rows))
    return best


def _sample(dataset: Dataset) -> np.ndarray:
    rows = np.random.default_rng(0).permutation(dataset.rows)
    return rows[: 1 + np.cumsum(dataset.corpus.lengths[rows, 0]).searchsorted(_TOKENS)]


def _tokens(example: Example, config: Config) -> Tokens:
    assert example.source_features is not None
    ids, (sentences, *structure) = np.array([example.source]), example.source_features.T[:, None]
    return Tokens(ids, ids >= 0, sentences, sentences.max() + 1, *structure[: 2 * config.reads_structure])


def _joined(batches_of_one: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate(list(batches_of_one), axis=1)[0]


def _summary(checkpoint: Checkpoint, example: Example, words: list[str], table: np.ndarray) -> list[str]:
    """Returns the tokens of the whole sentences that it chooses. `table` is from `pointers.own_ids`."""
    config, number = checkpoint.config, lambda tokens: checkpoint.vocab.numbered(tokens.tolist())
    tokens = _tokens(example, config)
    weights = {name.removeprefix("selector/"): one for name, one in checkpoint.weights.items()}
    found = network.score(arrays, weights, config, tokens)
    scores = SelectorScores._make([*(one[0] for one in found[:4]), {}, found.points[0]])
    kinds = Features(arrays, tokens, config.vocab_size).kinds[0]
    sentences = tokens_by_row(arrays.texts(words), tokens.sentences[0], range(tokens.slots))
    read = as_arrays([[Sentence(" ".join(one), one) for one in sentences]], config.tokenizer)
    read = read._replace(kinds=kinds, eligible=in_body(kinds))
    ids = number(read.tokens)
    chooser = Chooser(
        arrays, read, ids, read.documents, scores, Judge(arrays, read, ids, pointers.shipped(), table)
    )
    forms = partial(units_of, read, shortened=False, style=config.tokenizer, tokenized=True)
    choice = chooser.choose(Length(0, 0), config.opening_bonus, forms, number)
    return " ".join(choice.units.texts[choice.taken(arrays)]).split(" ")


def _rouge(summary: list[str], reference: list[str]) -> float:
    found = rouge.score(" ".join(summary), [" ".join(reference)])
    return found["rouge1"].f1 + found["rouge2"].f1


def _sentence_weights(
    features: Sequence[Features], scores: np.ndarray, cues: np.ndarray, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the cues [V, 2] and places that best predict how far a sentence beats its article's others.

    `scores` [S] has the ROUGE of each token's sentence. The ridge pulls toward the given `cues` and `places`.
    """
    vocab_size, prior = len(cues), np.r_[cues.ravel(), places / _PLACE_SCALE] / _SHARPNESS
    sizes = _joined(one.sizes for one in features).astype(int)  # [M]
    articles = np.arange(len(features)).repeat([one.tokens.slots for one in features])  # [M]
    sentences, ids = np.arange(len(sizes)).repeat(sizes), _joined(one.tokens.ids for one in features)  # [S]
    of_places = _PLACE_SCALE * _joined(one.of_sentences() for one in features).astype(float)  # [M, F]
    known, firsts = np.where(ids < vocab_size, ids, UNK), _joined(one.first == one.places for one in features)
    # The ones of a sparse matrix [M, 2V]: one for each token, and another if it is a first mention.
    rows, columns = np.r_[sentences, sentences[firsts]], np.r_[2 * known, 2 * known[firsts] + 1]

    def predicted(weights: np.ndarray) -> np.ndarray:
        return np.bincount(rows, weights[columns]) + of_places @ weights[2 * vocab_size :]

    def credited(values: np.ndarray) -> np.ndarray:
        """Centres values [M] within each article, and multiplies them by the transposed matrix."""
        values = values - (np.bincount(articles, values) / np.bincount(articles))[articles]
        return np.r_[np.bincount(columns, values[rows], 2 * vocab_size), values @ of_places]

    errors = scores[sizes.cumsum() - sizes] - predicted(prior)
    weights = _SHARPNESS * (prior + _solved(lambda w: credited(predicted(w)) + _RIDGE * w, credited(errors)))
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


def _logistic(inputs: np.ndarray, labels: np.ndarray, shares: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Fits weights [F] to inputs [N, F] by Newton's method. A slight ridge to `prior` keeps them finite."""
    weights = np.zeros(inputs.shape[1])
    for _ in range(25):
        p = (1 + np.tanh(inputs @ weights / 2)) / 2
        curvature = inputs.T * (shares * p * (1 - p)) @ inputs + np.eye(len(weights))
        weights += (step := np.linalg.solve(curvature, shares * (labels - p) @ inputs + prior - weights))
        if np.abs(step).max() < 1e-4:
            break
    return weights
