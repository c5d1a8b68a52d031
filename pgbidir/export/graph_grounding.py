"""The twin of `generating.grounding`, in stock TensorFlow ops."""

from functools import partial

import numpy as np
import tensorflow as tf

from pgbidir.export.search.seam import Direction, Nest
from pgbidir.export.search.tensors import by_article, flat
from pgbidir.generating.grounding import NEGATION, ties
from pgbidir.layers.rows import places as with_rows
from pgbidir.special import PAD, STOP


def grounded(
    direction: Direction, source: tf.Tensor, tokens: tf.RaggedTensor, free: np.ndarray, backward: bool
) -> Direction:
    """Returns the direction with a log P of -inf for each word that may not come next. `source` is [B, S]."""
    padded, is_word = tokens.to_tensor("", shape=tf.shape(source)), tf.not_equal(source, PAD)
    matches = partial(tf.strings.regex_full_match, padded)
    to_last = ties(matches, lambda marks: tf.pad(marks[:, :-1], [[0, 0], [1, 0]])) & is_word
    may_add = ~tf.reduce_any(matches(NEGATION) & is_word, axis=1, keepdims=True)
    to_next = tf.roll(to_last, -1, axis=1)
    if backward:
        source, is_word, to_last, to_next = (one[:, ::-1] for one in (source, is_word, to_next, to_last))
    begins = ~to_last & is_word

    def step(last_ids: tf.Tensor, state: Nest, memory: Nest) -> tuple[tf.Tensor, Nest, tf.Tensor]:
        log_probs, after, attention = direction.step(last_ids, state[0], memory[0])
        source, to_next, begins, may_add = (one[:, None] for one in memory[1:])
        copied = state[1] & tf.equal(source, last_ids[..., None])
        tied = copied & to_next
        may_leave = ~tf.reduce_any(tied, -1, keepdims=True) | tf.reduce_any(copied & ~tied, -1, keepdims=True)
        places = tf.roll(tied, 1, axis=-1) | (may_leave & begins)
        added = tf.pad(free, [[0, tf.shape(source)[-1]]])
        allowed = may_leave & added & (may_add | tf.equal(tf.range(tf.size(added)), STOP))
        allowed = tf.cast(flat(allowed), tf.int32)
        ids = with_rows(flat(tf.broadcast_to(source, tf.shape(places))))
        allowed = by_article(
            tf.tensor_scatter_nd_max(allowed, ids, tf.cast(flat(places), tf.int32)), last_ids
        )
        log_probs = tf.where(allowed[..., : tf.shape(log_probs)[-1]] > 0, log_probs, -np.inf)
        return log_probs, (after, places), attention

    return Direction(
        (direction.start, begins[:, None]),
        (direction.memory, source, to_next, begins, may_add),
        step,
        lambda articles, state: direction.recall(articles, state[0]),
    )
