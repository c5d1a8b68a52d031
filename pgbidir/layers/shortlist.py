"""The large-vocabulary trick in decoding: each article has its own shortlist, whatever its neighbours."""

import tensorflow as tf

from pgbidir.layers.rows import places
from pgbidir.special import SPECIAL_WORDS


def shortlists(source: tf.Tensor, size: int, vocab_size: int) -> tf.Tensor:
    """source [B, S] -> [B, L]: the article's words, topped up to `size` with the commonest, padded with V."""
    articles, positions = tf.unstack(tf.shape(source))
    seen = tf.scatter_nd(places(source), tf.ones_like(source), [articles, vocab_size + positions])
    needed = (seen[:, :vocab_size] > 0) | (tf.range(vocab_size) < len(SPECIAL_WORDS))
    room = size - tf.reduce_sum(tf.cast(needed, tf.int32), axis=1, keepdims=True)
    chosen = needed | (tf.cumsum(tf.cast(~needed, tf.int32), axis=1) <= room)  # ids run commonest first
    width = tf.minimum(vocab_size, tf.maximum(size, positions + len(SPECIAL_WORDS)))
    # Each chosen id goes to its rank among the chosen, and all the others to one spare column.
    columns = tf.where(chosen, tf.cumsum(tf.cast(chosen, tf.int32), axis=1, exclusive=True), width)
    lacking = tf.broadcast_to(vocab_size - tf.range(vocab_size), tf.shape(columns))
    return vocab_size - tf.scatter_nd(places(columns), lacking, [articles, width + 1])[:, :width]


def spread(log_probs: tf.Tensor, shortlist: tf.Tensor, vocab_size: int) -> tf.Tensor:
    """log_probs and shortlist [N, L] -> [N, V], with -inf for the words off the list."""
    nothing = tf.fill([tf.shape(log_probs)[0], vocab_size + 1], -float("inf"))
    return tf.tensor_scatter_nd_update(nothing, places(shortlist), log_probs)[:, :vocab_size]
