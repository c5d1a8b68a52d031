"""Our selector in NumPy, for one window at a time, so that the shipped model needs no TensorFlow.

It is the twin of `layers/selector.py`, which explains it, and a test holds the two equal.
"""

from collections.abc import Mapping, Sequence

import numpy as np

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

    def score(self, ids: Sequence[int], sentence_numbers: Sequence[int]) -> SelectorScores:
        """Scores a window's ids [S], temporary ones included. Sentence numbers [S] rise by ones from 0."""
        source, numbers, dense = np.asarray(ids), np.asarray(sentence_numbers), self._dense
        sizes = np.bincount(numbers)
        starts = np.cumsum(sizes) - sizes
        mentions = _Groups(source)
        features = _word_features(source, numbers, sizes, mentions, self._vocab_size)
        embedded = self._weights["selector/embedding/embeddings"][
            np.where(source < self._vocab_size, source, UNK)
        ]
        words = _relu(dense("words", _with_neighbours(np.hstack([embedded, features]))))  # [S, H]

        pooled = _shrunk(np.add.reduceat(words, starts), sizes)
        states = _relu(dense("sentences", np.hstack([pooled, _sentence_features(sizes)])))
        states = self._in_context("context", states)  # [M, G]

        mention = _relu(dense("mention", words) + dense("mention_sentence", states)[numbers])
        everywhere = _shrunk(mentions.pool(mention), mentions.sizes)[mentions.of_words]
        words = _relu(dense("words_2", np.hstack([words + mention, everywhere])))
        states += _relu(dense("sentences_2", _shrunk(np.add.reduceat(words, starts), sizes)))
        by_sentence = dense("sentence_head", self._in_context("context_2", states))

        by_word = dense("word_head", np.hstack([words, _before(words)])) + by_sentence[numbers, 1:]
        odds = np.exp(by_sentence[:, 0] - by_sentence[:, 0].max())
        sigmoids = (1 + np.tanh((by_word + USUAL_LOGITS) / 2)) / 2
        return SelectorScores(odds / odds.sum(), sigmoids[:, 0], sigmoids[:, 1], sigmoids[:, 2])

    def _dense(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self._weights[f"selector/{name}/kernel"] + self._weights[f"selector/{name}/bias"]

    def _in_context(self, block: str, states: np.ndarray) -> np.ndarray:
        article = self._dense(f"{block}_article", np.hstack([states.mean(axis=0), states[0]]))
        hidden = _relu(self._dense(f"{block}_neighbours", _with_neighbours(states)) + article)
        return states + self._dense(f"{block}_output", hidden)


class _Groups:
    """The window's words, in groups by a key [S]."""

    def __init__(self, keys: np.ndarray) -> None:
        _, firsts, self.of_words, self.sizes = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        self.first = firsts[self.of_words]  # [S] the place of the first word in each one's group

    def pool(self, values: np.ndarray) -> np.ndarray:
        """Adds up each group: [S, D] -> [groups, D]."""
        cells = self.of_words[:, None] * values.shape[1] + np.arange(values.shape[1])
        return np.bincount(cells.ravel(), values.ravel()).astype(np.float32).reshape(len(self.sizes), -1)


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
    return np.maximum(values, 0)


def _shrunk(sums: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return sums / counts[:, None].astype(np.float32) ** 0.75


def _before(values: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros_like(values[:1]), values[:-1]])


def _with_neighbours(values: np.ndarray) -> np.ndarray:
    return np.hstack([_before(values), values, _before(values[::-1])[::-1]])
