"""Recurrent cells. Each has one kernel, whose rows are [input, h]."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import keras
import tensorflow as tf

from pgbidir.layers.kernels import computed_once
from pgbidir.layers.scanning import scan

CellState = Any  # a cell's `State`


class LSTMState(NamedTuple):
    c: tf.Tensor  # [..., H]
    h: tf.Tensor  # [..., H]


class GRUState(NamedTuple):
    h: tf.Tensor  # [..., H]


class Cell(keras.layers.Layer):
    """A recurrent cell of `units` = H. Its `call(x [N, E], state)` returns the next state.

    `State` is a NamedTuple of tensors [N, H], the last of which is the output `h`.
    """

    State: ClassVar[Any]
    gates: ClassVar[int]  # the kernel has H columns for each

    def __init__(self, units: int, kernel_initializer: Any = "glorot_uniform", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.kernel_initializer = units, kernel_initializer

    def build(self, input_shape: tuple) -> None:
        shape = input_shape[-1] + self.units, self.gates * self.units
        self.kernel = self.add_weight(shape, self.kernel_initializer, name="kernel")
        self.bias = self.add_weight(shape[1:], "zeros", name="bias")

    def scan_plain(self, inputs: tf.Tensor) -> CellState:
        """Runs every step from a zero state: inputs [S, B, E] -> the states, each part [S, B, H]."""
        return tf.scan(lambda state, x: self(x, state), inputs, self._zero_state(inputs))

    def scan_tuned(self, inputs: tf.Tensor) -> CellState:
        """Gives what `scan_plain` gives. A cell overrides it if it has a faster way."""
        return self.scan_plain(inputs)

    def _zero_state(self, inputs: tf.Tensor) -> CellState:
        zeros = tf.zeros([tf.shape(inputs)[1], self.units], inputs.dtype)
        return self.State(*[zeros] * len(self.State._fields))

    def _project(self, x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the share of the gates [..., gates * H] that x [..., E] gives, and the kernel for h."""
        from_input, from_h = tf.split(tf.cast(self.kernel, x.dtype), [x.shape[-1], self.units])
        return tf.tensordot(x, from_input, 1) + tf.cast(self.bias, x.dtype), from_h


class GRU(Cell):
    """The GRU of Cho et al., in which the reset gate acts before the product."""

    State, gates = GRUState, 3  # update, reset, candidate

    def call(self, x: tf.Tensor, state: GRUState) -> GRUState:
        projected, from_h = self._project(x)
        return _gru_step(projected, state.h, *tf.split(from_h, [2 * self.units, self.units], 1))

    def scan_tuned(self, inputs: tf.Tensor) -> GRUState:
        projected, from_h = self._project(inputs)
        kernels = tf.split(from_h, [2 * self.units, self.units], 1)
        return tf.scan(lambda state, x: _gru_step(x, state.h, *kernels), projected, self._zero_state(inputs))


def _gru_step(projected: tf.Tensor, h: tf.Tensor, to_gates: tf.Tensor, to_candidate: tf.Tensor) -> GRUState:
    gates, candidate = tf.split(projected, [to_gates.shape[1], to_candidate.shape[1]], axis=1)
    update, reset = tf.split(tf.sigmoid(gates + h @ to_gates), 2, axis=1)
    return GRUState(update * h + (1 - update) * tf.tanh(candidate + (reset * h) @ to_candidate))


class LSTM(Cell):
    """The LSTM, laid out as in TensorFlow 1 so that 2017 weights load and save bit for bit."""

    State, gates = LSTMState, 4  # i, j, f, o; f gets its bias of 1 at run time

    def call(self, x: tf.Tensor, state: LSTMState) -> LSTMState:
        i, j, f, o = tf.split(tf.concat([x, state.h], axis=1) @ self.kernel + self.bias, 4, axis=-1)
        c = tf.sigmoid(f + 1.0) * state.c + tf.sigmoid(i) * tf.tanh(j)
        return LSTMState(c, tf.sigmoid(o) * tf.tanh(c))

    def scan_tuned(self, inputs: tf.Tensor) -> LSTMState:
        return LSTMState(*_lstm_loop(*self._project(inputs)))

    def scan_cudnn(self, inputs: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, LSTMState]:
        """Takes inputs [B, S, E] to every h [B, S, H], and the state at each length [B]. It needs a GPU.

        A test holds the op's arguments to those of `keras.layers.LSTM`. They must be batch-major: given a
        time-major batch with no short row, TensorFlow sets cuDNN up for good to refuse short rows.
        """
        matrices = []
        for rows in tf.split(tf.cast(self.kernel, tf.float32), [-1, self.units]):
            i, j, f, o = tf.split(tf.transpose(rows), 4)
            matrices += [i, f, j, o]  # cuDNN's order
        i, j, f, o = tf.split(tf.cast(self.bias, tf.float32), 4)
        biases = tf.zeros(4 * self.units), i, f + 1.0, j, o  # it has one for the input, and one for h
        zeros = tf.zeros([tf.shape(inputs)[0], 1, self.units])
        hs, h, c, *_ = tf.raw_ops.CudnnRNNV3(
            input=tf.cast(inputs, tf.float32),
            input_h=zeros,
            input_c=zeros,
            params=tf.concat([tf.reshape(part, [-1]) for part in (*matrices, *biases)], axis=0),
            is_training=True,
            rnn_mode="lstm",
            sequence_lengths=lengths,
            time_major=False,
        )
        hs, h, c = (tf.cast(part, inputs.dtype) for part in (hs, h[:, 0], c[:, 0]))
        return hs, LSTMState(c, h)


def lstm_forward(gates: tf.Tensor, c: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The tuned twin of a step: activates the gates [..., 4H], and returns them with the next c and h."""
    # sigmoid(x) = (1 + tanh(x / 2)) / 2. XLA vectorizes one tanh of all the gates, but not one of each.
    scale, shift = (tf.repeat(by_gate, c.shape[-1]) for by_gate in ([0.5, 1, 0.5, 0.5], [0, 0, 0.5, 0]))
    gates = tf.tanh(tf.cast(gates, tf.float32) * scale + shift) * scale + (1 - scale)
    gates = computed_once(tf.cast(gates, c.dtype))
    i, j, f, o = tf.split(gates, 4, axis=-1)
    c = computed_once(f * c + i * j)
    return gates, c, o * tf.tanh(c)


def lstm_backward(
    gates: tf.Tensor, last_c: tf.Tensor, c: tf.Tensor, d_c: tf.Tensor, d_h: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the gradients of `lstm_forward`'s two arguments, given the activated `gates`."""
    i, j, f, o = tf.split(computed_once(gates), 4, axis=-1)
    tanh_c = computed_once(tf.tanh(computed_once(c)))
    d_c = computed_once(d_c + d_h * o * (1 - tanh_c**2))
    d_gates = (
        d_c * j * i * (1 - i),
        d_c * i * (1 - j**2),
        d_c * last_c * f * (1 - f),
        d_h * tanh_c * o * (1 - o),
    )
    return tf.concat(d_gates, axis=-1), d_c * f


@tf.custom_gradient
def _lstm_loop(projected: tf.Tensor, kernel: tf.Tensor) -> tuple[tuple[tf.Tensor, tf.Tensor], Callable]:
    """Returns every step's c and h [S, B, H], from projected inputs [S, B, 4H] and a kernel [H, 4H]."""
    zeros = tf.zeros([tf.shape(projected)[1], kernel.shape[0]], kernel.dtype)
    steps = projected.shape[0] or tf.shape(projected)[0]

    def forward(t: tf.Tensor, state: LSTMState) -> tuple:
        gates, c, h = lstm_forward(projected[t] + state.h @ kernel, state.c)
        return LSTMState(c, h), (gates, c, h)

    _, (gates, cs, hs) = scan(forward, LSTMState(zeros, zeros), (projected[0], zeros, zeros), steps, steps)

    def gradient(d_cs: tf.Tensor, d_hs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        last_cs, last_hs = (tf.concat([zeros[None], all[:-1]], axis=0) for all in (cs, hs))
        transposed = tf.transpose(kernel)

        def backward(t: tf.Tensor, d: LSTMState) -> tuple:
            d_gates, d_c = lstm_backward(gates[t], last_cs[t], cs[t], d.c + d_cs[t], d.h + d_hs[t])
            return LSTMState(d_c, d_gates @ transposed), d_gates

        _, d_projected = scan(backward, LSTMState(zeros, zeros), projected[0], steps, steps, reverse=True)
        # One product for all steps, where autodiff would add up a small one for each.
        return d_projected, tf.tensordot(last_hs, d_projected, [[0, 1], [0, 1]])

    return (cs, hs), gradient
