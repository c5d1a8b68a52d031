"""The compiled training step: gradients, global-norm clipping and the update."""

import math

import numpy as np
import tensorflow as tf

from pgbidir.config import TrainConfig
from pgbidir.data.examples import Batch
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.training.distribution import ONE_DEVICE, Replicas
from pgbidir.training.losses import losses
from pgbidir.training.optimizers import OPTIMIZERS

Tensors = dict[str, tf.Tensor]


class Step:
    """`gradients` and `update` are compiled apart, so that the parts of a batch can be added in between."""

    def __init__(
        self, network: PointerGenerator, config: TrainConfig, replicas: Replicas = ONE_DEVICE
    ) -> None:
        self.network, self.config, self.replicas = network, config, replicas
        self.weights = {name: one.value for name, one in network.named_weights().items() if one.trainable}
        self.optimizer = OPTIMIZERS[config.optimizer](self.weights, config)
        self.gradients = network.compiled(self._gradients)
        self.update = replicas.on_each(network.compiled(self._update))
        self._summed = replicas.over_rows(self.gradients, config.accumulate)

    def __call__(self, batch: Batch, step: int, coverage: bool) -> dict[str, float]:
        """Trains on one batch, unless the results are not all finite: then nothing changes."""
        figures, gradients = self._summed(batch, coverage)
        rate = tf.constant(np.float32(self.optimizer.rate(step)))
        return self.replicas.floats(self.update(figures, gradients, rate))

    def is_finite_on(self, batch: Batch, coverage: bool) -> bool:
        """Whether the step would be taken, without taking it."""
        results = self.replicas.on_each(_with_norm)(*self._summed(batch, coverage))
        return are_finite(self.replicas.floats(results))

    def _gradients(self, batch: Batch, coverage: bool) -> tuple[Tensors, Tensors]:
        with tf.GradientTape() as tape:
            figures = losses(self.network, batch, self.config, coverage)
        gradients = tape.gradient(figures["total"], self.weights)
        # Made dense, the embedding's gradient adds up a word's repeats, and so the norm is the true one.
        return figures, {name: tf.convert_to_tensor(d) for name, d in gradients.items() if d is not None}

    def _update(self, figures: Tensors, gradients: Tensors, rate: tf.Tensor) -> Tensors:
        results = _with_norm(figures, gradients)
        clipped, _ = tf.clip_by_global_norm(
            list(gradients.values()), self.config.max_grad_norm, use_norm=results["gradient_norm"]
        )
        sound = tf.reduce_all(tf.math.is_finite(list(results.values())))
        self.optimizer.apply(dict(zip(gradients, clipped, strict=True)), rate, sound)
        return results


def _with_norm(figures: Tensors, gradients: Tensors) -> Tensors:
    return {**figures, "gradient_norm": tf.linalg.global_norm(list(gradients.values()))}


def are_finite(results: dict[str, float]) -> bool:
    return all(map(math.isfinite, results.values()))
