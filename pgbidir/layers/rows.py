"""Indexing that the layers share."""

import tensorflow as tf


def for_each_row(by_article: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """[B, ...] -> [N, ...], for `rows` [N, ...]."""
    return tf.repeat(by_article, tf.shape(rows)[0] // tf.shape(by_article)[0], axis=0)


def places(columns: tf.Tensor) -> tf.Tensor:
    """Each row's columns [N, S] -> the (row, column) pairs [N, S, 2] that scatter and gather take."""
    rows = tf.broadcast_to(tf.range(tf.shape(columns)[0])[:, None], tf.shape(columns))
    return tf.stack([rows, columns], axis=-1)
