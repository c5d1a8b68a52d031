"""Cuts a text into the windows of whole sentences that a model reads one at a time.

A model that has learned from news looks for the gist near the start of what it reads. So a window begins
where the subject changes, which shows as a valley in the lexical cohesion (as in Hearst's TextTiling).
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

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


def windows(ids: np.ndarray, lengths: np.ndarray, vocab_size: int) -> list[Window]:
    """Returns the windows of a text, which hold each sentence once, in order.

    Args:
        ids: the text's [S], as `Vocab.numbered` gives them.
        lengths: its sentences' [M].
        vocab_size: the first temporary id.
    """
    starts, total = np.cumsum(lengths) - lengths, len(ids)
    links = _links(ids, vocab_size)[starts]
    sides = np.minimum(np.minimum(starts, total - starts), REACH)
    is_deep = (links * TOKENS_PER_LINK_IF_SHORT <= sides) & (sides > 0)
    whole = [Window(0, len(lengths), 0)]
    if total <= WINDOW and not is_deep.any():  # which spares it the search for valleys
        return whole
    valleys = _are_lowest(links, starts, total) & (starts > 0)
    if total <= WINDOW and not (valleys & is_deep).any():
        return whole
    subjects = [0, *np.flatnonzero(valleys & (links * TOKENS_PER_LINK <= sides)).tolist(), len(lengths)]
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


def _links(ids: np.ndarray, vocab_size: int) -> np.ndarray:
    """Counts, for the gap before each token, the uncommon words that are used on both sides of it."""
    places, span = np.flatnonzero(ids >= min(COMMON_WORDS, vocab_size)), len(ids) + REACH
    keys = np.sort(ids[places] * span + places)  # those of two words are always further apart than REACH
    linked, gaps = keys[1:] - keys[:-1] <= REACH, keys % span + 1
    opens, closes = (np.bincount(ends[linked], minlength=len(ids) + 1) for ends in (gaps[:-1], gaps[1:]))
    return (opens - closes).cumsum()


def _are_lowest(links: np.ndarray, starts: np.ndarray, total: int) -> np.ndarray:
    """Tells which sentences start at the fewest links within VALLEY tokens. Of equals, the first wins."""
    # The text's end beats them all. One key more lets a span reach past it.
    keys, places = np.append(links * total + starts, [-1, -1]), np.append(starts, total)
    spans = places.searchsorted(starts[:, None] + [-VALLEY, VALLEY + 1])  # [M, 2] of the sentences in reach
    return np.minimum.reduceat(keys, spans.ravel())[::2] == keys[:-2]
