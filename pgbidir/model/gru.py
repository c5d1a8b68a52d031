"""The GRU of Cho et al., in which the reset gate acts before the product.

As in the LSTM, one kernel has the rows [input, h]. Its columns run update, reset, candidate.
"""

from typing import NamedTuple

import keras
import tensorflow as tf


class GRUState(NamedTuple):
    h: tf.Tensor  # [..., H]


class GRU(keras.layers.Layer):
    State = GRUState

    def __init__(self, units: int, name: str) -> None:
        super().__init__(name=name)
        self.units = units

    def build(self, input_shape: tuple) -> None:
        self.kernel = self.add_weight((input_shape[-1] + self.units, 3 * self.units), "zeros", name="kernel")
        self.bias = self.add_weight((3 * self.units,), "zeros", name="bias")

    def call(self, x: tf.Tensor, state: GRUState) -> GRUState:
        """One step, for x [N, E]."""
        projected, kernels = self._project(x)
        return _advance(projected, state.h, *kernels)

    def scan_plain(self, inputs: tf.Tensor) -> GRUState:
        """Every step from a zero state: inputs [S, B, E] -> h [S, B, H]."""
        return tf.scan(lambda state, x: self(x, state), inputs, self._zeros(inputs))

    def scan_tuned(self, inputs: tf.Tensor) -> GRUState:
        """`scan_plain` with the inputs' product taken out of the loop."""
        projected, kernels = self._project(inputs)
        return tf.scan(lambda state, x: _advance(x, state.h, *kernels), projected, self._zeros(inputs))

    def _project(self, x: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """x [..., E] -> its share of the gates and the candidate [..., 3H], and the kernels for h's."""
        from_input, from_h = tf.split(self.kernel, [x.shape[-1], self.units])
        return tf.tensordot(x, from_input, 1) + self.bias, tf.split(from_h, [2 * self.units, self.units], 1)

    def _zeros(self, inputs: tf.Tensor) -> GRUState:
        return GRUState(tf.zeros([tf.shape(inputs)[1], self.units]))


def _advance(projected: tf.Tensor, h: tf.Tensor, to_gates: tf.Tensor, to_candidate: tf.Tensor) -> GRUState:
    gates, candidate = tf.split(projected, [to_gates.shape[1], to_candidate.shape[1]], axis=1)
    update, reset = tf.split(tf.sigmoid(gates + h @ to_gates), 2, axis=1)
    return GRUState(update * h + (1 - update) * tf.tanh(candidate + (reset * h) @ to_candidate))
