"""The bidirectional encoder."""

from typing import NamedTuple

import keras
import tensorflow as tf

from pgbidir.layers.cells import GRU, LSTM, GRUState, LSTMState

CELLS: dict[str, type[LSTM | GRU]] = {"lstm": LSTM, "gru": GRU}
CellState = LSTMState | GRUState


class EncoderOutputs(NamedTuple):
    """What one direction of the encoder, or both side by side, made of the articles."""

    outputs: tf.Tensor  # [B, S, A] in the article's order; meaningless on padding
    final: CellState  # each part [B, A]


class Encoder(keras.layers.Layer):
    def __init__(self, cell: str, hidden_dim: int, tuned: bool) -> None:
        super().__init__(name="encoder")
        self.tuned = tuned
        self.forward = CELLS[cell](hidden_dim, name="forward")
        self.backward = CELLS[cell](hidden_dim, name="backward")

    def build(self, embedded_shape: tuple) -> None:
        self.forward.build(embedded_shape)
        self.backward.build(embedded_shape)

    def call(self, embedded: tf.Tensor, lengths: tf.Tensor) -> tuple[EncoderOutputs, EncoderOutputs]:
        """embedded [B, S, E], lengths [B] of at least 1 -> the forward and the backward reading."""

        def flip(sequences: tf.Tensor) -> tf.Tensor:
            # Padding stays at the end, so neither cell meets it before a word and neither needs a mask.
            return tf.reverse_sequence(sequences, lengths, seq_axis=1)

        forward = self._read(self.forward, embedded, lengths)
        backward = self._read(self.backward, flip(embedded), lengths)
        return forward, backward._replace(outputs=flip(backward.outputs))

    def _read(self, cell: LSTM | GRU, embedded: tf.Tensor, lengths: tf.Tensor) -> EncoderOutputs:
        scan = cell.scan_tuned if self.tuned else cell.scan_plain
        states = scan(tf.transpose(embedded, [1, 0, 2]))  # each part [S, B, H]
        last = tf.stack([lengths - 1, tf.range(tf.size(lengths))], axis=1)
        final = tf.nest.map_structure(lambda part: tf.gather_nd(part, last), states)
        return EncoderOutputs(tf.transpose(states.h, [1, 0, 2]), final)


def wired(
    wiring: str, forward: EncoderOutputs, backward: EncoderOutputs
) -> tuple[EncoderOutputs, EncoderOutputs]:
    """What the forward and the backward decoder read."""
    if wiring == "both":
        both = tf.nest.map_structure(lambda *parts: tf.concat(parts, axis=-1), forward, backward)
        return both, both
    return (backward, forward) if wiring == "rev" else (forward, backward)
