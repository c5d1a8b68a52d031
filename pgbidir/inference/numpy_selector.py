"""Our selector in NumPy, for one window at a time, so that the shipped model needs no TensorFlow.

It is the twin of `layers/selector.py`, which explains it, and a test holds the two equal.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from pgbidir.config import ModelConfig
from pgbidir.search.selection import SelectorScores
from pgbidir.special import BIGRAM_HASH, RARE, UNK, USUAL_LOGITS


def supports(config: ModelConfig) -> bool:
    """Tells whether a model of these settings has the selector that `NumpySelector` computes."""
    return config.model in ("selector", "bottom_up")


class NumpySelector:
    """Runs the selector among a checkpoint's weights."""

    def __init__(self, weights: Mapping[str, np.ndarray], config: ModelConfig) -> None:
        self._weights, self._vocab_size = weights, config.vocab_size

    def score(self, ids: Sequence[int], sentence_numbers: ArrayLike) -> SelectorScores:
        """Scores a window's ids [S], temporary ones included. Sentence numbers [S] rise by ones from 0."""
        source, numbers, dense = np.asarray(ids), np.asarray(sentence_numbers), self._dense
        sizes = np.bincount(numbers)
        starts = np.cumsum(sizes) - sizes
        mentions = _Groups(source)
        features = _word_features(source, numbers, sizes, mentions, self._vocab_size)
        known = np.where(source < self._vocab_size, source, UNK)
        embedded = self._weights["selector/embedding/embeddings"].take(known, axis=0)
        words = _relu(dense("words", *_with_neighbours(embedded, features)))  # [S, H]

        pooled = _shrunk(np.add.reduceat(words, starts), sizes)
        states = _relu(dense("sentences", pooled, _sentence_features(sizes)))
        states = self._in_context("context", states)  # [M, G]

        mention = _relu(dense("mention", words) + dense("mention_sentence", states).repeat(sizes, axis=0))
        everywhere = _shrunk(mentions.pool(mention), mentions.sizes).take(mentions.of_words, axis=0)
        words = _relu(dense("words_2", words + mention, everywhere))
        states += _relu(dense("sentences_2", _shrunk(np.add.reduceat(words, starts), sizes)))
        by_sentence = dense("sentence_head", self._in_context("context_2", states))

        by_word = dense("word_head", words, _before(words)) + by_sentence[:, 1:].repeat(sizes, axis=0)
        odds = np.exp(by_sentence[:, 0] - by_sentence[:, 0].max())
        sigmoids = (1 + np.tanh((by_word + USUAL_LOGITS) / 2)) / 2
        return SelectorScores(odds / odds.sum(), sigmoids[:, 0], sigmoids[:, 1], sigmoids[:, 2])

    def _dense(self, name: str, first: np.ndarray, *others: np.ndarray) -> np.ndarray:
        """Applies a layer to its inputs side by side. Each meets its own rows, so that none is copied."""
        kernel, row = self._weights[f"selector/{name}/kernel"], first.shape[-1]
        outputs = first @ kernel[:row]
        for inputs in others:
            outputs += inputs @ kernel[row : (row := row + inputs.shape[-1])]
        outputs += self._weights[f"selector/{name}/bias"]
        return outputs

    def _in_context(self, block: str, states: np.ndarray) -> np.ndarray:
        article = self._dense(f"{block}_article", states.mean(axis=0), states[0])
        hidden = _relu(self._dense(f"{block}_neighbours", *_with_neighbours(states)) + article)
        return states + self._dense(f"{block}_output", hidden)


class _Groups:
    """The window's words, in groups by a key [S]."""

    def __init__(self, keys: np.ndarray) -> None:
        places, by_key = np.arange(len(keys)), np.empty(keys.max() + 1, np.intp)
        by_key[keys] = len(keys)
        np.minimum.at(by_key, keys, places)
        self.first = by_key[keys]  # [S] the place of the first word in each one's group
        self.of_words = (self.first == places).cumsum()[self.first] - 1  # [S] each one's group
        self.sizes = np.bincount(self.of_words)

    def pool(self, values: np.ndarray) -> np.ndarray:
        """Adds up each group: [S, D] -> [groups, D]."""
        sums = np.zeros((len(self.sizes), values.shape[1]), values.dtype)
        cells = np.arange(sums.size).reshape(sums.shape).take(self.of_words, axis=0)
        np.add.at(sums.ravel(), cells.ravel(), values.ravel())  # which is quick only in one dimension
        return sums


def _word_features(
    source: np.ndarray, numbers: np.ndarray, sizes: np.ndarray, mentions: _Groups, vocab_size: int
) -> np.ndarray:
    places, first, log = np.arange(len(source)), mentions.first, np.log1p
    multiplier, buckets = BIGRAM_HASH
    bigrams = _Groups((_before(first) * multiplier + first) % buckets)
    count = mentions.sizes[mentions.of_words]
    early = log(np.bincount(mentions.of_words, numbers < 3))[mentions.of_words]
    rarity = log(np.where(source < vocab_size, np.minimum(source, RARE), RARE)) / 9
    before = places - (np.cumsum(sizes) - sizes)[numbers]
    columns = [
        log(count) - 1,
        (log(count) - 0.7) * rarity * 2,
        count == 1,
        rarity * 2 - 1,
        first == places,
        (first == places) * rarity,
        numbers[first] == numbers,
        log(numbers[first]) - 1,
        early,
        early * rarity,
        log(bigrams.sizes[bigrams.of_words]) - 0.7,
        bigrams.first == places,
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


def _relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0, out=values)


def _shrunk(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return sums / counts[:, None].astype(np.float32) ** 0.75


def _before(values: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros((1, *values.shape[1:]), values.dtype), values[:-1]])


def _with_neighbours(*parts: np.ndarray) -> list[np.ndarray]:
    """Returns the rows before, the rows themselves and the rows after, of these arrays side by side."""
    padded = np.zeros((len(parts[0]) + 2, sum(part.shape[1] for part in parts)), np.float32)
    np.concatenate(parts, axis=1, out=padded[1:-1])
    return [padded[:-2], padded[1:-1], padded[2:]]
