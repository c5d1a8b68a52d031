"""Additive attention with coverage (See et al., Eq. 1-3 and 11). It keeps no state of its own."""

from collections.abc import Callable
from typing import NamedTuple

import keras
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

# log 0, but finite: its exp is exactly 0, and no gradient meets inf - inf.
IMPOSSIBLE = -1e30


class Memory(NamedTuple):
    """What a decoder reads. An article's hypotheses all share one copy."""

    values: tf.Tensor  # [B, S, A] m_i
    features: tf.Tensor  # [B, S, A] W_h m_i, the same at every step
    mask: tf.Tensor  # [B, S] true on words
    source: tf.Tensor  # [B, S] their ids, temporary ones included
    shortlist: tuple = ()  # in a search that has one: its ids [B, L], and the projection's rows for them


class Attention(keras.layers.Layer):
    def __init__(self, width: int, coverage: bool, tuned: bool) -> None:
        super().__init__(name="attention")
        self.width = width
        self.has_coverage = coverage
        self.score = score_tuned if tuned else score_plain
        self.query = keras.layers.Dense(width, name="query")

    def build(self, state_shape: tuple) -> None:
        self.query.build(state_shape)
        self.w_h = self.add_weight((self.width, self.width), "zeros", name="w_h")
        self.v = self.add_weight((self.width,), "zeros", name="v")
        if self.has_coverage:
            self.w_c = self.add_weight((self.width,), "zeros", name="w_c")

    def remember(self, values: tf.Tensor, mask: tf.Tensor, source: tf.Tensor) -> Memory:
        return Memory(values, tf.tensordot(values, self.w_h, 1), mask, source)

    def call(
        self, state: tf.Tensor, coverage: tf.Tensor | None, memory: Memory
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """state [N, 2H], coverage [N, S] or None to ignore it -> log attention [N, S], context [N, A]."""
        articles, positions = tf.unstack(tf.shape(memory.mask))
        query = tf.reshape(self.query(state), [articles, -1, self.width])
        covered = (
            () if coverage is None else (tf.reshape(coverage, [articles, -1, positions]), self.w_c.value)
        )
        scores = self.score(memory.features, query, self.v.value, *covered)
        log_attention = tf.nn.log_softmax(tf.where(memory.mask[:, None], scores, IMPOSSIBLE))
        context = tf.exp(log_attention) @ memory.values
        return tf.reshape(log_attention, [-1, positions]), tf.reshape(context, [-1, self.width])


def _hidden(
    features: tf.Tensor, query: tf.Tensor, coverage: tf.Tensor | None = None, w_c: tf.Tensor | None = None
) -> tf.Tensor:
    """features [B, S, A], query [B, K, A], coverage [B, K, S], w_c [A] -> [B, K, S, A]."""
    total = features[:, None] + query[:, :, None]
    return tf.tanh(total if coverage is None else total + coverage[..., None] * w_c)


def score_plain(features: tf.Tensor, query: tf.Tensor, v: tf.Tensor, *covered: tf.Tensor) -> tf.Tensor:
    """e = v . tanh(W_h m + query + w_c coverage) -> [B, K, S]. `covered` is (coverage, w_c) or nothing."""
    return tf.tensordot(_hidden(features, query, *covered), v, 1)


@tf.custom_gradient
def score_tuned(
    features: tf.Tensor, query: tf.Tensor, v: tf.Tensor, *covered: tf.Tensor
) -> tuple[tf.Tensor, Callable]:
    """`score_plain`, whose gradient computes the tanh again: keeping it would store [B, S, A] a step."""

    def gradient(d_scores: tf.Tensor) -> list[tf.Tensor]:
        hidden = _computed_once(_hidden(features, query, *covered))
        slope = _computed_once(1 - hidden**2)

        def over_positions(weights: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
            # [B, K, S], [B, K, S, A] -> [B, K, A]. XLA runs a product several times faster than the same sum.
            return (weights[..., None, :] @ values)[..., 0, :]

        gradients = [
            tf.reduce_sum(d_scores[..., None] * slope * v, axis=1),
            over_positions(d_scores, slope) * v,
            tf.reduce_sum(over_positions(d_scores, hidden), axis=[0, 1]),
        ]
        if covered:
            coverage, w_c = covered
            d_w_c = tf.reduce_sum(over_positions(d_scores * coverage, slope), axis=[0, 1]) * v
            gradients += [d_scores * tf.tensordot(slope, v * w_c, 1), d_w_c]
        return gradients

    return _score_in_pairs(features, query, v, *covered), gradient


def _score_in_pairs(features: tf.Tensor, query: tf.Tensor, v: tf.Tensor, *covered: tf.Tensor) -> tf.Tensor:
    """A search's whole [B, K, S, A] is far larger than a CPU's cache; two articles' share of it is not."""
    articles, hypotheses, _ = query.shape
    if hypotheses == 1 or articles <= 2 or articles % 2 or tf.config.list_logical_devices("GPU"):
        return score_plain(features, query, v, *covered)

    def score(pair: tf.Tensor) -> tf.Tensor:
        own_features, own_query, *coverage = (
            tf.reshape(tensor, [-1, 2, *tensor.shape[1:]])[pair] for tensor in (features, query, *covered[:1])
        )
        return score_plain(own_features, own_query, v, *coverage, *covered[1:])

    shape = [hypotheses, features.shape[1]]
    scores = tf.map_fn(score, tf.range(articles // 2), fn_output_signature=tf.TensorSpec([2, *shape]))
    return tf.reshape(scores, [articles, *shape])


def _computed_once(tensor: tf.Tensor) -> tf.Tensor:
    """Keeps XLA from working a tensor out afresh inside each op that reads it."""
    return xla.optimization_barrier(tensor)[0]
