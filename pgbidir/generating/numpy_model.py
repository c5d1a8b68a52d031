"""The pointer-generator's encoder and step in NumPy, which starts without the wait for TensorFlow.

It is the twin of `models/pointer_generator.py` behind `stepping.Stepper`, and a test holds the two equal.
Shapes: B articles in the batch, A of them still searched, K hypotheses for each, S source positions,
V words in the vocabulary, E the width of an embedding, H of a state, and D of what a decoder attends to.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pgbidir.config import NetworkConfig
from pgbidir.data.examples import pad_sources
from pgbidir.search import Direction, State, Trace
from pgbidir.special import IMPOSSIBLE, UNK

Weights = Mapping[str, np.ndarray]  # by the names that checkpoints use

_ARCHITECTURE = {
    "model": ("pointer_generator", "bottom_up"),
    "cell": ("lstm",),
    "encoder_layers": (1,),
    "attention": ("global",),
    "pointer_kind": ("soft", "none"),
    "features": ("",),
    "uses_shortlist": (False,),
    "precision": ("float32",),
}


def supports(config: NetworkConfig) -> bool:
    """Tells whether `NumpyStepper` computes what the Keras model of these settings does."""
    return all(getattr(config, name) in values for name, values in _ARCHITECTURE.items())


class _Encoded(NamedTuple):
    values: np.ndarray  # [B, S, D]
    c: np.ndarray  # [B, D] the final state
    h: np.ndarray  # [B, D]


class NumpyStepper:
    """Puts a checkpoint's weights behind the `step` seam that the searches use."""

    def __init__(self, weights: Weights, config: NetworkConfig) -> None:
        self._weights, self._config = weights, config

    def directions(
        self,
        sources: Sequence[Sequence[int]],
        source_features: Sequence[np.ndarray | None] = (None,),
        copy_masks: Sequence[np.ndarray] = (),
    ) -> list[Direction]:
        """Encodes a batch of articles, and binds each decoder to it.

        Args:
            sources: each article's ids, temporary ones included.
            source_features: unused, since no supported generator reads any.
            copy_masks: for each article, the weight [len(source)] of each word's being copied; or none.
        """
        source, lengths, _ = pad_sources(sources, (None,), len(sources), max(map(len, sources)))
        copy_mask = padded_masks(copy_masks, *source.shape) if copy_masks else None
        names = ("forward", "backward") if self._config.bidirectional else ("forward",)
        decoders = [
            _Decoder(self._weights, self._config, name, (source, lengths, copy_mask), encoded)
            for name, encoded in zip(names, self._encode(source, lengths), strict=False)
        ]
        return [Direction(decoder.start(), decoder.step, decoder.recall) for decoder in decoders]

    def _encode(self, source: np.ndarray, lengths: np.ndarray) -> list[_Encoded]:
        """Returns what the forward and the backward decoder read, as `layers.encoder.wired` does."""
        embedded, rows = _embed(self._weights, source), np.arange(len(source))
        # Padding stays at the end of a reversed article too, so that no cell meets it before a word.
        flip = rows[:, None], (lengths[:, None] - 1 - np.arange(source.shape[1])) % source.shape[1]
        ahead, back = self._scan("encoder/forward", embedded), self._scan("encoder/backward", embedded[flip])
        forward = _Encoded(ahead[1], *ahead[:, rows, lengths - 1])
        backward = _Encoded(back[1][flip], *back[:, rows, lengths - 1])
        if self._config.wiring == "both":
            return [_Encoded(*(np.concatenate(pair, -1) for pair in zip(forward, backward, strict=True)))] * 2
        if self._config.wiring == "crossed":
            return [backward._replace(values=forward.values), forward._replace(values=backward.values)]
        return [backward, forward] if self._config.wiring == "rev" else [forward, backward]

    def _scan(self, cell: str, inputs: np.ndarray) -> np.ndarray:
        """Runs an LSTM from a zero state over inputs [B, S, E], and returns every c and h [2, B, S, H]."""
        from_input, from_h = np.split(self._weights[f"{cell}/kernel"], [inputs.shape[-1]])
        projected = _product(inputs, from_input) + self._weights[f"{cell}/bias"]
        states = np.empty((2, *inputs.shape[:2], len(from_h)), np.float32)
        c = h = np.zeros_like(states[0, :, 0])
        for t in range(inputs.shape[1]):
            states[:, :, t] = c, h = _lstm(projected[:, t] + h @ from_h, c)
        return states


class _Decoder:
    """One decoder, bound to a batch of encoded articles."""

    def __init__(
        self, weights: Weights, config: NetworkConfig, name: str, articles: tuple, encoded: _Encoded
    ) -> None:
        """`articles` are the source [B, S], its lengths [B], and the copy mask [B, S] or None."""
        self._source, self._lengths, self._copy_mask = articles
        self._all, self._config, self._encoded = weights, config, encoded
        self._attends_first = config.attend_first and name == "forward"
        self._own = {
            key.removeprefix(f"{name}/"): weights[key] for key in weights if key.startswith(f"{name}/")
        }
        self._features = _product(encoded.values, self._own["attention/w_h"])
        projection = f"{'forward' if config.share_projection else name}/projection"
        self._words = weights["embedding/embeddings" if config.tie_embedding else f"{projection}/kernel"]
        self._bias = weights[f"{projection}/bias"]

    def start(self) -> State:
        _, c, h = self._encoded
        articles, context, coverage = np.arange(len(c)), np.zeros_like(h), np.zeros(self._source.shape, "f4")
        if self._config.wiring == "both":
            c, h = (np.maximum(self._dense(*pair), 0) for pair in (("bridge_c", c), ("bridge_h", h)))
        c, h, context, coverage = (array[:, None] for array in (c, h, context, coverage))
        if self._attends_first:
            coverage, context = self._attend(articles, self._dense("attention/query", c, h), coverage)
        return State(articles, (c, h, context, coverage))

    def step(self, last_ids: np.ndarray, state: State) -> tuple[np.ndarray, State, Trace]:
        c, h, context, coverage = state.arrays
        x = self._dense("input", _embed(self._all, last_ids), context)
        c, h = _lstm(self._dense("cell", x, h), c)
        attention, context = self._attend(state.articles, self._dense("attention/query", c, h), coverage)
        output, switch = self._dense("output", h, context), np.full(last_ids.shape, -IMPOSSIBLE, np.float32)
        if self._config.pointer_gen:
            switch = self._dense("pointer", context, c, h, x)[..., 0]
        log_probs = self._distribution(
            state.articles.repeat(last_ids.shape[1]),
            *(array.reshape(last_ids.size, *array.shape[2:]) for array in (output, switch, attention)),
        )
        return (
            log_probs.reshape(*last_ids.shape, -1),
            State(state.articles, (c, h, context, coverage + attention)),
            Trace(attention, _sigmoid(switch), (output, switch)),
        )

    def recall(self, articles: np.ndarray, trace: Trace) -> np.ndarray:
        output, switch = trace.readout
        return self._distribution(articles, output, switch, trace.attention)

    def _attend(
        self, articles: np.ndarray, query: np.ndarray, coverage: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns the attention [A, K, S] and the context [A, K, D] for query [A, K, D] (Eq. 1-3 and 11)."""
        attention, context = np.zeros_like(coverage), np.empty_like(query)
        # An article at a time, since its [K, S, D] stays in a CPU's cache and the whole batch's does not.
        for row, (article, length) in enumerate(zip(articles, self._lengths[articles], strict=True)):
            hidden = self._features[article, :length] + query[row, :, None]
            if self._config.coverage:
                hidden += coverage[row, :, :length, None] * self._own["attention/w_c"]
            scores = np.tanh(hidden, out=hidden) @ self._own["attention/v"]
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            attention[row, :, :length] = odds / odds.sum(axis=1, keepdims=True)
            context[row] = attention[row] @ self._encoded.values[article]
        return attention, context

    def _distribution(
        self, articles: np.ndarray, output: np.ndarray, switch: np.ndarray, attention: np.ndarray
    ) -> np.ndarray:
        """Returns log P [N, V + S] from switch [N] and attention [N, S] (Eq. 9); [N, V] with no pointer."""
        if self._copy_mask is not None:
            attention = masked(attention, self._copy_mask[articles])
        table = np.empty((len(output), len(self._words) + attention.shape[1]), np.float32)
        logits, table[:, len(self._words) :] = table[:, : len(self._words)], -np.inf
        np.matmul(output, self._words.T, out=logits)
        logits += self._bias
        logits -= logits.max(axis=1, keepdims=True)
        logits -= (np.log(np.exp(logits).sum(axis=1)) + np.logaddexp(0, -switch))[:, None]
        if not self._config.pointer_gen:
            return logits
        # Only the article's words leave log space, for their places to be added up.
        flat = table.reshape(-1)
        places = (np.arange(len(table))[:, None] * table.shape[1] + self._source[articles]).ravel()
        flat[places] = np.exp(flat[places])
        np.add.at(flat, places, (np.exp(-np.logaddexp(0, switch))[:, None] * attention).ravel())
        with np.errstate(divide="ignore"):
            flat[places] = np.log(flat[places])
        return table

    def _dense(self, layer: str, *inputs: np.ndarray) -> np.ndarray:
        joined = np.concatenate(inputs, axis=-1)
        return _product(joined, self._own[f"{layer}/kernel"]) + self._own[f"{layer}/bias"]


def padded_masks(copy_masks: Sequence[np.ndarray], rows: int, positions: int) -> np.ndarray:
    """Returns the articles' copy masks as one array [rows, positions]."""
    padded = np.zeros((rows, positions), np.float32)
    for row, own in enumerate(copy_masks):
        padded[row, : len(own)] = own
    return padded


def masked(attention: np.ndarray, copy_mask: np.ndarray) -> np.ndarray:
    """Returns the copy distribution [..., S] of bottom-up attention (Gehrmann et al.)."""
    kept = attention * copy_mask
    total = kept.sum(axis=-1, keepdims=True)
    return np.divide(kept, total, out=attention.copy(), where=total > 0)


def _embed(weights: Weights, ids: np.ndarray) -> np.ndarray:
    table = weights["embedding/embeddings"]
    return table[np.where(ids < len(table), ids, UNK)]


def _lstm(gates: np.ndarray, c: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the next c and h [..., H] from the gates i, j, f and o [..., 4H], before their activations."""
    i, j, f, o = np.moveaxis(gates.reshape(*c.shape[:-1], 4, -1), -2, 0)
    c = _sigmoid(f + 1) * c + _sigmoid(i) * np.tanh(j)
    return c, _sigmoid(o) * np.tanh(c)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 * np.tanh(0.5 * x) + 0.5  # which, unlike 1 / (1 + exp(-x)), cannot overflow


def _product(inputs: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Returns `inputs @ kernel` from one matrix product, where NumPy would make one for each article."""
    return (inputs.reshape(-1, len(kernel)) @ kernel).reshape(*inputs.shape[:-1], -1)
