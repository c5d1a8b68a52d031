"""The two ways to choose between generating and copying, in log space. Each is a layer for logit(p_gen)."""

from typing import TypeVar

import keras
import tensorflow as tf

from pgbidir.layers.attention import IMPOSSIBLE
from pgbidir.layers.rows import places

T = TypeVar("T")


class SoftPointer(keras.layers.Dense):
    """A word's probability is the sum of all its routes (See et al., Eq. 8 and 9)."""

    def __init__(self) -> None:
        super().__init__(1, name="pointer")
        self.merge = add_routes  # an export puts a twin here

    def inputs(self, state: tuple[T, ...], context: T, x: T, embedded: T) -> list[T]:
        """What p_gen is computed from: tensors, or their widths."""
        return [context, *state, x]

    def taught_places(self, matches: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        """Of the places [B, T, S] that hold each target, those that the loss credits. `known` is [B, T]."""
        return matches

    def log_copy(
        self, log_attention: tf.Tensor, source: tf.Tensor, targets: tf.Tensor, known: tf.Tensor
    ) -> tf.Tensor:
        """The attention on each target: [B, T, S], [B, S], [B, T] and [B, T] -> [B, T]."""
        credited = self.taught_places(
            (source[:, None, :] == targets[:, :, None]) & is_possible(log_attention), known
        )
        return tf.reduce_logsumexp(tf.where(credited, log_attention, IMPOSSIBLE), axis=-1)

    def distribution(
        self, switch: tf.Tensor, log_vocab: tf.Tensor, attention: tf.Tensor, source: tf.Tensor, own: tf.Tensor
    ) -> tf.Tensor:
        """switch [N], log_vocab [N, V], attention and source [N, W] -> log P [N, V + own].

        The added columns hold any article's temporary ids; those that it does not use get -inf.
        """
        generated = log_vocab + tf.math.log_sigmoid(switch)[:, None]
        table = tf.concat([generated, tf.fill([tf.shape(source)[0], own], -float("inf"))], axis=1)
        return self.merge(table, tf.sigmoid(-switch)[:, None] * attention, source)


class SwitchingPointer(SoftPointer):
    """It learns to point only at words outside the vocabulary, and a word takes its likeliest route alone.

    So its probabilities may sum to less than 1 (Nallapati et al.).
    """

    def __init__(self) -> None:
        super().__init__()
        self.merge = best_route

    def inputs(self, state: tuple[T, ...], context: T, x: T, embedded: T) -> list[T]:
        return [state[-1], context, embedded]

    def taught_places(self, matches: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        columns = tf.range(tf.shape(matches)[-1])
        first = tf.reduce_min(tf.where(matches, columns, tf.size(columns)), axis=-1, keepdims=True)
        return (columns == first) & ~known[..., None]


POINTERS = {"soft": SoftPointer, "switch": SwitchingPointer}


def is_possible(log_probs: tf.Tensor) -> tf.Tensor:
    return log_probs > IMPOSSIBLE / 2


def mix(switch: tf.Tensor, log_generate: tf.Tensor, log_copy: tf.Tensor) -> tf.Tensor:
    """log(p_gen P_vocab(w) + (1 - p_gen) P_copy(w)), where p_gen = sigmoid(switch)."""
    routes = [tf.math.log_sigmoid(switch) + log_generate, tf.math.log_sigmoid(-switch) + log_copy]
    return tf.reduce_logsumexp(tf.stack(routes), axis=0)


def add_routes(table: tf.Tensor, copied: tf.Tensor, source: tf.Tensor) -> tf.Tensor:
    """The log-probabilities `table`, with the probabilities `copied` [N, W] added at `source` [N, W]."""
    # Only the article's words leave log space, for their places to be added up. The rest need no exp or log.
    at = places(source)
    table = tf.tensor_scatter_nd_update(table, at, tf.exp(tf.gather_nd(table, at)))
    table = tf.tensor_scatter_nd_add(table, at, copied)
    return tf.tensor_scatter_nd_update(table, at, tf.math.log(tf.gather_nd(table, at)))


def best_route(table: tf.Tensor, copied: tf.Tensor, source: tf.Tensor) -> tf.Tensor:
    return tf.tensor_scatter_nd_max(table, places(source), tf.math.log(copied))
