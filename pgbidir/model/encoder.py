"""The BiLSTM encoder."""

from typing import NamedTuple

import keras
import tensorflow as tf

from pgbidir.model.lstm import LSTM


class Reading(NamedTuple):
    """What one direction of the encoder, or both side by side, made of the articles."""

    outputs: tf.Tensor  # [B, S, A] in the article's order; meaningless on padding
    c: tf.Tensor  # [B, A] the final state
    h: tf.Tensor  # [B, A]


class Encoder(keras.layers.Layer):
    def __init__(self, hidden_dim: int, tuned: bool) -> None:
        super().__init__(name="encoder")
        self.tuned = tuned
        self.forward = LSTM(hidden_dim, name="forward")
        self.backward = LSTM(hidden_dim, name="backward")

    def build(self, embedded_shape: tuple) -> None:
        self.forward.build(embedded_shape)
        self.backward.build(embedded_shape)

    def call(self, embedded: tf.Tensor, lengths: tf.Tensor) -> tuple[Reading, Reading]:
        """embedded [B, S, E], lengths [B] of at least 1 -> the forward and the backward reading."""

        def flip(sequences: tf.Tensor) -> tf.Tensor:
            # Padding stays at the end, so neither LSTM meets it before a word and neither needs a mask.
            return tf.reverse_sequence(sequences, lengths, seq_axis=1)

        forward = self._read(self.forward, embedded, lengths)
        backward = self._read(self.backward, flip(embedded), lengths)
        return forward, backward._replace(outputs=flip(backward.outputs))

    def _read(self, lstm: LSTM, embedded: tf.Tensor, lengths: tf.Tensor) -> Reading:
        scan = lstm.scan_tuned if self.tuned else lstm.scan_plain
        cs, hs = scan(tf.transpose(embedded, [1, 0, 2]))  # [S, B, H]
        last = tf.stack([lengths - 1, tf.range(tf.size(lengths))], axis=1)
        return Reading(tf.transpose(hs, [1, 0, 2]), tf.gather_nd(cs, last), tf.gather_nd(hs, last))
