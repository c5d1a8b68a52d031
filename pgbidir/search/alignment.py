"""Where in each draft a forward prefix's next word belongs.

Both alignments take the prefixes [A, K, t] and the drafts [A, D, N], and give places [A, K, D]. A place at or
beyond a draft's length means that the draft has nothing to say about that prefix.
"""

import numpy as np

from pgbidir.search.drafts import NO_WORD

LONGEST_MATCH = 8  # words; enough to tell a repeated phrase's places apart
_BEGINNING = -2  # matches itself like a word, so that an empty prefix points at a draft's first word


def by_position(prefixes: np.ndarray, drafts: np.ndarray) -> np.ndarray:
    return np.full((*prefixes.shape[:2], drafts.shape[1]), prefixes.shape[-1])


def by_content(prefixes: np.ndarray, drafts: np.ndarray) -> np.ndarray:
    """The place after the longest match of the prefix's last words; of equals, the nearest to its length."""
    written, longest = prefixes.shape[-1], drafts.shape[-1]
    matches = _match_lengths(_pad_left(prefixes, _BEGINNING, 1), _pad_left(drafts, _BEGINNING, 1))
    nearest_first = np.argsort(np.abs(np.arange(longest + 1) - written), kind="stable")
    places = nearest_first[matches[..., nearest_first].argmax(axis=-1)]
    return np.where(matches.any(axis=-1), places, longest)


def _match_lengths(prefixes: np.ndarray, drafts: np.ndarray) -> np.ndarray:
    """How many of each prefix's last words a draft has, ending at each of its own: [A, K, D, N]."""
    shape = (*prefixes.shape[:2], *drafts.shape[1:])
    unbroken, lengths = np.ones(shape, bool), np.zeros(shape, np.int8)
    for back in range(min(LONGEST_MATCH, prefixes.shape[-1])):
        earlier = _pad_left(drafts, NO_WORD, back)[..., : drafts.shape[-1]]
        unbroken &= earlier[:, None] == prefixes[:, :, -1 - back, None, None]
        lengths += unbroken
    return lengths


def _pad_left(ids: np.ndarray, filler: int, count: int) -> np.ndarray:
    return np.concatenate([np.full((*ids.shape[:-1], count), filler, ids.dtype), ids], axis=-1)


ALIGNMENTS = {"position": by_position, "content": by_content}
