"""The second encoder of hierarchical attention (Nallapati et al.), which reads sentences."""

from typing import NamedTuple

import keras
import tensorflow as tf

from pgbidir.config import ModelConfig
from pgbidir.layers.encoder import Encoder, EncoderOutputs, wired

# Later sentences count as part of the last. It sizes a weight, so it is part of the checkpoint format.
MAX_SENTENCES = 64
POSITION_DIM = 16


class Sentences(NamedTuple):
    outputs: tf.Tensor  # [B, M, A + POSITION_DIM]; meaningless past an article's last sentence
    of_words: tf.Tensor  # [B, S] each word's sentence


class SentenceEncoder(keras.layers.Layer):
    def __init__(self, config: ModelConfig, tuned: bool) -> None:
        super().__init__(name="sentences")
        self.config = config
        self.encoder = Encoder(config.cell, config.hidden_dim, tuned)

    def build(self, input_shape: None = None) -> None:
        self.encoder.build((None, None, 2 * self.config.hidden_dim))
        self.positions = self.add_weight((MAX_SENTENCES, POSITION_DIM), "zeros", name="embeddings")

    def read(
        self, forward: EncoderOutputs, backward: EncoderOutputs, numbers: tf.Tensor, mask: tf.Tensor
    ) -> list[Sentences]:
        """The word encoder's readings, and each word's sentence [B, S] -> what each decoder reads."""
        slots = min(MAX_SENTENCES, numbers.shape[1] or MAX_SENTENCES)
        numbers = tf.minimum(numbers, slots - 1)
        sizes = tf.reduce_sum(tf.one_hot(tf.where(mask, numbers, -1), slots, dtype=tf.int32), axis=1)
        last = tf.cumsum(sizes, axis=1) - 1  # [B, M]
        first = tf.minimum(last - sizes + 1, last)
        # A sentence is what each direction holds once it has read it.
        ends = [tf.gather(one.outputs, at, batch_dims=1) for one, at in ((forward, last), (backward, first))]
        readings = self.encoder(tf.concat(ends, axis=-1), tf.math.count_nonzero(sizes, 1, dtype=tf.int32))
        positions = tf.tile(self.positions[None, :slots], [tf.shape(numbers)[0], 1, 1])
        return [
            Sentences(tf.concat([reading.outputs, positions], axis=-1), numbers)
            for reading in wired(self.config.wiring, *readings)
        ]
