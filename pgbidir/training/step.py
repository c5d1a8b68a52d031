"""The compiled training step (gradients, clipping, the update), and the weights it starts from."""

import math
from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from pgbidir.checkpoint.restore import new_model, restore_model, warm_start
from pgbidir.config import Config
from pgbidir.data.examples import Batch
from pgbidir.layers.kernels import Kernels
from pgbidir.models import Model
from pgbidir.training.cluster import Cluster
from pgbidir.training.device import device_kernels
from pgbidir.training.distribution import ONE_DEVICE, Replicas
from pgbidir.training.halves import Differentiated, Tensors
from pgbidir.training.objectives import OBJECTIVES
from pgbidir.training.optimizers import OPTIMIZERS
from pgbidir.training.preparation import InitialWeights, Job

_WIDTHS = 4  # that `narrowed` gives at most, since XLA compiles the step for each
_LEAST_GAP = 16  # words between two of them; to save fewer is not worth compiling


class Step:
    """Turns a batch into the model's losses, and lowers their total by one update of the weights.

    `gradients` and `update` are compiled apart, so that the parts of a batch can be added in between.
    """

    def __init__(self, model: Model, config: Config, replicas: Replicas = ONE_DEVICE) -> None:
        self.model, self.config, self.replicas = model, config, replicas
        self.weights = {name: one.value for name, one in model.named_weights().items() if one.trainable}
        self.optimizer = OPTIMIZERS[config.optimizer](self.weights, config)
        self.objective = OBJECTIVES[config.objective](model, self.weights, config)
        self.gradients = self.objective.gradients
        self.update = replicas.on_each(model.as_graph(self._update))
        self._over_rows = replicas.over_rows(self.gradients, config.accumulate)

    def __call__(self, batch: Batch, step: int, coverage: bool) -> Mapping[str, float]:
        """Trains on one batch, unless the results are not all finite: then nothing changes.

        A GPU may still be at work when this returns. Reading a result waits for it.
        """
        self.objective.seed(step)
        figures, gradients = self._summed(batch, coverage)
        rate = tf.constant(np.float32(self.optimizer.rate(step)))
        return self.replicas.floats(self.update(figures, gradients, rate))

    def is_finite_on(self, batch: Batch, coverage: bool) -> bool:
        """Says whether the step would be taken, without taking it."""
        results = self.replicas.on_each(_with_norm)(*self._summed(batch, coverage))
        return are_finite(self.replicas.floats(results))

    def _summed(self, batch: Batch, coverage: bool) -> Differentiated:
        return self._over_rows(narrowed(batch) if self.model.kernels.fixed_loops else batch, coverage)

    def _update(self, figures: Tensors, gradients: Tensors, rate: tf.Tensor) -> Tensors:
        results = _with_norm(figures, gradients)
        most, norm = self.config.max_grad_norm, results["gradient_norm"]
        clipped, _ = tf.clip_by_global_norm(list(gradients.values()), most, use_norm=norm)
        sound = tf.reduce_all(tf.math.is_finite(list(results.values())))
        self.optimizer.apply(dict(zip(gradients, clipped, strict=True)), rate, sound)
        return results


def narrowed(batch: Batch) -> Batch:
    """Cuts the targets to the least of a few widths that holds them all. Fixed loops run over all of it."""
    gap = max(math.ceil(batch.targets.shape[-1] / _WIDTHS), _LEAST_GAP)
    width = gap * math.ceil(np.max(batch.target_lengths) / gap)
    return batch._replace(targets=np.asarray(batch.targets)[..., :width])


def _with_norm(figures: Tensors, gradients: Tensors) -> Tensors:
    return {**figures, "gradient_norm": tf.linalg.global_norm(list(gradients.values()))}


def are_finite(results: Mapping[str, float]) -> bool:
    return all(map(math.isfinite, results.values()))


def first_step(initial: InitialWeights, job: Job, replicas: Replicas, cluster: Cluster) -> Step:
    """Makes the step, with weights that are resumed, taken from another model, or new."""
    resumed, kernels = initial.resumed, device_kernels(job.config)
    with replicas.scope():
        model = (
            restore_model(resumed, job.config, kernels)
            if resumed
            else fresh_model(initial, job, kernels=kernels)
        )
        step = Step(model, job.config, replicas)
    if resumed:
        # Adadelta's state is on the scale of its epsilon, and under a smaller one would take huge steps.
        if resumed.config.epsilon <= job.config.epsilon:
            step.optimizer.assign(resumed.optimizer)
    elif cluster.size > 1:  # each worker has read its own --init_from and --word_vectors
        model.assign(cluster.from_chief(model.values()))
    return step


def fresh_model(
    initial: InitialWeights, job: Job, dtype: str | None = "float32", kernels: Kernels | None = None
) -> Model:
    """Makes a new experiment's model, with what --init_from and --word_vectors give it."""
    model = new_model(job.config, job.vocab, kernels, dtype)
    model.assign(initial.tables)
    if initial.donor:  # its own tables, if it has any, are the ones that its weights know
        warm_start(model, initial.donor, initial.unk_shares)
    model.assign(initial.solved)
    if initial.vectors:
        table = model.embedding.embeddings.numpy()
        table[list(initial.vectors)] = list(initial.vectors.values())
        model.embedding.embeddings.assign(table)
    return model
