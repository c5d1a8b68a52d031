"""Our selector in NumPy, for one window at a time, so that the shipped model needs no TensorFlow.

It is the twin of `layers/selector.py`, which explains it, and a test holds the two equal.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from pgbidir.config import ModelConfig
from pgbidir.search.selection import SelectorScores
from pgbidir.special import BIGRAM_HASH, LEAST_SALIENCE, RARE, UNK, USUAL_LOGITS


def supports(config: ModelConfig) -> bool:
    """Tells whether a model of these settings has the selector that `NumpySelector` computes."""
    return config.model in ("selector", "bottom_up")


class WindowFeatures:
    """What both selectors read of a window's ids [S], temporary ones included.

    Sentence numbers [S] rise by ones from 0.
    """

    def __init__(self, ids: ArrayLike, sentence_numbers: ArrayLike, vocab_size: int) -> None:
        source, self.numbers = np.asarray(ids, np.int64), np.asarray(sentence_numbers)
        self.known = np.where(source < vocab_size, source, UNK)  # [S]
        self.sizes = np.bincount(self.numbers)  # [M]
        self.mentions = _Groups(source)
        self.words = _word_features(source, self.numbers, self.sizes, self.mentions, vocab_size)  # [S, F]
        self.sentences = _sentence_features(self.sizes)  # [M, F]


def linear_inputs(
    window: WindowFeatures, cues: np.ndarray, places: np.ndarray, priors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns `LinearSelector`'s logits for the sentences [M], and the inputs to its kernel [S, F + 4]."""
    (always, at_first), groups = cues[window.known].T, window.mentions.of_words
    logits = np.bincount(window.numbers, always + at_first * window.mentions.firsts)
    logits += window.sentences @ places
    salience = np.bincount(groups, _softmax(logits)[window.numbers])[groups]
    more = salience, np.log(salience + LEAST_SALIENCE), priors[window.known], np.ones(len(groups))
    return logits, np.column_stack([window.words, *more])


class NumpySelector:
    """Runs the selector among a checkpoint's weights."""

    def __init__(self, weights: Mapping[str, np.ndarray], config: ModelConfig) -> None:
        self._weights, self._config = weights, config

    def score(self, ids: ArrayLike, sentence_numbers: ArrayLike) -> SelectorScores:
        """Scores a window, which is given as `WindowFeatures` takes it."""
        window = WindowFeatures(ids, sentence_numbers, self._config.vocab_size)
        scores, share = self._deep(window), self._config.linear_share
        return scores.mixed(self._linear(window), share) if share else scores

    def _linear(self, window: WindowFeatures) -> SelectorScores:
        names = "cues", "places", "priors", "kernel"
        *tables, kernel = (self._weights[f"selector/linear/{name}"] for name in names)
        logits, inputs = linear_inputs(window, *tables)
        return _probabilities(logits, inputs @ kernel)

    def _deep(self, window: WindowFeatures) -> SelectorScores:
        sizes, mentions, dense = window.sizes, window.mentions, self._dense
        starts = np.cumsum(sizes) - sizes
        words = _relu(
            self._convolved(window.known[mentions.firsts], mentions.of_words, window.words)
        )  # [S, H]

        def pooled(values: np.ndarray) -> np.ndarray:
            return _shrunk(np.add.reduceat(_in_pairs(values), starts).view(values.dtype), sizes)

        states = _relu(dense("sentences", pooled(words), window.sentences))
        states = self._in_context("context", states)  # [M, G]

        # What several words share, a bias too, is computed once and then spread over them.
        kernel, bias = self._layer("mention")
        mention = words @ kernel
        mention += (dense("mention_sentence", states) + bias).repeat(sizes, axis=0)
        words += _relu(mention)
        (own, shared), bias = self._layer("words_2", parts=2)
        everywhere = _shrunk(mentions.pool(mention), mentions.sizes) @ shared + bias
        words = words @ own
        words += everywhere.take(mentions.of_words, axis=0)
        states += _relu(dense("sentences_2", pooled(_relu(words))))
        by_sentence = dense("sentence_head", self._in_context("context_2", states))

        (own, before), bias = self._layer("word_head", parts=2)
        by_word = words @ own + _before(words @ before)
        logits = by_word + (by_sentence[:, 1:] + bias + USUAL_LOGITS).repeat(sizes, axis=0)
        return _probabilities(by_sentence[:, 0], logits)

    def _layer(self, name: str, parts: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Returns a layer's kernel, whole or in so many equal parts of its inputs, and its bias."""
        kernel, bias = self._weights[f"selector/{name}/kernel"], self._weights[f"selector/{name}/bias"]
        return kernel.reshape(parts, -1, len(bias)) if parts else kernel, bias

    def _convolved(self, known: np.ndarray, of_words: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Applies the first layer. Each different word is multiplied once, however often it stands."""
        embedded = self._weights["selector/embedding/embeddings"].take(known, axis=0)
        (kernel, bias), width = self._layer("words", parts=3), embedded.shape[1]
        before, own, after = embedded @ kernel[:, :width]
        outputs = np.hstack(_with_neighbours(features)) @ kernel[:, width:].reshape(-1, len(bias))
        outputs += (own + bias).take(of_words, axis=0)
        outputs[1:] += before.take(of_words[:-1], axis=0)
        outputs[:-1] += after.take(of_words[1:], axis=0)
        return outputs

    def _dense(self, name: str, first: np.ndarray, *others: np.ndarray) -> np.ndarray:
        """Applies a layer to its inputs side by side. Each meets its own rows, so that none is copied."""
        (kernel, bias), row = self._layer(name), first.shape[-1]
        outputs = first @ kernel[:row]
        for inputs in others:
            outputs += inputs @ kernel[row : (row := row + inputs.shape[-1])]
        outputs += bias
        return outputs

    def _in_context(self, block: str, states: np.ndarray) -> np.ndarray:
        article = self._dense(f"{block}_article", states.sum(axis=0) / len(states), states[0])
        hidden = _relu(self._dense(f"{block}_neighbours", *_with_neighbours(states)) + article)
        return states + self._dense(f"{block}_output", hidden)


class _Groups:
    """The window's words, in groups by a key [S]."""

    def __init__(self, keys: np.ndarray) -> None:
        places, by_key = np.arange(len(keys)), np.empty(keys.max() + 1, np.intp)
        by_key[keys] = len(keys)
        np.minimum.at(by_key, keys, places)
        self.first = by_key[keys]  # [S] the place of the first word in each one's group
        self.firsts = self.first == places  # [S]
        self.of_words = self.firsts.cumsum()[self.first] - 1  # [S] each one's group
        self.sizes = np.bincount(self.of_words)

    def pool(self, values: np.ndarray) -> np.ndarray:
        """Adds up each group: [S, D] -> [groups, D]."""
        pairs = _in_pairs(values)
        sums = np.zeros((len(self.sizes), pairs.shape[1]), pairs.dtype)
        cells = np.arange(sums.size).reshape(sums.shape).take(self.of_words, axis=0)
        np.add.at(sums.ravel(), cells.ravel(), pairs.ravel())  # which is quick only in one dimension
        return sums.view(values.dtype)


def _word_features(
    source: np.ndarray, numbers: np.ndarray, sizes: np.ndarray, mentions: _Groups, vocab_size: int
) -> np.ndarray:
    places, first, log = np.arange(len(source)), mentions.first, np.log1p
    multiplier, buckets = BIGRAM_HASH
    bigrams = _Groups((_before(first) * multiplier + first) % buckets)
    count = mentions.sizes[mentions.of_words]
    often, first_sentence = log(count), numbers[first]
    early = log(np.bincount(mentions.of_words, numbers < 3))[mentions.of_words]
    rarity = log(np.where(source < vocab_size, np.minimum(source, RARE), RARE)) / 9
    before = places - (np.cumsum(sizes) - sizes)[numbers]
    columns = [
        often - 1,
        (often - 0.7) * rarity * 2,
        count == 1,
        rarity * 2 - 1,
        mentions.firsts,
        mentions.firsts * rarity,
        first_sentence == numbers,
        log(first_sentence) - 1,
        early,
        early * rarity,
        log(bigrams.sizes[bigrams.of_words]) - 0.7,
        bigrams.firsts,
        log(before) / 2 - 1,
        log(sizes[numbers] - before - 1) / 2 - 1,
        log(numbers) / 2 - 1,
        np.full(len(source), log(len(source)) - 6),
    ]
    return np.array(columns, np.float32).T


def _sentence_features(sizes: np.ndarray) -> np.ndarray:
    number, count = np.arange(len(sizes)), len(sizes)
    marked = [number == place for place in (0, 1, 2, count - 1)]
    columns = [np.log1p(sizes) - 3, np.log1p(number) - 2, number / count, *marked]
    return np.array([*columns, np.full(count, np.log1p(count) - 3)], np.float32).T


def _probabilities(by_sentence: np.ndarray, by_word: np.ndarray) -> SelectorScores:
    """Turns logits [M] and [S, 3] into scores."""
    return SelectorScores(_softmax(by_sentence), *((1 + np.tanh(by_word / 2)) / 2).T)


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max())
    return odds / odds.sum()


def _relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, np.zeros(values.shape, values.dtype), out=values)  # a scalar is slower


def _in_pairs(values: np.ndarray) -> np.ndarray:
    """Views [N, D] as complex numbers if it can, which NumPy's grouped sums add in half the steps."""
    return values.view(np.result_type(values, np.complex64)) if values.shape[1] % 2 == 0 else values


def _shrunk(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return sums / counts[:, None].astype(np.float32) ** 0.75


def _before(values: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros((1, *values.shape[1:]), values.dtype), values[:-1]])


def _with_neighbours(values: np.ndarray) -> list[np.ndarray]:
    """Returns the rows before, the rows themselves and the rows after."""
    padded = np.zeros((len(values) + 2, values.shape[1]), np.float32)
    padded[1:-1] = values
    return [padded[:-2], padded[1:-1], padded[2:]]
