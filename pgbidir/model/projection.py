"""The output projection onto the vocabulary."""

import keras
import tensorflow as tf


class Projection(keras.layers.Layer):
    def __init__(self, vocab_size: int, tied_to: keras.layers.Embedding | None) -> None:
        super().__init__(name="projection")
        self.vocab_size = vocab_size
        self.tied_to = tied_to

    def build(self, output_shape: tuple) -> None:
        if self.tied_to is None:
            self.kernel = self.add_weight((output_shape[-1], self.vocab_size), "zeros", name="kernel")
        self.bias = self.add_weight((self.vocab_size,), "zeros", name="bias")

    def matrix(self) -> tf.Tensor:
        """[H, V], or [E, V] when tied."""
        return tf.transpose(self.tied_to.embeddings) if self.tied_to else tf.convert_to_tensor(self.kernel)

    def call(self, output: tf.Tensor) -> tf.Tensor:
        """output [N, H] -> log P_vocab [N, V]."""
        return tf.nn.log_softmax(output @ self.matrix() + self.bias)
