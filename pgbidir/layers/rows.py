"""Masking and indexing that the layers share."""

import tensorflow as tf

# log 0, but finite: its exp is exactly 0, and no gradient meets inf - inf.
IMPOSSIBLE = -1e30


def is_possible(log_probs: tf.Tensor) -> tf.Tensor:
    return log_probs > IMPOSSIBLE / 2


def masked_log_softmax(scores: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Normalizes the last axis over the places where `mask` is true, in float32."""
    return tf.nn.log_softmax(tf.where(mask, tf.cast(scores, tf.float32), IMPOSSIBLE))


def for_each_row(by_article: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Repeats each article's entry for its hypotheses: [B, ...] -> [N, ...], for `rows` [N, ...]."""
    return tf.repeat(by_article, tf.shape(rows)[0] // tf.shape(by_article)[0], axis=0)


def places(columns: tf.Tensor) -> tf.Tensor:
    """Turns each row's columns [N, S] into the (row, column) pairs [N, S, 2] that scatter and gather take."""
    rows = tf.broadcast_to(tf.range(tf.shape(columns)[0])[:, None], tf.shape(columns))
    return tf.stack([rows, columns], axis=-1)
