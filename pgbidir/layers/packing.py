"""A sum over tokens that pays for real tokens only, in shapes that XLA can compile."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import tensorflow as tf

from pgbidir.layers.kernels import Kernels


def weighted_sum(
    term: Callable[..., tf.Tensor], shared: Any, rows: list[tf.Tensor], weights: tf.Tensor, kernels: Kernels
) -> tf.Tensor:
    """Returns `sum(weights * term(shared, *rows))`, in the way that the kernels choose.

    With weights [B, T] and rows [B, T, ...], `term` is given them flat, as [N, ...].
    """
    rows = [tf.reshape(values, [-1, *values.shape[weights.shape.rank :]]) for values in rows]
    weights = tf.reshape(weights, [-1])
    if kernels.fixed_loops:  # every row is computed, in the fewest chunks of equal size
        count = weights.shape[0]
        size = math.ceil(count / math.ceil(count / kernels.chunk))
        return _sum_chunks(term, shared, [_chunked(values, size) for values in rows], _chunked(weights, size))
    if kernels.tuned:
        return packed_sum(term, shared, rows, weights, kernels.chunk)
    return tf.reduce_sum(weights * term(shared, *rows))


def packed_sum(
    term: Callable[..., tf.Tensor], shared: Any, rows: list[tf.Tensor], weights: tf.Tensor, chunk: int
) -> tf.Tensor:
    """The tuned twin of `sum(weights * term(shared, *rows))`, for a `term` that treats each row alone.

    `shared` is a nest of tensors, `weights` is [N] and each of `rows` is [N, ...]. Rows of zero weight are
    moved to the end, and the others go through `term`, `chunk` at a time. Each chunk's gradient is taken at
    once, so that its [chunk, V] logits are neither kept nor computed twice. Of a last chunk that is at least
    half padding, only the first half is computed.
    """
    size = min(chunk, weights.shape[0])
    real = tf.not_equal(weights, 0)
    order = tf.argsort(tf.cast(~real, tf.int32), stable=True)
    count = tf.reduce_sum(tf.cast(real, tf.int32))
    *chunks, weights = (_chunked(tf.gather(values, order), size) for values in (*rows, weights))
    return _sum_chunks(term, shared, chunks, weights, count)


def _chunked(values: tf.Tensor, size: int) -> tf.Tensor:
    """Pads values [N, ...] with zeros, and cuts them into chunks [C, size, ...]."""
    return tf.reshape(_padded(values, -values.shape[0] % size), [-1, size, *values.shape[1:]])


def _sum_chunks(
    term: Callable[..., tf.Tensor],
    shared: Any,
    chunks: list[tf.Tensor],
    weights: tf.Tensor,
    count: tf.Tensor | None = None,
) -> tf.Tensor:
    """Sums the rows of chunks [C, size, ...], or only the first `count`, under their weights [C, size]."""
    floats = [i for i, values in enumerate(chunks) if values.dtype.is_floating]
    size = weights.shape[1]

    def add_chunk(width: int, n: tf.Tensor, total: tf.Tensor, d_shared: list, d_chunks: list) -> tuple:
        rows = [values[n, :width] for values in chunks]
        sources = shared, [rows[i] for i in floats]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            part = tf.reduce_sum(weights[n, :width] * term(shared, *rows))
        more, d_rows = tape.gradient(part, sources)
        return (
            n + 1,
            total + part,
            [so_far + d for so_far, d in zip(d_shared, tf.nest.flatten(more), strict=True)],
            [array.write(n, _padded(d, size - width)) for array, d in zip(d_chunks, d_rows, strict=True)],
        )

    @tf.custom_gradient
    def run(*inputs: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        arrays = [
            tf.TensorArray(tf.float32, weights.shape[0], element_shape=chunks[i].shape[1:]) for i in floats
        ]
        sums = 0, 0.0, [tf.zeros_like(values) for values in tf.nest.flatten(shared)], arrays
        if count is None:
            sums = tf.while_loop(lambda n, *_: n < weights.shape[0], partial(add_chunk, size), sums)
        else:
            half = size // 2 if weights.shape[0] > 1 else 0  # for a single chunk, not worth compiling
            sums = tf.while_loop(lambda n, *_: n * size + half < count, partial(add_chunk, size), sums)
            if half:
                sums = tf.while_loop(lambda n, *_: n * size < count, partial(add_chunk, half), sums)
        _, total, d_shared, d_chunks = sums
        return total, lambda d_total: [d_total * d for d in d_shared + [array.stack() for array in d_chunks]]

    return run(*tf.nest.flatten(shared), *(chunks[i] for i in floats))


def _padded(values: tf.Tensor, rows: int) -> tf.Tensor:
    return tf.pad(values, [[0, rows]] + [[0, 0]] * (values.shape.rank - 1))
