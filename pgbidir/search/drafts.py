"""The backward decoder's summaries, kept so that it can be asked about any place in them.

Shapes: D drafts for each article of the whole batch, of at most N words. A place is an index into a draft in
reading order.
"""

from typing import NamedTuple

import numpy as np

from pgbidir.search.seam import State, Step
from pgbidir.search.tape import Path

NO_WORD = -1


class Drafts(NamedTuple):
    lengths: np.ndarray  # [articles, D], zero for a draft that is empty or missing
    ids: np.ndarray  # [articles, D, N], padded with NO_WORD
    means: np.ndarray  # [articles, D, N] mean log-probability of the words after a place; at the last, of all
    nodes: np.ndarray  # [articles, D, N] the node that wrote each word
    inputs: list[np.ndarray]  # by node: the last id, then the state's arrays
    step: Step

    def log_probs(self, articles: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """The distributions [A, P, W] that the backward decoder had at `nodes` [A, P]."""
        last_ids, *arrays = (array[nodes] for array in self.inputs)
        return self.step(last_ids, State(articles, tuple(arrays)))[0]


def gather_drafts(paths: list[list[Path]], inputs: list[np.ndarray], step: Step) -> Drafts:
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
    return Drafts(lengths, ids, means, nodes, inputs, step)
