"""--debug: the name of the first tensor that is not finite."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from pgbidir.data.examples import Batch
from pgbidir.training.losses import teacher_force
from pgbidir.training.step import Step


def first_non_finite(step: Step, batch: Batch, coverage: bool) -> str:
    """Goes through a step that failed again, a tensor at a time. It left the weights as they were."""
    named = (name for name, tensor in _in_order(step, batch, coverage) if not np.isfinite(tensor).all())
    return next(named, "the gradients' global norm")


def _in_order(step: Step, batch: Batch, coverage: bool) -> Iterator[tuple[str, tf.Tensor]]:
    network = step.network
    for name, weight in step.weights.items():
        yield f"the weight {name}", weight
    readings = network.read(batch.source, batch.source_lengths, batch.source_features)
    for direction, reading in zip(("forward", "backward"), readings, strict=True):
        for name, tensor in {"outputs": reading.outputs, **reading.final._asdict()}.items():
            yield f"the {direction} encoder's {name}", tensor
    for decoder, taught in zip(network.decoders, teacher_force(network, batch, coverage), strict=True):
        for name in ("log_attention", "output", "switch"):
            yield f"the {decoder.name} decoder's {name}", getattr(taught, name)
    figures, gradients = step.gradients(batch, coverage)
    yield from figures.items()
    yield from ((f"the gradient of {name}", gradient) for name, gradient in gradients.items())
