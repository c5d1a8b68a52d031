"""The backward decoder's summaries, and where in each of them a forward prefix's next word belongs.

Shapes: D drafts for each article of the whole batch, of at most N words. A place is an index into a draft in
reading order. Both alignments take prefixes [A, K, t] and drafts [A, D, N], and give places [A, K, D]. A
place at or beyond a draft's length means that the draft has nothing to say about that prefix.
"""

from typing import NamedTuple

import numpy as np

from pgbidir.search.history import Path
from pgbidir.search.seam import Recall, Trace

NO_WORD = -1
LONGEST_MATCH = 8  # words; enough to tell a repeated phrase's places apart
_BEGINNING = -2  # matches itself like a word, so that an empty prefix points at a draft's first word


class Drafts(NamedTuple):
    lengths: np.ndarray  # [articles, D], zero for a draft that is empty or missing
    ids: np.ndarray  # [articles, D, N], padded with NO_WORD
    means: np.ndarray  # [articles, D, N] mean log-probability of the words after a place; at the last, of all
    nodes: np.ndarray  # [articles, D, N] the node that wrote each word
    trace: Trace  # by node
    recall: Recall

    def log_probs(self, articles: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """Returns the distributions [P, W] that the backward decoder had at `nodes` [P] of `articles` [P]."""
        attention, p_gen, readout = self.trace
        return self.recall(
            articles, Trace(attention[nodes], p_gen[nodes], tuple(part[nodes] for part in readout))
        )


def gather_drafts(paths: list[list[Path]], trace: Trace, recall: Recall) -> Drafts:
    longest = max(len(path.ids) for drafts in paths for path in drafts)
    shape = (len(paths), max(map(len, paths)), max(longest, 1))
    lengths, ids = np.zeros(shape[:2], np.intp), np.full(shape, NO_WORD)
    means, nodes = np.zeros(shape), np.zeros(shape, np.intp)
    for article, drafts in enumerate(paths):
        for k, path in enumerate(drafts):
            n = lengths[article, k] = len(path.ids)
            ids[article, k, :n] = path.ids[::-1]
            nodes[article, k, :n] = path.nodes[:n][::-1]
            # A path runs from the last word to the first, so its running mean is that of what follows.
            running = np.cumsum(path.log_probs[:n]) / np.arange(1, n + 1)
            means[article, k, :n] = np.roll(running[::-1], -1)
    return Drafts(lengths, ids, means, nodes, trace, recall)


def by_position(prefixes: np.ndarray, drafts: np.ndarray) -> np.ndarray:
    return np.full((*prefixes.shape[:2], drafts.shape[1]), prefixes.shape[-1])


def by_content(prefixes: np.ndarray, drafts: np.ndarray) -> np.ndarray:
    """Finds the place after the longest match of a prefix's end. Of equals, that nearest its length wins."""
    written, longest = prefixes.shape[-1], drafts.shape[-1]
    matches = _match_lengths(_pad_left(prefixes, _BEGINNING, 1), _pad_left(drafts, _BEGINNING, 1))
    nearest_first = np.argsort(np.abs(np.arange(longest + 1) - written), kind="stable")
    places = nearest_first[matches[..., nearest_first].argmax(axis=-1)]
    return np.where(matches.any(axis=-1), places, longest)


def _match_lengths(prefixes: np.ndarray, drafts: np.ndarray) -> np.ndarray:
    """Counts the prefix's last words that a draft has, ending at each of its own: [A, K, D, N]."""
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
