"""Cuts a text into the windows of whole sentences that a model reads one at a time.

A model that has learned from news looks for the gist near the start of what it reads. So a window begins
where the subject changes, which shows as a valley in the lexical cohesion (as in Hearst's TextTiling).
"""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from pgbidir.data.vocab import Vocab
from pgbidir.special import UNK

WINDOW = 2000  # tokens; nearly every news article has fewer
COMMON_WORDS = 500  # so many of a vocabulary's first ids say nothing of the subject
REACH = 500  # tokens over which a word links to its next use
VALLEY = 120  # tokens on each side of a change of subject, within which no place has fewer links
# A valley has at most one link for so many tokens of the shorter side of the text, taken up to REACH.
TOKENS_PER_LINK = 60
# A text that fits one window is cut only if some valley is this deep, as hardly any in one article is.
TOKENS_PER_LINK_IF_SHORT = 200


class Window(NamedTuple):
    start: int  # its first sentence
    end: int  # the sentence after its last
    links: int  # with the text before it; few mean a new subject


def windows(sentences: Sequence[Sequence[str]], vocab: Vocab) -> list[Window]:
    """Returns the windows of a text, given each sentence's tokens. They hold each sentence once, in order."""
    lengths = np.array([len(tokens) for tokens in sentences])
    starts, total = np.cumsum(lengths) - lengths, lengths.sum()
    links = _links(list(chain.from_iterable(sentences)), vocab)[starts]
    sides = np.minimum(np.minimum(starts, total - starts), REACH)
    valleys = _are_lowest(links, starts, total) & (starts > 0)
    if total <= WINDOW and not (valleys & (links * TOKENS_PER_LINK_IF_SHORT <= sides)).any():
        return [Window(0, len(sentences), 0)]
    subjects = [0, *np.flatnonzero(valleys & (links * TOKENS_PER_LINK <= sides)).tolist(), len(sentences)]
    return [
        Window(first + start, first + end, int(links[first + start]))
        for first, last in pairwise(subjects)
        for start, end in even_parts(lengths[first:last], WINDOW)
    ]


def even_parts(lengths: np.ndarray, size: int) -> list[tuple[int, int]]:
    """Cuts sentences of these lengths into the fewest equal parts of about `size` tokens at most.

    A sentence goes whole to the part in which its middle lies. Returns each part's start and end.
    """
    total = lengths.sum()
    parts = (2 * np.cumsum(lengths) - lengths) * -(-total // size) // (2 * total)
    return list(pairwise([*np.flatnonzero(np.diff(parts, prepend=-1)).tolist(), len(lengths)]))


def _links(tokens: Sequence[str], vocab: Vocab) -> np.ndarray:
    """Counts, for the gap before each token, the uncommon words that are used on both sides of it."""
    ids = np.fromiter(vocab.ids(tokens), np.int64)
    places, span = np.flatnonzero((ids >= COMMON_WORDS) | (ids == UNK)), len(ids) + REACH
    first_uses, numbers = dict[str, int](), places.tolist()
    words = np.fromiter(map(first_uses.setdefault, map(tokens.__getitem__, numbers), numbers), np.int64)
    keys = np.sort(words * span + places)  # those of two words are always further apart than REACH
    linked, gaps = keys[1:] - keys[:-1] <= REACH, keys % span + 1
    opens, closes = (np.bincount(ends[linked], minlength=len(ids) + 1) for ends in (gaps[:-1], gaps[1:]))
    return (opens - closes).cumsum()


def _are_lowest(links: np.ndarray, starts: np.ndarray, total: int) -> np.ndarray:
    """Tells which sentences start at the fewest links within VALLEY tokens. Of equals, the first wins."""
    # The text's end beats them all. One key more lets a span reach past it.
    keys, places = np.append(links * total + starts, [-1, -1]), np.append(starts, total)
    spans = places.searchsorted(starts[:, None] + [-VALLEY, VALLEY + 1])  # [M, 2] of the sentences in reach
    return np.minimum.reduceat(keys, spans.ravel())[::2] == keys[:-2]
