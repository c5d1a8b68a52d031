"""Masking and indexing that the layers share."""

from typing import Any

import keras
import tensorflow as tf

from pgbidir.special import IMPOSSIBLE, START


def is_possible(log_probs: tf.Tensor) -> tf.Tensor:
    return log_probs > IMPOSSIBLE / 2


def masked_log_softmax(scores: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Normalizes the last axis over the places where `mask` is true, in float32."""
    return tf.nn.log_softmax(tf.where(mask, tf.cast(scores, tf.float32), IMPOSSIBLE))


def for_each_row(by_article: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Repeats each article's entry for its hypotheses: [B, ...] -> [N, ...], for `rows` [N, ...]."""
    return tf.repeat(by_article, tf.shape(rows)[0] // tf.shape(by_article)[0], axis=0)


def rows_of(nest: Any, rows: tf.Tensor) -> Any:
    """Takes these rows of each tensor."""
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), nest)


def after_start(targets: tf.Tensor) -> tf.Tensor:
    """Returns what a decoder is fed to learn `targets` [..., T]: [START], and then all but the last."""
    return tf.pad(targets[..., :-1], [[0, 0]] * (len(targets.shape) - 1) + [[1, 0]], constant_values=START)


def places(columns: tf.Tensor) -> tf.Tensor:
    """Turns each row's columns [N, S] into the (row, column) pairs [N, S, 2] that scatter and gather take."""
    rows = tf.broadcast_to(tf.range(tf.shape(columns)[0])[:, None], tf.shape(columns))
    return tf.stack([rows, columns], axis=-1)


class Dropout(keras.layers.Dropout):
    """Keras's layer, with the generator named. The one that XLA picks for a CPU is twenty times slower."""

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not (training and self.rate):
            return inputs
        return tf.nn.experimental.stateless_dropout(inputs, self.rate, self.seed_generator.next(), "philox")
