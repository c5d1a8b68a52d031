"""Telling a bad batch, which is skipped, from bad weights, which end training."""

import logging
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from pgbidir.data.examples import Batch
from pgbidir.training.step import Step

log = logging.getLogger(__name__)

MAX_SKIPPED_IN_A_ROW = 10


class NotFinite(Exception):
    """Training cannot go on. The loop adds where to resume from."""


class Guard:
    """Counts the steps that were skipped, and raises `NotFinite` when the weights are to blame."""

    def __init__(self, step: Step, first_step: int, debug: bool) -> None:
        self.step, self.debug = step, debug
        self.last_update = first_step  # the step that made the present weights
        self.skipped_in_a_row = 0
        self._good_batch: Batch | None = None

    def passed(self, number: int, batch: Batch) -> None:
        self.last_update, self.skipped_in_a_row, self._good_batch = number, 0, batch

    def skipped(self, number: int, batch: Batch, coverage: bool) -> None:
        self.skipped_in_a_row += 1
        if self.debug:
            raise NotFinite(f"{first_non_finite(self.step, batch, coverage)} is not finite")
        if self.skipped_in_a_row == MAX_SKIPPED_IN_A_ROW:
            raise NotFinite(f"{MAX_SKIPPED_IN_A_ROW} steps in a row were not finite (--debug says where)")
        log.warning("Skipped step %d: its loss or gradient is not finite", number)

    def require_sound_weights(self, coverage: bool) -> None:
        """Checks, if a run ends on skipped steps, that the weights still manage the last good batch."""
        if not self.skipped_in_a_row:
            return
        if self._good_batch is None:
            raise NotFinite("no step had a finite loss and gradient")
        if not self.step.is_finite_on(self._good_batch, coverage):
            raise NotFinite("the weights no longer give a finite loss and gradient")


def first_non_finite(step: Step, batch: Batch, coverage: bool) -> str:
    """Names the tensor for --debug, by going through a failed step again. That changed no weight."""
    named = (name for name, tensor in _in_order(step, batch, coverage) if not np.isfinite(tensor).all())
    return next(named, "the gradients' global norm")


def _in_order(step: Step, batch: Batch, coverage: bool) -> Iterator[tuple[str, tf.Tensor]]:
    yield from ((f"the weight {name}", weight) for name, weight in step.weights.items())
    for part, outputs in step.model(batch, coverage=coverage).items():
        fields = outputs._asdict() if hasattr(outputs, "_asdict") else {"output": outputs}
        for name, tensors in fields.items():
            yield from ((f"the {part.replace('_', ' ')}'s {name}", one) for one in tf.nest.flatten(tensors))
    figures, gradients = step.gradients(batch, coverage)
    yield from figures.items()
    yield from ((f"the gradient of {name}", gradient) for name, gradient in gradients.items())
