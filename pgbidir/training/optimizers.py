"""The update rules.

They are written out, and tested against Keras's, because their state is part of the checkpoint format: its
names must not change with a Keras release, and TF1's accumulators must drop straight in.
"""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import tensorflow as tf

from pgbidir.config import TrainConfig


class Optimizer:
    name: ClassVar[str]

    def __init__(self, weights: Mapping[str, tf.Variable], config: TrainConfig) -> None:
        self.weights, self.config = weights, config
        self.state = {name: tf.Variable(value, trainable=False) for name, value in self.fresh().items()}

    def fresh(self) -> dict[str, tf.Tensor]:
        """The state before the first step."""
        raise NotImplementedError

    def apply(self, gradients: Mapping[str, tf.Tensor], rate: tf.Tensor) -> None:
        raise NotImplementedError

    def rate(self, step: int) -> float:
        half_life = self.config.lr_half_life
        return self.config.lr * (0.5 ** (step / half_life) if half_life else 1.0)

    def values(self) -> dict[str, np.ndarray]:
        return {f"{self.name}/{name}": variable.numpy() for name, variable in self.state.items()}

    def assign(self, values: Mapping[str, np.ndarray]) -> None:
        """What `values` lacks starts afresh."""
        for name, fresh in self.fresh().items():
            self.state[name].assign(values.get(f"{self.name}/{name}", fresh))

    def _slots(self, slot: str, value: float) -> dict[str, tf.Tensor]:
        return {f"{slot}/{name}": tf.fill(weight.shape, value) for name, weight in self.weights.items()}


class Adagrad(Optimizer):
    """As in TensorFlow 1: no epsilon."""

    name = "adagrad"

    def fresh(self) -> dict[str, tf.Tensor]:
        return self._slots("accumulator", float(self.config.adagrad_init_acc))

    def apply(self, gradients: Mapping[str, tf.Tensor], rate: tf.Tensor) -> None:
        for name, gradient in gradients.items():
            accumulator = self.state[f"accumulator/{name}"].assign_add(gradient**2)
            self.weights[name].assign_sub(rate * gradient / tf.sqrt(accumulator))


class Adam(Optimizer):
    name = "adam"
    beta_1, beta_2, epsilon = 0.9, 0.999, 1e-7

    def fresh(self) -> dict[str, tf.Tensor]:
        return {"steps": tf.constant(0.0)} | self._slots("momentum", 0.0) | self._slots("velocity", 0.0)

    def apply(self, gradients: Mapping[str, tf.Tensor], rate: tf.Tensor) -> None:
        steps = self.state["steps"].assign_add(1.0)
        rate *= tf.sqrt(1 - self.beta_2**steps) / (1 - self.beta_1**steps)
        for name, gradient in gradients.items():
            momentum, velocity = self.state[f"momentum/{name}"], self.state[f"velocity/{name}"]
            momentum = momentum.assign_add((gradient - momentum) * (1 - self.beta_1))
            velocity = velocity.assign_add((gradient**2 - velocity) * (1 - self.beta_2))
            self.weights[name].assign_sub(rate * momentum / (tf.sqrt(velocity) + self.epsilon))


OPTIMIZERS = {optimizer.name: optimizer for optimizer in (Adagrad, Adam)}
