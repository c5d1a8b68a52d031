"""The best few words of each row of a wide table, exactly, with ties going to the lowest id.

The best k words lie in the k blocks with the highest maxima, so one pass for the maxima is all that touches
the whole table. Shapes: R rows, W words, B blocks of BLOCK words.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pgbidir.errors import UserError

BLOCK = 128

# read(rows [...], blocks [...]) -> values [..., BLOCK]
Read = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Blocks:
    """Log-probabilities [A, K, W] as R = A * K rows cut into blocks, without a copy."""

    def __init__(self, log_probs: np.ndarray) -> None:
        words = log_probs.shape[-1]
        self.table = log_probs.reshape(-1, words)  # [R, W]
        self.size = min(BLOCK, words)
        self.edges = np.arange(0, words, self.size)  # [B]
        self.maxima = np.maximum.reduceat(self.table, self.edges, axis=1)  # [R, B]
        if np.isnan(self.maxima).any():
            raise UserError("the model's probabilities are NaN: use a checkpoint from before it diverged")
        # The last block is read from further back, so that all reads have one size.
        self.starts = np.minimum(self.edges, words - self.size)  # [B]
        self._windows = sliding_window_view(self.table, self.size, axis=1)

    def read(self, rows: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        values = self._windows[rows, self.starts[blocks]]
        values[blocks == len(self.edges) - 1, : self.edges[-1] - self.starts[-1]] = -np.inf
        return values

    def best(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns each row's best ids and values, [R, min(k, W)]. A row that runs out has values of -inf."""
        return self._best(k, self.maxima, self.read)

    def best_under(self, k: int, bounds: np.ndarray, read: Read) -> tuple[np.ndarray, np.ndarray]:
        """Does as `best` for another table of this width, which `read` computes a block at a time.

        `bounds` [R, B] are at least its block maxima. A block is computed only if its bound reaches the k-th
        best value of the most promising blocks.
        """
        _, first_values = self._best(k, bounds, read)
        rows, blocks = np.nonzero((bounds >= first_values[:, -1:]) & (bounds > -np.inf))
        maxima = np.full(bounds.shape, -np.inf)
        maxima[rows, blocks] = read(rows, blocks).max(axis=-1)
        return self._best(k, maxima, read)

    def _best(self, k: int, maxima: np.ndarray, read: Read) -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(len(maxima))[:, None]
        blocks = np.sort(top_k(maxima, k), axis=1)  # [R, k] in the order of their words, for the ties
        values = read(rows, blocks).reshape(len(rows), -1)  # [R, k * BLOCK]
        columns = top_k(values, min(k, self.table.shape[1]))
        block, offset = np.divmod(columns, self.size)
        return self.starts[blocks[rows, block]] + offset, values[rows, columns].astype(np.float64)


def top_k(values: np.ndarray, k: int) -> np.ndarray:
    """Returns the columns [R, min(k, n)] of the highest of `values` [R, n], best first, then leftmost."""
    k = min(k, values.shape[1])
    kth = np.partition(values, -k, axis=1)[:, -k, None]
    taken = values >= kth
    spare = taken.sum(axis=1, keepdims=True) - k
    if spare.any():  # ties with the k-th: let the rightmost go
        tied = values == kth
        taken &= ~tied | (np.cumsum(tied[:, ::-1], axis=1)[:, ::-1] > spare)
    columns = np.flatnonzero(taken).reshape(-1, k) % values.shape[1]
    order = np.argsort(-np.take_along_axis(values, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)
