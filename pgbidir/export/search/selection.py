"""The twin of `search.selection` and `search.matches`, for one window. A set is a row [U] of 0 and 1."""

from typing import NamedTuple

import tensorflow as tf

from pgbidir.export.search.scoring import NEVER, double
from pgbidir.export.search.tensors import append, best_first, varying
from pgbidir.search import selection
from pgbidir.search.matches import MOST_KEPT
from pgbidir.search.selection import SelectorScores

_BIGRAM = 1 << 32  # keys from here up are bigrams'


class Units(NamedTuple):
    sentences: tf.Tensor  # [U] at least one
    ids: tf.RaggedTensor  # [U, None]
    words: tf.Tensor  # [U]
    refers_back: tf.Tensor  # [U]


def shortlist(scores: SelectorScores, eligible: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """Returns the sentences, rising, that are worth making units of."""
    ranked = best_first(scores.sentences)
    return tf.sort(tf.boolean_mask(ranked, tf.gather(eligible, ranked))[: selection.SHORTLIST + 2 * count])


def select(
    units: Units, source: tf.Tensor, scores: SelectorScores, count: tf.Tensor, opening: float = 0.0
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns the units in order of choice [n], how many are a natural summary, and their gains [n]."""
    table, is_natural = _Table(units, source, scores, opening), count == 0
    if scores.words is None:
        order, gains = table.extend(table.lengths < 0, tf.where(is_natural, selection.USUAL, count))
        return order, tf.minimum(selection.USUAL, tf.size(order)), gains
    best = table.best_set(tf.where(is_natural, selection.MOST, tf.minimum(count, selection.MOST)))
    order, gains = table.extend(best, tf.where(is_natural, _count(best), count))
    return order, _count(tf.gather(best, order)), gains


class _Table:
    def __init__(self, units: Units, source: tf.Tensor, scores: SelectorScores, opening: float) -> None:
        self.sentences, self.lengths = units.sentences, double(units.words)
        self.refers_back, self.supports = units.refers_back, units.sentences[:, None] + 1 == units.sentences
        self.fixed = tf.gather(double(scores.sentences), self.sentences) if scores.words is None else None
        owners = tf.cast(units.ids.value_rowids(), tf.int32)
        ours = _keys(units.ids.values, owners != tf.pad(owners, [[1, 0]], constant_values=-1)[:-1])
        keys, numbers = tf.unique(tf.concat([ours, _keys(source, tf.range(tf.size(source)) == 0)], axis=0))
        columns, in_source = numbers[: tf.size(ours)], numbers[tf.size(ours) :]
        grams = tf.reduce_max(columns) + 1  # the units' own come first
        cells = tf.stack([tf.tile(owners, [2]), columns], axis=1)
        counts = tf.scatter_nd(cells, tf.ones_like(columns, tf.float64), [tf.size(self.lengths), grams])
        self.bigrams = tf.cast((counts > 0) & (keys[:grams] >= _BIGRAM), tf.float32)
        self.allowance = selection.REPETITION * tf.reduce_sum(self.bigrams, axis=1)

        def mean(of_words: tf.Tensor, of_bigrams: tf.Tensor) -> tf.Tensor:
            values = double(tf.concat([of_words, of_bigrams], axis=0))
            return tf.math.unsorted_segment_mean(values, in_source, tf.size(keys))

        first = second = tf.zeros_like(keys, tf.float64)
        if scores.words is not None:
            first, second = mean(scores.words, scores.bigrams), mean(scores.repeats, 0 * scores.words)
        expected = tf.reduce_sum(tf.boolean_mask(first + second, keys < _BIGRAM))
        self.reference = 1 + selection.REFERENCE_SHARE * expected
        kept = tf.minimum(second / tf.maximum(first, 1e-9), MOST_KEPT)[:grams]
        self.left = kept**counts
        self.matches = (1 - self.left) * (first[:grams] / (1 - kept))
        liked = tf.gather(double(scores.sentences), self.sentences)
        liked /= tf.maximum(tf.reduce_max(liked), 1e-9)
        is_opening = double(self.sentences == tf.reduce_min(self.sentences))
        late = selection.LATER * double(tf.range(tf.size(liked)))
        self.matches *= (1 + opening * liked * is_opening - late)[:, None]

    def best_set(self, most: tf.Tensor) -> tf.Tensor:
        units = tf.size(self.lengths)
        alone = tf.reduce_sum(self.matches, axis=1) / (self.lengths + self.reference)
        rank = tf.math.invert_permutation(best_first(alone))
        barred = (rank[:, None] >= rank) & ~self.refers_back | (self.sentences[:, None] == self.sentences)
        shared = tf.matmul(self.bigrams, self.bigrams, transpose_b=True)
        barred = double(barred | (shared > tf.minimum(self.allowance[:, None], self.allowance)))

        def grow(rounds: tf.Tensor, sets: tf.Tensor, left: tf.Tensor, *so_far: tf.Tensor) -> tuple:
            matches, best, best_value = so_far
            grown = matches[:, None] + tf.matmul(left, self.matches, transpose_b=True)
            values = grown / (sets @ self.lengths[:, None] + self.lengths + self.reference)
            is_barred = (sets @ barred > 0) | (self.refers_back & (sets @ double(self.supports) == 0))
            values = tf.reshape(tf.where(is_barred, NEVER, values), [-1])
            top = best_first(values, selection.BEAM)
            top, value = tf.boolean_mask(top, tf.gather(values, top) >= 0), tf.reduce_max(values)
            rows, added, is_better = top // units, top % units, value > best_value
            sets = tf.gather(sets, rows) + tf.one_hot(added, units, dtype=tf.float64)
            return (
                tf.where(is_better, rounds + 1, most),
                sets,
                tf.gather(left, rows) * tf.gather(self.left, added),
                tf.gather(tf.reshape(grown, [-1]), top),
                tf.where(is_better, tf.reduce_any(sets[:1] > 0, axis=0), best),
                value,
            )

        empty = tf.zeros_like(self.lengths)
        start = tf.constant(0), empty[None], tf.ones_like(self.left[:1]), empty[:1], empty > 0, double(-1)
        return tf.while_loop(lambda rounds, *_: rounds < most, grow, start, varying(start, 2))[4]

    def extend(self, preferred: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def take(
            order: tf.Tensor, gains: tf.Tensor, free: tf.Tensor, left: tf.Tensor, said: tf.Tensor
        ) -> tuple:
            adds = self.fixed
            if adds is None:
                adds = 2 * tf.linalg.matvec(self.matches, left) / (self.lengths + self.reference)
            ready = self._ready(free, order)
            pool = ready & (preferred | ~tf.reduce_any(ready & preferred))
            unit = best_first(tf.where(pool, adds, NEVER), 1)[0]
            said = tf.maximum(said, self.bigrams[unit])
            free &= self.sentences != self.sentences[unit]
            free &= tf.linalg.matvec(self.bigrams, said) <= self.allowance
            return append(order, unit), append(gains, adds[unit]), free, left * self.left[unit], said

        def goes_on(order: tf.Tensor, gains: tf.Tensor, free: tf.Tensor, *_: tf.Tensor) -> tf.Tensor:
            return (tf.size(order) < count) & tf.reduce_any(self._ready(free, order))

        nothing = self.sentences[:0], self.lengths[:0]
        start = *nothing, self.lengths >= 0, tf.ones_like(self.left[0]), tf.zeros_like(self.bigrams[0])
        return tf.while_loop(goes_on, take, start, varying(start, 1))[:2]

    def _ready(self, free: tf.Tensor, taken: tf.Tensor) -> tf.Tensor:
        return free & (~self.refers_back | tf.reduce_any(tf.gather(self.supports, taken), axis=0))


def _keys(ids: tf.Tensor, starts: tf.Tensor) -> tf.Tensor:
    ids = tf.cast(ids, tf.int64)
    before = tf.where(starts, tf.zeros_like(ids), tf.roll(ids, 1, 0))
    return tf.concat([ids, (before + 1) * _BIGRAM + ids], axis=0)


def _count(flags: tf.Tensor) -> tf.Tensor:
    return tf.math.count_nonzero(flags, dtype=tf.int32)
