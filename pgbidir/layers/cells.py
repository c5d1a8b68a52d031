"""The LSTM, laid out as in TensorFlow 1 so that 2017 weights load and save bit for bit.

One kernel has the rows [input, h], the gates run i, j, f, o, and f gets its bias of 1 at run time.
"""

from collections.abc import Callable
from typing import NamedTuple

import keras
import tensorflow as tf


class LSTMState(NamedTuple):
    c: tf.Tensor  # [..., H]
    h: tf.Tensor  # [..., H]


def activate(gates: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor, tf.Tensor]:
    i, j, f, o = tf.split(gates, 4, axis=-1)
    return tf.sigmoid(i), tf.tanh(j), tf.sigmoid(f + 1.0), tf.sigmoid(o)


def advance(gates: tf.Tensor, c: tf.Tensor) -> LSTMState:
    """gates [N, 4H] before their activations, c [N, H] -> the next c and h."""
    i, j, f, o = activate(gates)
    c = f * c + i * j
    return LSTMState(c, o * tf.tanh(c))


class LSTM(keras.layers.Layer):
    State = LSTMState

    def __init__(self, units: int, name: str) -> None:
        super().__init__(name=name)
        self.units = units

    def build(self, input_shape: tuple) -> None:
        self.kernel = self.add_weight((input_shape[-1] + self.units, 4 * self.units), "zeros", name="kernel")
        self.bias = self.add_weight((4 * self.units,), "zeros", name="bias")

    def call(self, x: tf.Tensor, state: LSTMState) -> LSTMState:
        """One step, for x [N, E]."""
        return advance(tf.concat([x, state.h], axis=1) @ self.kernel + self.bias, state.c)

    def scan_plain(self, inputs: tf.Tensor) -> LSTMState:
        """Every step from a zero state: inputs [S, B, E] -> c and h [S, B, H]."""
        zeros = tf.zeros([tf.shape(inputs)[1], self.units])
        return tf.scan(lambda state, x: self(x, state), inputs, LSTMState(zeros, zeros))

    def scan_tuned(self, inputs: tf.Tensor) -> LSTMState:
        """`scan_plain` with every product that can leave the loop taken out of it."""
        from_input, from_h = tf.split(self.kernel, [inputs.shape[-1], self.units])
        return LSTMState(*_recur(tf.tensordot(inputs, from_input, 1) + self.bias, from_h))


@tf.custom_gradient
def _recur(projected: tf.Tensor, kernel: tf.Tensor) -> tuple[tuple[tf.Tensor, tf.Tensor], Callable]:
    """projected inputs [S, B, 4H], recurrent kernel [H, 4H] -> c and h [S, B, H]."""
    zeros = tf.zeros([tf.shape(projected)[1], kernel.shape[0]])

    def forward(state: tuple, x: tf.Tensor) -> tuple:
        _, c, h = state
        gates = x + h @ kernel
        return gates, *advance(gates, c)

    gates, cs, hs = tf.scan(forward, projected, (projected[0], zeros, zeros))

    def gradient(d_cs: tf.Tensor, d_hs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        previous_cs, previous_hs = (tf.concat([zeros[None], all[:-1]], axis=0) for all in (cs, hs))
        transposed = tf.transpose(kernel)

        def backward(t: tf.Tensor, d_c: tf.Tensor, d_h: tf.Tensor, d_all: tf.TensorArray) -> tuple:
            i, j, f, o = activate(gates[t])
            tanh_c = tf.tanh(cs[t])
            d_h += d_hs[t]
            d_c += d_cs[t] + d_h * o * (1 - tanh_c**2)
            d_gates = tf.concat(
                [
                    d_c * j * i * (1 - i),
                    d_c * i * (1 - j**2),
                    d_c * previous_cs[t] * f * (1 - f),
                    d_h * tanh_c * o * (1 - o),
                ],
                axis=1,
            )
            return t - 1, d_c * f, d_gates @ transposed, d_all.write(t, d_gates)

        steps = tf.shape(projected)[0]
        start = (
            steps - 1,
            zeros,
            zeros,
            tf.TensorArray(tf.float32, steps, element_shape=projected.shape[1:]),
        )
        d_projected = tf.while_loop(lambda t, *_: t >= 0, backward, start)[-1].stack()
        # One product for all steps, where autodiff would add up a small one for each.
        return d_projected, tf.tensordot(previous_hs, d_projected, [[0, 1], [0, 1]])

    return (cs, hs), gradient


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
