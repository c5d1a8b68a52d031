"""How much of the reference each unit is expected to match, gram by gram. A gram is a word or a bigram.

Shapes: W windows with S tokens in all, up to U units in each, and up to G grams that its units share.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MOST_KEPT = 0.9  # of a word's worth, once it has been said

Ids = Sequence[int] | np.ndarray


class Matches(NamedTuple):
    """Most grams are in one unit only, and keep their worth until it is taken. Column 0 holds them all."""

    expected: np.ndarray  # [W, U, G] in an empty summary
    left: np.ndarray  # [W, U, G] the share of each gram's worth that a unit leaves to others
    bigrams: np.ndarray  # [W, U, G] how many different ones a unit has in each column
    reference_length: np.ndarray  # [W] the words that the reference should take from each window


def expected_matches(
    sources: Sequence[Ids], probabilities: np.ndarray, units: Sequence[Ids], real: np.ndarray
) -> Matches:
    """Works out the matches of all the windows' units.

    Args:
        sources: each window's ids.
        probabilities: [3, S] that the reference has each token's word, has it twice, and has its bigram.
        units: each unit's ids, one window's after another's.
        real: [W, U] the units' places; the rest is padding.
    """
    windows, places = real.nonzero()
    numbers, windows, is_bigram = _grams([*sources, *units], np.concatenate([range(len(sources)), windows]))
    in_sources, in_units = np.split(numbers, [probabilities.shape[1]], axis=1)
    first, second = _means(in_sources, probabilities, len(windows))
    reference_length = np.bincount(windows, (first + second) * ~is_bigram)

    # Each of C cells is a gram that a unit holds.
    keys = in_units * real.shape[1] + places.repeat(list(map(len, units)))
    cells, counts = np.unique(keys, return_counts=True)
    grams, places = np.divmod(cells, real.shape[1])  # [C]
    first, second, windows, is_bigram = (one[grams] for one in (first, second, windows, is_bigram))
    # A word's k-th mention matches with the probability first * kept ** (k - 1).
    kept = np.minimum(second / np.maximum(first, 1e-9), MOST_KEPT)
    used = 1 - kept**counts  # of the gram's worth

    columns = _columns(grams, windows)
    shape = (*real.shape, columns.max() + 1)
    flat = np.ravel_multi_index((windows, places, columns), shape)
    expected, used, bigrams = (
        np.bincount(flat, values, math.prod(shape)).reshape(shape)
        for values in (used * first / (1 - kept), used * (columns > 0), is_bigram)
    )
    return Matches(expected, 1 - used, bigrams, reference_length)


def _grams(texts: Sequence[Ids], windows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Numbers the grams of texts that lie in these windows, one window's after another's.

    Returns each token's word and bigram [2, N], and for each number its window and whether it is a bigram's.
    """
    ids, sizes = np.concatenate(texts, dtype=np.int64), np.array(list(map(len, texts)))
    before, base = np.roll(ids, 1), ids.max() + 2
    before[sizes.cumsum() - sizes] = 0
    words = (windows.repeat(sizes) * base + ids) * base  # three digits, of which the last is 0
    keys, numbers = np.unique([words, words + before + 1], return_inverse=True)
    return numbers.reshape(2, -1), keys // base**2, keys % base > 0


def _means(grams: np.ndarray, probabilities: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns the probabilities [count] that the reference has each gram once, and twice.

    They are means over the sources' `grams` [2, S]. A bigram that is not there, as where a shortening closes
    a gap, has 0.
    """
    words, repeats, bigrams = probabilities
    mentions = np.maximum(np.bincount(grams.ravel(), minlength=count), 1)
    once = np.bincount(grams.ravel(), np.concatenate([words, bigrams]), count)
    return once / mentions, np.bincount(grams[0], repeats, count) / mentions


def _columns(grams: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """Gives cells [C], in rising order, their columns: from 1 in each window for shared grams, or else 0."""
    is_shared = np.bincount(grams) > 1
    passed, is_shared = is_shared.cumsum()[grams], is_shared[grams]
    in_earlier_windows = (passed - is_shared)[windows.searchsorted(np.arange(windows[-1] + 1))]
    return (passed - in_earlier_windows[windows]) * is_shared
