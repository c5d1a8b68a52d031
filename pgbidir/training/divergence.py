"""Telling a bad batch, which is skipped, from bad weights, which end training."""

import logging

from pgbidir.data.examples import Batch
from pgbidir.training.debugging import first_non_finite
from pgbidir.training.step import Step

log = logging.getLogger(__name__)

MAX_SKIPPED_IN_A_ROW = 10


class NotFinite(Exception):
    """Training cannot go on. The loop adds where to resume from."""


class Guard:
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
        """For a run that ends on skipped steps: the weights must still manage the last batch that passed."""
        if not self.skipped_in_a_row:
            return
        if self._good_batch is None:
            raise NotFinite("no step had a finite loss and gradient")
        if not self.step.is_finite_on(self._good_batch, coverage):
            raise NotFinite("the weights no longer give a finite loss and gradient")
