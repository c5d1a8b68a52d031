"""The backward decoder's summaries, kept so that it can be asked about any place in them.

Shapes: D drafts for each article of the whole batch, of at most N words. A place is an index into a draft in
reading order.
"""

from typing import NamedTuple

import numpy as np

from pgbidir.search.history import Path
from pgbidir.search.seam import Recall, Trace

NO_WORD = -1


class Drafts(NamedTuple):
    lengths: np.ndarray  # [articles, D], zero for a draft that is empty or missing
    ids: np.ndarray  # [articles, D, N], padded with NO_WORD
    means: np.ndarray  # [articles, D, N] mean log-probability of the words after a place; at the last, of all
    nodes: np.ndarray  # [articles, D, N] the node that wrote each word
    trace: Trace  # by node
    recall: Recall

    def log_probs(self, articles: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """The distributions [P, W] that the backward decoder had at `nodes` [P] of `articles` [P]."""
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
