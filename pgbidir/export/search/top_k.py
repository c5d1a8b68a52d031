"""The best few words of each row, from its best few blocks: a maximum is much cheaper than TopKV2.

Shapes: R rows, and M blocks of BLOCK words.
"""

import math
from collections.abc import Callable

import tensorflow as tf

from pgbidir.export.search.scoring import NEVER, double
from pgbidir.export.search.tensors import best_first, nonzero, slots_of

BLOCK = 64

# read(rows [...], blocks [...]) -> values [..., BLOCK]
Read = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


class Blocks:
    def __init__(self, log_probs: tf.Tensor, blocked: tf.Tensor | None = None) -> None:
        """Takes log_probs [R, W], and the row and word [n, 2] of each entry that counts as -inf."""
        rows, words = tf.unstack(tf.shape(log_probs))
        table = tf.concat([log_probs, tf.fill([rows, -words % BLOCK], -math.inf)], axis=1)
        if blocked is not None:  # nothing else reads that copy, so this writes in place
            table = tf.tensor_scatter_nd_update(table, blocked, tf.fill(tf.shape(blocked)[:1], -math.inf))
        self._rows = tf.range(rows)[:, None]
        self._table = tf.reshape(table, [rows, -1, BLOCK])
        self.maxima = double(tf.reduce_max(self._table, axis=-1))  # [R, M]

    def read(self, rows: tf.Tensor, blocks: tf.Tensor) -> tf.Tensor:
        places = rows * tf.shape(self._table)[1] + blocks
        return double(tf.gather(tf.reshape(self._table, [-1, BLOCK]), places))

    def at(self, rows: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
        places = tf.stack([rows + tf.zeros_like(ids), ids + tf.zeros_like(rows)], axis=-1)
        return double(tf.gather_nd(tf.reshape(self._table, [tf.size(self._rows), -1]), places))

    def best(self, k: int) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns each row's best ids and values, at most k. A row that runs out has values of -inf."""
        return self._best(k, self.maxima, self.read)

    def best_under(self, k: int, bounds: tf.Tensor, read: Read) -> tuple[tf.Tensor, tf.Tensor]:
        """Does as `best` for a table that `read` computes by blocks, with maxima up to `bounds` [R, M]."""
        _, first_values = self._best(k, bounds, read)
        places = nonzero((bounds >= first_values[:, -1:]) & (bounds > NEVER))
        maxima = tf.reduce_max(read(*tf.unstack(places, axis=1)), axis=-1)
        maxima = tf.tensor_scatter_nd_update(tf.fill(tf.shape(bounds), NEVER), places, maxima)
        return self._best(k, maxima, read)

    def _best(self, k: int, maxima: tf.Tensor, read: Read) -> tuple[tf.Tensor, tf.Tensor]:
        blocks = best_first(maxima, k)
        blocks = slots_of(blocks, best_first(-blocks))  # in the order of their words, for the ties
        values = tf.reshape(read(self._rows, blocks), [tf.size(self._rows), -1])
        columns = best_first(values, k)
        return slots_of(blocks, columns // BLOCK) * BLOCK + columns % BLOCK, slots_of(values, columns)
