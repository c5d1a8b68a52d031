"""Choosing a summary's sentences from a selector's scores for one window of an article.

A selector that says how likely the reference is to hold each word and bigram gives every set of sentences an
expected ROUGE-1 + ROUGE-2 F1. Searching for the best set settles redundancy, length and shortening at once.
Shapes: S tokens and M sentences in the window, U units, G different words and bigrams in them, K sets kept.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, filterfalse
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

# These were chosen on CNN/Daily Mail's validation pairs.
SHORTLIST = 12  # sentences that a summary of natural length is chosen from
BEAM = 32  # sets of each size that are kept
MOST = 5  # sentences in a summary of natural length
REFERENCE_SHARE = 1.0  # of the reference's expected length, in F1's divisor; more gives longer summaries

USUAL = 3  # sentences in a summary of natural length, from a model that scores no words
REPETITION = 0.8  # a unit repeats the summary if more than this share of its bigrams are there
MOST_KEPT = 0.9  # of a word's worth, once it has been said
LATER = 1e-12  # what a unit loses by each before it, or rounding would choose between two that read alike


class SelectorScores(NamedTuple):
    """What a selector makes of one window. Keras models give the same, with a batch dimension first."""

    sentences: np.ndarray  # [M] the probability of being chosen
    words: np.ndarray | None = None  # [S] that the reference has this word
    repeats: np.ndarray | None = None  # [S] that it has this word twice or more
    bigrams: np.ndarray | None = None  # [S] that it has the word before, and then this one
    terms: Mapping[str, np.ndarray] = {}  # each [M]: what the report shows of a sentence, by name

    def mixed(self, other: "SelectorScores", share: Any) -> "SelectorScores":
        """Takes this share of each probability from another selector. Both must score words."""
        pairs: Iterable[tuple[Any, Any]] = zip(self[:4], other[:4], strict=True)
        return SelectorScores(*(ours + share * (theirs - ours) for ours, theirs in pairs))


class Unit(NamedTuple):
    """A sentence, or a shortening of it. A sentence's units are listed together, the whole one first."""

    sentence: int  # its place in the window
    ids: Sequence[int]  # at least one; unknown words have the window's temporary ids
    words: int  # its tokens that hold a letter or a digit, since ROUGE counts no others
    refers_back: bool = False  # as with "He", so that it may only follow the sentence before it


class Selection(NamedTuple):
    order: list[int]  # places in the list of units, in order of choice
    natural: int  # how many of them, from the first, make a summary of natural length
    gains: list[float]  # what each adds to those before it, on a scale that all windows share


def word_count(tokens: Sequence[str]) -> int:
    """Counts a unit's `words`."""
    return len(tokens) - sum(map(_is_mark, filterfalse(str.isalnum, tokens)))


@lru_cache(maxsize=1024)
def _is_mark(token: str) -> bool:
    return not any(map(str.isalnum, token))


def shortlist(scores: SelectorScores, eligible: Sequence[bool], count: int = 0) -> list[int]:
    """Returns the sentences, rising, that are worth making units of for a summary of `count` sentences."""
    ranked = [number for number in np.argsort(-scores.sentences, kind="stable").tolist() if eligible[number]]
    return sorted(ranked[: SHORTLIST + 2 * count])


def select(
    units: Sequence[Unit], source: ArrayLike, scores: SelectorScores, count: int = 0, opening: float = 0.0
) -> Selection:
    """Chooses units, at most one for each sentence and none that repeats the others.

    Args:
        units: the candidates, usually the forms of the sentences that `shortlist` gives.
        source: the window's ids [S], as the selector read them.
        scores: what the selector made of them.
        count: how many units to choose, if there are so many; 0 gives just the natural summary.
        opening: the earliest candidate's matches count for up to this much more.
    """
    if not units:
        return Selection([], 0, [])
    table = _Table(units, np.asarray(source, np.int64), scores, opening)
    if scores.words is None:
        order, gains = table.extend([], count or USUAL)
        return Selection(order, min(USUAL, len(order)), gains)
    best = table.best_set(min(count or MOST, MOST))
    order, gains = table.extend(best, count or len(best))
    return Selection(order, len({*best} & {*order}), gains)


class _Table:
    """Each unit's expected matches with the reference, word by word and bigram by bigram."""

    def __init__(
        self, units: Sequence[Unit], source: np.ndarray, scores: SelectorScores, opening: float
    ) -> None:
        self.sentences = np.array([unit.sentence for unit in units])  # [U]
        self.lengths = np.array([unit.words for unit in units])  # [U]
        self.refers_back = np.array([unit.refers_back for unit in units])  # [U]
        self.supports = self.sentences[:, None] + 1 == self.sentences  # [U, U] the first is just before
        sizes = np.array([len(unit.ids) for unit in units])
        ids = np.fromiter(chain.from_iterable(unit.ids for unit in units), np.int64)
        grams, columns = np.unique(_keys(ids, sizes.cumsum() - sizes), return_inverse=True)
        cells = (columns.reshape(2, -1) + np.arange(len(units)).repeat(sizes) * len(grams)).ravel()
        counts = np.bincount(cells, minlength=len(units) * len(grams)).reshape(len(units), -1)  # [U, G]
        held = counts > 0
        self.bigrams = held[:, grams.searchsorted(BIGRAM) :].astype(np.float32)  # [U, bigrams]
        self.allowance = REPETITION * self.bigrams.sum(axis=1)  # [U] bigrams that may have been said
        self.fixed = scores.sentences[self.sentences] if scores.words is None else None
        self.reference = 1 + REFERENCE_SHARE * _expected_length(source, scores)
        # A word's k-th mention matches with the probability first * kept ** (k - 1).
        first, second = _probabilities(grams, source, scores)
        kept = np.minimum(second / np.maximum(first, 1e-9), MOST_KEPT)
        left = np.ones(counts.shape)  # [U, G] of each gram's worth
        left.ravel()[cells] = kept[columns] ** counts.ravel()[cells]
        matches = (1 - left) * (first / (1 - kept))  # [U, G] in an empty summary
        # Most grams are in one unit only, and keep their worth until it is taken. One column holds them all.
        shared = held.sum(axis=0) > 1
        self.left = np.concatenate([left.compress(shared, axis=1), np.ones((len(units), 1))], axis=1)
        self.matches = np.concatenate([matches.compress(shared, axis=1), matches @ ~shared[:, None]], axis=1)
        liked = scores.sentences[self.sentences] / max(scores.sentences[self.sentences].max(), 1e-9)
        is_opening = self.sentences == self.sentences.min()
        self.matches *= (1 + opening * liked * is_opening - LATER * np.arange(len(units)))[:, None]

    def best_set(self, most: int) -> list[int]:
        """Returns the set of up to `most` units with the best expected F1 that a beam search finds."""
        # Sets grow in the order of this ranking, so that each is met once. What refers back may come late.
        alone = self.matches.sum(axis=1) / (self.lengths + self.reference)
        rank = np.argsort(np.argsort(-alone, kind="stable"))
        barred = (rank[:, None] >= rank) & ~self.refers_back  # [U, U] by a member
        barred |= self.sentences[:, None] == self.sentences
        barred |= self.bigrams @ self.bigrams.T > np.minimum(self.allowance[:, None], self.allowance)
        sets, left = np.zeros((1, 0), int), np.ones((1, self.left.shape[1]))  # [K, size], [K, G]
        matches, lengths, best, best_value = np.zeros(1), np.full(1, self.reference), sets[0], -1.0
        free, stands = np.ones((1, len(rank)), bool), ~self.refers_back[None]  # [K, U]
        for _ in range(most):
            grown = matches[:, None] + left @ self.matches.T  # [K, U]
            rows, added = (free & stands).nonzero()
            matches, lengths = grown[rows, added], lengths[rows] + self.lengths[added]
            values = matches / lengths
            top = (-values).argsort(kind="stable")[:BEAM]
            if not len(top) or values[top[0]] <= best_value:
                break
            rows, added, matches, lengths = rows[top], added[top], matches[top], lengths[top]
            sets = np.concatenate([sets.take(rows, 0), added[:, None]], axis=1)
            left = left.take(rows, 0) * self.left.take(added, 0)
            free = free.take(rows, 0) & ~barred.take(added, 0)
            stands = stands.take(rows, 0) | self.supports.take(added, 0)
            best, best_value = sets[0], values[top[0]]
        return best.tolist()

    def extend(self, first: list[int], count: int) -> tuple[list[int], list[float]]:
        """Takes the units `first`, and then the others, each time the one that adds most, up to `count`."""
        order: list[int] = []
        gains: list[float] = []
        free, left = np.ones(len(self.lengths), bool), np.ones(self.left.shape[1])
        preferred, said = np.bincount(np.array(first, int), minlength=len(free)) > 0, 0 * self.bigrams[0]
        stands = ~self.refers_back
        while len(order) < count and (ready := free & stands).any():
            adds = (
                2 * self.matches @ left / (self.lengths + self.reference)
                if self.fixed is None
                else self.fixed
            )
            pool = ready & preferred if (ready & preferred).any() else ready
            unit = int(np.where(pool, adds, -np.inf).argmax())
            order.append(unit)
            gains.append(float(adds[unit]))
            left, said = left * self.left[unit], np.maximum(said, self.bigrams[unit])
            stands = stands | self.supports[unit]
            free &= self.sentences != self.sentences[unit]
            free &= self.bigrams @ said <= self.allowance
        return order, gains


BIGRAM = 1 << 32  # keys from here up are bigrams'


def _keys(ids: np.ndarray, starts: np.ndarray | int) -> np.ndarray:
    """Numbers each token's word, and then its bigram: [N] -> [2N]. No word is before the places `starts`."""
    before = np.concatenate([ids[:1], ids[:-1]])
    before[starts] = 0
    return np.concatenate([ids, (before + 1) * BIGRAM + ids])


def _expected_length(source: np.ndarray, scores: SelectorScores) -> float:
    """Returns the words that the reference should take from the window, so that length is learned too."""
    if scores.words is None or scores.repeats is None:
        return 0.0
    return float(((scores.words + scores.repeats) / np.bincount(source)[source]).sum())


def _probabilities(grams: np.ndarray, source: np.ndarray, scores: SelectorScores) -> list[np.ndarray]:
    """Returns the probabilities [G] that the reference has each gram once, and twice: means over the window.

    A bigram that the window lacks, as where a shortening closes a gap, has 0.
    """
    if scores.words is None or scores.repeats is None or scores.bigrams is None:
        return [np.zeros(len(grams))] * 2
    keys = _keys(source, 0)
    columns = np.minimum(grams.searchsorted(keys), len(grams) - 1)
    found = grams[columns] == keys
    mentions = np.maximum(np.bincount(columns, found, len(grams)), 1)
    by_token = ([scores.words, scores.bigrams], [scores.repeats, np.zeros(len(source))])
    return [np.bincount(columns, found * np.concatenate(one), len(grams)) / mentions for one in by_token]
