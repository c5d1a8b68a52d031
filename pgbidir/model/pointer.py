"""The soft switch between generating and copying (See et al., Eq. 8 and 9), in log space."""

import keras
import tensorflow as tf

from pgbidir.model.attention import IMPOSSIBLE


class Pointer(keras.layers.Dense):
    """[ctx, c, h, x] -> [N, 1], the logit of p_gen."""

    def __init__(self) -> None:
        super().__init__(1, name="pointer")


def mix(switch: tf.Tensor, log_generate: tf.Tensor, log_copy: tf.Tensor) -> tf.Tensor:
    """log(p_gen P_vocab(w) + (1 - p_gen) P_copy(w)), where p_gen = sigmoid(switch)."""
    routes = [tf.math.log_sigmoid(switch) + log_generate, tf.math.log_sigmoid(-switch) + log_copy]
    return tf.reduce_logsumexp(tf.stack(routes), axis=0)


def log_copy(log_attention: tf.Tensor, source: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """The attention on each target's places in its article: [B, T, S], [B, S], [B, T] -> [B, T]."""
    matches = source[:, None, :] == targets[:, :, None]
    return tf.reduce_logsumexp(tf.where(matches, log_attention, IMPOSSIBLE), axis=-1)


def final_distribution(
    switch: tf.Tensor, log_vocab: tf.Tensor, attention: tf.Tensor, source: tf.Tensor
) -> tf.Tensor:
    """switch [N], log_vocab [N, V], attention and source [N, S] -> log P [N, V + S].

    The S added columns hold any article's temporary ids; those that it does not use get -inf.
    """
    generated = log_vocab + tf.math.log_sigmoid(switch)[:, None]
    table = tf.pad(generated, [[0, 0], [0, tf.shape(source)[1]]], constant_values=-float("inf"))
    # Only the article's words leave log space, for their places to be added up. The rest need no exp or log.
    at = places(source)
    table = tf.tensor_scatter_nd_update(table, at, tf.exp(tf.gather_nd(table, at)))
    table = tf.tensor_scatter_nd_add(table, at, tf.sigmoid(-switch)[:, None] * attention)
    return tf.tensor_scatter_nd_update(table, at, tf.math.log(tf.gather_nd(table, at)))


def places(columns: tf.Tensor) -> tf.Tensor:
    """Each row's columns [N, S] -> the (row, column) pairs [N, S, 2] that scatter and gather take."""
    rows = tf.broadcast_to(tf.range(tf.shape(columns)[0])[:, None], tf.shape(columns))
    return tf.stack([rows, columns], axis=-1)
