"""The costly functions inside the layers. Each has a plain form, and a test holds its faster twins to it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from pgbidir.layers.rows import places


def _hidden(
    features: tf.Tensor, query: tf.Tensor, coverage: tf.Tensor | None = None, w_c: tf.Tensor | None = None
) -> tf.Tensor:
    """Returns the tanh [B, K, S, A] of features [B, S, A], query [B, K, A] and coverage [B, K, S] * w_c."""
    total = features[:, None] + query[:, :, None]
    return tf.tanh(total if coverage is None else total + coverage[..., None] * w_c)


def score_plain(features: tf.Tensor, query: tf.Tensor, v: tf.Tensor, *covered: tf.Tensor) -> tf.Tensor:
    """Returns e = v . tanh(W_h m + query + w_c coverage) [B, K, S]. `covered` is (coverage, w_c) or ()."""
    return tf.tensordot(_hidden(features, query, *covered), v, 1)


@tf.custom_gradient
def score_tuned(
    features: tf.Tensor, query: tf.Tensor, v: tf.Tensor, *covered: tf.Tensor
) -> tuple[tf.Tensor, Callable]:
    """Gives `score_plain`. Its gradient computes the tanh again: keeping it would store [B, S, A] a step."""

    def gradient(d_scores: tf.Tensor) -> list[tf.Tensor]:
        def over_positions(weights: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
            # [B, K, S], [B, K, S, A] -> [B, K, A]. XLA runs a product several times faster than the same sum.
            return (weights[..., None, :] @ values)[..., 0, :]

        hidden = computed_once(_hidden(features, query, *covered))
        d_v = over_positions(d_scores, hidden)
        # Adding 0 * d_v makes XLA compute d_v first. Nothing else reads `hidden` after that, so the slope can
        # reuse its memory, which is in a CPU's cache.
        one = 1 if has_gpu() else 1 + 0 * d_v[:, :, None]
        slope = computed_once(one - hidden**2)
        gradients = [
            tf.reduce_sum(d_scores[..., None] * slope * v, axis=1),
            over_positions(d_scores, slope) * v,
            tf.reduce_sum(d_v, axis=[0, 1]),
        ]
        if covered:
            coverage, w_c = covered
            d_w_c = tf.reduce_sum(over_positions(d_scores * coverage, slope), axis=[0, 1]) * v
            gradients += [d_scores * tf.tensordot(slope, v * w_c, 1), d_w_c]
        return gradients

    return _score_in_pairs(features, query, v, *covered), gradient


def _score_in_pairs(features: tf.Tensor, query: tf.Tensor, v: tf.Tensor, *covered: tf.Tensor) -> tf.Tensor:
    """Scores two articles at a time, since a search's whole [B, K, S, A] would not fit a CPU's cache."""
    articles, hypotheses, _ = query.shape
    if hypotheses in (1, None) or (articles or 0) <= 2 or articles % 2 or has_gpu():
        return score_plain(features, query, v, *covered)

    def score(pair: tf.Tensor) -> tf.Tensor:
        own_features, own_query, *coverage = (
            tf.reshape(tensor, [-1, 2, *tensor.shape[1:]])[pair] for tensor in (features, query, *covered[:1])
        )
        return score_plain(own_features, own_query, v, *coverage, *covered[1:])

    shape = [hypotheses, features.shape[1]]
    pair = tf.TensorSpec([2, *shape], features.dtype)
    scores = tf.map_fn(score, tf.range(articles // 2), fn_output_signature=pair)
    return tf.reshape(scores, [articles, *shape])


def log_softmax_tuned(logits: tf.Tensor) -> tf.Tensor:
    """Gives `log_softmax` of [N, V] a pass at a time. XLA's fusions of them are slower on a CPU."""
    logits = computed_once(logits)
    highest = computed_once(tf.reduce_max(logits, axis=1, keepdims=True))
    total = tf.reduce_sum(computed_once(tf.exp(logits - highest)), axis=1, keepdims=True)
    return logits - computed_once(highest + tf.math.log(total))


def computed_once(tensor: tf.Tensor) -> tf.Tensor:
    """Keeps XLA from working a tensor out afresh inside each op that reads it.

    That helps only a CPU. On a GPU it would split one kernel into several, and write their results to memory.
    """
    return _barrier(tensor) if is_compiling() and not has_gpu() else tensor


@tf.custom_gradient
def _barrier(tensor: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    # TensorFlow has no gradient for it, and a user's own loss may run through a search's step.
    return xla.optimization_barrier(tensor)[0], lambda d_tensor: d_tensor


def has_gpu() -> bool:
    return bool(tf.config.list_logical_devices("GPU"))


def is_compiling() -> bool:
    return tf.__internal__.get_enclosing_xla_context() is not None


def against_rows(output: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """Multiplies output [..., N, H] by each word's row of kernel [..., V, H] -> [..., N, V]."""
    return tf.matmul(output, kernel, transpose_b=True)


def add_routes(table: tf.Tensor, copied: tf.Tensor, source: tf.Tensor) -> tf.Tensor:
    """Adds the probabilities `copied` [N, W] to the log-probabilities `table`, at the ids `source` [N, W]."""
    at = places(source)

    # The gradient of an update would count a word once for each of its places.
    @tf.custom_gradient
    def run(table: tf.Tensor, copied: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        # Only the article's words leave log space, for their places to be added up.
        generated = tf.exp(tf.gather_nd(table, at))
        table = tf.tensor_scatter_nd_add(tf.tensor_scatter_nd_update(table, at, generated), at, copied)
        mixed = tf.gather_nd(table, at)

        def gradient(d_table: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            d_mixed = tf.math.divide_no_nan(tf.gather_nd(d_table, at), mixed)
            return tf.tensor_scatter_nd_update(d_table, at, d_mixed * generated), d_mixed

        return tf.tensor_scatter_nd_update(table, at, tf.math.log(mixed)), gradient

    return run(table, copied)


@dataclass(frozen=True)
class Kernels:
    """The forms that a model's layers use. The export has a set of its own."""

    tuned: bool = False  # compile with XLA, and use the layers' `_tuned` methods
    score: Callable = score_plain
    against_rows: Callable = against_rows
    add_routes: Callable = add_routes
    # Tokens that training projects at once. On a CPU, more would be no faster and would add padding.
    chunk: int = 256
    # Samples differ in length, so they are written and learned from in so many loops, each compiled anew.
    length_groups: int = 1
    one_loop: bool = False  # two decoders train in the same loop
    # The likelihood's loops run over a batch's whole width, padding too. If a loop's length depends on the
    # data, the host must wait for the GPU at every turn to learn whether to go on.
    fixed_loops: bool = False
    cudnn: bool = False  # an LSTM encoder is cuDNN's, wherever XLA is not compiling it

    def group_of(self, rows: int) -> int:
        """Returns the size of each of the `length_groups`."""
        return math.ceil(rows / self.length_groups)


PLAIN = Kernels()
TUNED = Kernels(tuned=True, score=score_tuned, length_groups=4)
# A GPU's time goes to starting kernels, and so it gets few and large ones.
GPU = replace(TUNED, chunk=2048, length_groups=1, one_loop=True, fixed_loops=True, cudnn=True)
