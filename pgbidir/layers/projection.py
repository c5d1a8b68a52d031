"""The output projection onto the vocabulary, or onto a shortlist of it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import keras
import tensorflow as tf

from pgbidir.layers.attention import IMPOSSIBLE


class Words(NamedTuple):
    """The projection's rows for some words: for all V, or for a shortlist of L."""

    kernel: tf.Tensor  # [..., V, H]; a row for each word multiplies faster than a column, and gathers cheaply
    bias: tf.Tensor  # [..., V]


class Projection(keras.layers.Layer):
    def __init__(self, vocab_size: int, tied_to: keras.layers.Embedding | None, precision: str) -> None:
        super().__init__(name="projection")
        self.vocab_size, self.tied_to, self.precision = vocab_size, tied_to, precision
        self.against_rows = against_rows  # an export puts a twin here

    def build(self, output_shape: tuple) -> None:
        if self.tied_to is None:
            self.kernel = self.add_weight((self.vocab_size, output_shape[-1]), "zeros", name="kernel")
        self.bias = self.add_weight((self.vocab_size,), "zeros", name="bias")

    def words(self, shortlist: tf.Tensor | None = None) -> Words:
        """The rows of `shortlist` [..., L], which is padded with the id V; without one, all rows."""
        kernel = self.tied_to.embeddings if self.tied_to else self.kernel
        kernel, bias = tf.convert_to_tensor(kernel), tf.convert_to_tensor(self.bias)
        if shortlist is None:
            return Words(kernel, bias)
        ids = tf.minimum(shortlist, self.vocab_size - 1)
        return Words(tf.gather(kernel, ids), tf.where(ids == shortlist, tf.gather(bias, ids), IMPOSSIBLE))

    def call(self, output: tf.Tensor, words: Words) -> tf.Tensor:
        """output [..., N, H] -> logits [..., N, V]."""
        return self._product(output, words.kernel, self.against_rows) + words.bias[..., None, :]

    def log_prob_plain(self, output: tf.Tensor, words: Words, targets: tf.Tensor) -> tf.Tensor:
        """log P_vocab of the targets alone: output [N, H], targets [N] -> [N]."""
        return tf.gather(tf.nn.log_softmax(self(output, words)), targets, batch_dims=1)

    def log_prob_tuned(self, output: tf.Tensor, words: Words, targets: tf.Tensor) -> tf.Tensor:
        """`log_prob_plain`, whose gradient scales the small [N, H] arrays and never the [N, V] one."""

        @tf.custom_gradient
        def run(output: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tuple[tf.Tensor, Callable]:
            logits = self(output, Words(kernel, bias))
            highest = tf.reduce_max(logits, axis=1)
            odds = tf.exp(logits - highest[:, None])
            total = tf.reduce_sum(odds, axis=1)

            def gradient(d: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
                # d logits = d * (one_hot(targets) - odds / total), a term at a time.
                scale, rows = (-d / total)[:, None], targets[:, None]
                d_output = scale * self._product(odds, kernel) + d[:, None] * tf.gather(kernel, targets)
                d_kernel = self._product(odds, scale * output, partial(tf.matmul, transpose_a=True))
                d_bias = tf.tensordot(scale[:, 0], odds, 1)
                return (
                    d_output,
                    tf.tensor_scatter_nd_add(d_kernel, rows, d[:, None] * output),
                    tf.tensor_scatter_nd_add(d_bias, rows, d),
                )

            return tf.gather(logits, targets, batch_dims=1) - highest - tf.math.log(total), gradient

        return run(output, *words)

    def _product(self, a: tf.Tensor, b: tf.Tensor, multiply: Callable = tf.matmul) -> tf.Tensor:
        a, b = tf.cast(a, self.precision), tf.cast(b, self.precision)
        return tf.cast(multiply(a, b), tf.float32)


def against_rows(output: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """[..., N, H], [..., V, H] -> [..., N, V]"""
    return tf.matmul(output, kernel, transpose_b=True)
