"""The two ways to choose between generating and copying, in log space. Each is a layer for logit(p_gen)."""

from typing import TypeVar

import keras
import tensorflow as tf

from pgbidir.layers.kernels import PLAIN, Kernels, computed_once
from pgbidir.layers.rows import IMPOSSIBLE, is_possible, places

T = TypeVar("T")


class SoftPointer(keras.layers.Dense):
    """A word's probability is the sum of all its routes (See et al., Eq. 8 and 9)."""

    def __init__(self, kernels: Kernels = PLAIN) -> None:
        super().__init__(1, name="pointer")
        self.kernels = kernels

    def inputs(self, state: tuple[T, ...], context: T, x: T, embedded: T) -> list[T]:
        """Lists what p_gen is computed from. `build` passes widths in place of the tensors."""
        return [context, *state, x]

    def credited_places(self, matches: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        """Picks the target's places [B, T, S] that the loss credits. `known` [B, T] is true within V."""
        return matches

    def log_copy(
        self, log_attention: tf.Tensor, source: tf.Tensor, targets: tf.Tensor, known: tf.Tensor
    ) -> tf.Tensor:
        """Returns the log attention on each target: [B, T, S], [B, S], [B, T] and [B, T] -> [B, T]."""
        matches = (source[:, None, :] == targets[:, :, None]) & is_possible(log_attention)
        credited = self.credited_places(matches, known)
        return tf.reduce_logsumexp(tf.where(credited, log_attention, IMPOSSIBLE), axis=-1)

    def distribution(
        self, switch: tf.Tensor, log_vocab: tf.Tensor, attention: tf.Tensor, source: tf.Tensor, own: tf.Tensor
    ) -> tf.Tensor:
        """Returns log P [N, V + own] from switch [N], log_vocab [N, V], and attention and source [N, W].

        The added columns hold any article's temporary ids; those that it does not use get -inf.
        """
        generated = log_vocab + computed_once(tf.math.log_sigmoid(switch))[:, None]
        # If XLA sees a constant here it pads instead, which is slower on a CPU.
        unused = computed_once(tf.fill([tf.shape(source)[0], own], -float("inf")))
        table = tf.concat([generated, unused], axis=1)
        return self.merge(table, tf.sigmoid(-switch)[:, None] * attention, source)

    def merge(self, table: tf.Tensor, copied: tf.Tensor, source: tf.Tensor) -> tf.Tensor:
        """Joins the generated log-probabilities with the probabilities `copied` at the ids `source`."""
        return self.kernels.add_routes(table, copied, source)


class SwitchingPointer(SoftPointer):
    """It learns to point only at words outside the vocabulary, and a word takes its likeliest route alone.

    So its probabilities may sum to less than 1 (Nallapati et al.).
    """

    def inputs(self, state: tuple[T, ...], context: T, x: T, embedded: T) -> list[T]:
        return [state[-1], context, embedded]

    def credited_places(self, matches: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        columns = tf.range(tf.shape(matches)[-1])
        first = tf.reduce_min(tf.where(matches, columns, tf.size(columns)), axis=-1, keepdims=True)
        return (columns == first) & ~known[..., None]

    def merge(self, table: tf.Tensor, copied: tf.Tensor, source: tf.Tensor) -> tf.Tensor:
        # The logarithm of 0 is right, but would make every gradient NaN.
        log_copied = tf.where(copied > 0, tf.math.log(tf.where(copied > 0, copied, 1.0)), -float("inf"))
        return tf.tensor_scatter_nd_max(table, places(source), log_copied)


def mix(switch: tf.Tensor, log_generate: tf.Tensor, log_copy: tf.Tensor) -> tf.Tensor:
    """Returns log(p_gen P_vocab(w) + (1 - p_gen) P_copy(w)), where p_gen = sigmoid(switch)."""
    routes = [tf.math.log_sigmoid(switch) + log_generate, tf.math.log_sigmoid(-switch) + log_copy]
    return tf.reduce_logsumexp(tf.stack(routes), axis=0)
