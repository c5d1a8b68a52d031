"""The update rules.

They are written out, and tested against Keras's, because their state is part of the checkpoint format: its
names must not change with a Keras release, and TF1's accumulators must drop straight in.
"""

from collections.abc import Iterator, Mapping
from typing import ClassVar

import numpy as np
import tensorflow as tf

from pgbidir.config import TrainConfig

Changes = Iterator[tuple[tf.Variable, tf.Tensor]]  # variables, each with its next value


class Optimizer:
    name: ClassVar[str]

    def __init__(self, weights: Mapping[str, tf.Variable], config: TrainConfig) -> None:
        self.weights, self.config = weights, config
        self.state = {name: tf.Variable(value, trainable=False) for name, value in self.fresh().items()}

    def fresh(self) -> dict[str, tf.Tensor]:
        """Returns the state before the first step."""
        raise NotImplementedError

    def changes(self, gradients: Mapping[str, tf.Tensor], rate: tf.Tensor) -> Changes:
        raise NotImplementedError

    def apply(
        self, gradients: Mapping[str, tf.Tensor], rate: tf.Tensor, sound: tf.Tensor | bool = True
    ) -> None:
        """Updates the weights if `sound`, which is decided on the device: the host need not wait for it."""
        matrices = {id(weight) for weight in self.weights.values() if weight.shape.rank > 1}
        for variable, value in list(self.changes(gradients, rate)):
            if self.config.weight_decay and id(variable) in matrices:  # decoupled, as in AdamW
                value -= rate * self.config.weight_decay * variable
            variable.assign(tf.where(sound, value, variable))

    def rate(self, step: int) -> float:
        half_life, warmth = self.config.lr_half_life, min(1, (step + 1) / max(self.config.warmup_steps, 1))
        return self.config.lr * warmth * (0.5 ** (step / half_life) if half_life else 1.0)

    def values(self) -> dict[str, np.ndarray]:
        return {f"{self.name}/{name}": variable.numpy() for name, variable in self.state.items()}

    def assign(self, values: Mapping[str, np.ndarray]) -> None:
        """Sets the state. What `values` lacks starts afresh."""
        for name, fresh in self.fresh().items():
            self.state[name].assign(values.get(f"{self.name}/{name}", fresh))

    def _slots(self, slot: str, value: float) -> dict[str, tf.Tensor]:
        return {f"{slot}/{name}": tf.fill(weight.shape, value) for name, weight in self.weights.items()}


class Adagrad(Optimizer):
    """As in TensorFlow 1: no epsilon."""

    name = "adagrad"

    def fresh(self) -> dict[str, tf.Tensor]:
        return self._slots("accumulator", float(self.config.adagrad_init_acc))

    def changes(self, gradients: Mapping[str, tf.Tensor], rate: tf.Tensor) -> Changes:
        for name, gradient in gradients.items():
            weight, accumulator = self.weights[name], self.state[f"accumulator/{name}"]
            total = accumulator + gradient**2
            yield accumulator, total
            yield weight, weight - rate * gradient / tf.sqrt(total)


class Adam(Optimizer):
    name = "adam"
    beta_1, beta_2, epsilon = 0.9, 0.999, 1e-7

    def fresh(self) -> dict[str, tf.Tensor]:
        return {"steps": tf.constant(0.0)} | self._slots("momentum", 0.0) | self._slots("velocity", 0.0)

    def changes(self, gradients: Mapping[str, tf.Tensor], rate: tf.Tensor) -> Changes:
        steps = self.state["steps"] + 1
        yield self.state["steps"], steps
        rate *= tf.sqrt(1 - self.beta_2**steps) / (1 - self.beta_1**steps)
        for name, gradient in gradients.items():
            momentum, velocity = self.state[f"momentum/{name}"], self.state[f"velocity/{name}"]
            m = momentum + (gradient - momentum) * (1 - self.beta_1)
            v = velocity + (gradient**2 - velocity) * (1 - self.beta_2)
            yield from ((momentum, m), (velocity, v))
            yield self.weights[name], self.weights[name] - rate * m / (tf.sqrt(v) + self.epsilon)


class Adadelta(Optimizer):
    name = "adadelta"
    rho = 0.95

    def fresh(self) -> dict[str, tf.Tensor]:
        return self._slots("gradients", 0.0) | self._slots("deltas", 0.0)  # running means of their squares

    def changes(self, gradients: Mapping[str, tf.Tensor], rate: tf.Tensor) -> Changes:
        for name, gradient in gradients.items():
            squares, deltas = self.state[f"gradients/{name}"], self.state[f"deltas/{name}"]
            mean = self.rho * squares + (1 - self.rho) * gradient**2
            delta = gradient * tf.sqrt((deltas + self.config.epsilon) / (mean + self.config.epsilon))
            yield from ((squares, mean), (deltas, self.rho * deltas + (1 - self.rho) * delta**2))
            yield self.weights[name], self.weights[name] - rate * delta


OPTIMIZERS = {optimizer.name: optimizer for optimizer in (Adagrad, Adam, Adadelta)}
