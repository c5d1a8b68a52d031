"""The output projection onto the vocabulary, or onto a shortlist of it (the large-vocabulary trick)."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.layers.encoder import small_normal
from pgbidir.layers.kernels import PLAIN, Kernels, log_softmax_tuned
from pgbidir.layers.rows import IMPOSSIBLE, for_each_row, is_possible, places
from pgbidir.special import SPECIAL_WORDS


class Words(NamedTuple):
    """The projection's rows for some words: for all V, or for a shortlist of L."""

    kernel: tf.Tensor  # [..., V, H]; a row for each word multiplies faster than a column, and gathers cheaply
    bias: tf.Tensor  # [..., V]


class Projection(keras.layers.Layer):
    """Gives each of the first `vocab_size` words a logit. With `tied_to`, that embedding is the kernel."""

    def __init__(
        self, config: Config, tied_to: keras.layers.Embedding | None = None, kernels: Kernels = PLAIN
    ) -> None:
        super().__init__(name="projection", autocast=False)
        self.config, self.vocab_size, self.tied_to, self.kernels = config, config.vocab_size, tied_to, kernels

    def build(self, output_shape: tuple) -> None:
        small = small_normal(self.config)
        if self.tied_to is None:
            self.kernel = self.add_weight((self.vocab_size, output_shape[-1]), small, name="kernel")
        self.bias = self.add_weight((self.vocab_size,), small, name="bias")

    def words(self, shortlist: tf.Tensor | None = None) -> Words:
        """Returns the rows of `shortlist` [..., L], which is padded with the id V; without one, all rows."""
        bias = tf.convert_to_tensor(self.bias)
        if shortlist is None:
            return Words(self.rows(None), bias)
        ids = tf.minimum(shortlist, self.vocab_size - 1)
        return Words(self.rows(ids), tf.where(ids == shortlist, tf.gather(bias, ids), IMPOSSIBLE))

    def rows(self, ids: tf.Tensor | None) -> tf.Tensor:
        """Returns the kernel's rows [..., H] for `ids`, or all of them."""
        kernel = tf.convert_to_tensor(self.tied_to.embeddings if self.tied_to else self.kernel)
        return kernel if ids is None else tf.gather(kernel, ids)

    def precomputed(self) -> tuple:
        """Returns `words()` if they are costly, for a search to make once and keep in its memory."""
        return ()

    def call(self, output: tf.Tensor, words: Words) -> tf.Tensor:
        """Returns the logits [..., N, V] of these words for output [..., N, H]."""
        return self._product(output, words.kernel, self.kernels.against_rows) + words.bias[..., None, :]

    def log_probs(self, output: tf.Tensor, shortlist: tuple = (), words: Any = ()) -> tf.Tensor:
        """Returns log P_vocab [N, V] for a search, given a memory's `shortlist` and `words`.

        Words that are off the shortlist, or past the output vocabulary, get -inf.
        """
        if shortlist:
            ids, words = shortlist
            by_article = tf.reshape(output, [tf.shape(ids)[0], -1, output.shape[-1]])
            listed = tf.nn.log_softmax(tf.reshape(self(by_article, words), [tf.shape(output)[0], -1]))
            nothing = tf.fill([tf.shape(output)[0], self.config.vocab_size + 1], -float("inf"))
            return tf.tensor_scatter_nd_update(nothing, places(for_each_row(ids, output)), listed)[:, :-1]
        logits = self(output, words or self.words())
        log_probs = log_softmax_tuned(logits) if self.kernels.tuned else tf.nn.log_softmax(logits)
        if only_read := self.config.vocab_size - self.vocab_size:
            return tf.pad(log_probs, [[0, 0], [0, only_read]], constant_values=-float("inf"))
        return log_probs

    def log_prob_plain(self, output: tf.Tensor, words: Words, targets: tf.Tensor) -> tf.Tensor:
        """Returns log P_vocab of the targets alone: output [N, H], targets [N] -> [N]."""
        return tf.gather(tf.nn.log_softmax(self(output, words)), targets, batch_dims=1)

    def log_prob_tuned(self, output: tf.Tensor, words: Words, targets: tf.Tensor) -> tf.Tensor:
        """Does `log_prob_plain`, with a gradient that scales the [N, H] arrays and not the [N, V] one."""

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

    def margin(self, output: tf.Tensor, words: Words, targets: tf.Tensor) -> tf.Tensor:
        """Returns how far each target's logit [N] is above the mean of all words', with no [N, V] array."""
        real = tf.cast(is_possible(words.bias), tf.float32)
        share = real / tf.reduce_sum(real)
        kernel, bias = (tf.gather(part, targets) - tf.tensordot(share, part, 1) for part in words)
        return tf.reduce_sum(output * kernel, axis=1) + bias

    def _product(self, a: tf.Tensor, b: tf.Tensor, multiply: Callable = tf.matmul) -> tf.Tensor:
        dtype = "bfloat16" if self.config.precision == "bfloat16" else self.compute_dtype
        return tf.cast(multiply(tf.cast(a, dtype), tf.cast(b, dtype)), tf.float32)


def shortlists(source: tf.Tensor, size: int, vocab_size: int) -> tf.Tensor:
    """Lists each article's words, topped up to `size` with the commonest, and padded with V -> [B, L]."""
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
