"""What a run saves, and when. Only the chief keeps anything."""

import logging
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from pgbidir.checkpoint import native
from pgbidir.checkpoint.contents import Checkpoint, Progress, Validation
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.training.basis import basis_of
from pgbidir.training.divergence import NotFinite
from pgbidir.training.preparation import Job
from pgbidir.training.schedule import is_multiple
from pgbidir.training.step import Step

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, job: Job, experiment: Experiment, step: Step) -> None:
        self.job, self.experiment, self.step = job, experiment, step
        self.path = job.resumed_from  # the latest checkpoint
        self._progress = job.progress if job.resumed_from else None  # as that has it
        self._saved_at = time.monotonic()

    def is_due(self, progress: Progress) -> bool:
        config = self.job.config
        by_time = 0 < 60 * config.save_every_minutes <= time.monotonic() - self._saved_at
        return by_time or is_multiple(progress.step, config.save_every_steps)

    def save(self, progress: Progress, suffix: str = "") -> None:
        if progress == self._progress:
            return
        checkpoint = replace(self._checkpoint(progress), optimizer=self.step.optimizer.values())
        _require_finite(checkpoint.optimizer)
        self.path = self.experiment.latest.save(checkpoint, self.job.config.keep_checkpoints, suffix)
        self._progress, self._saved_at = progress, time.monotonic()

    def offer_best(self, progress: Progress, validation: Validation) -> Path | None:
        return self.experiment.offer_best(replace(self._checkpoint(progress), validation=validation))

    def end_first_phase(self, progress: Progress) -> None:
        """Goes back to the best weights, and keeps them for good: people compare them with coverage's."""
        job, checkpoint = self.job, self._checkpoint(progress)
        if job.config.two_phases and job.validation:
            if best := self.experiment.best_like(checkpoint, basis_of(job.validation, coverage=False)):
                self.step.model.assign(best.weights)
                checkpoint = replace(self._checkpoint(best.progress), validation=best.validation)
            log.info("Coverage starts from %s", best.path if best else "the latest weights")
        native.write(checkpoint, self.experiment.folder / f"before_coverage{native.SUFFIX}")

    def last_good(self, last_update: int) -> Path | None:
        """After training has failed. A checkpoint saved since `last_update` holds the weights that fail."""
        shelf = self.experiment.latest
        if self.path and self._progress and self._progress.step >= last_update > self.job.progress.step:
            log.warning(
                "Set aside %s: it holds the weights that failed", shelf.set_aside(self.path, "diverged")
            )
            return shelf.newest()
        return self.path

    def _checkpoint(self, progress: Progress) -> Checkpoint:
        weights = self.step.model.values()
        _require_finite(weights)
        return Checkpoint(self.job.config, self.job.vocab, weights, progress=progress)


def _require_finite(arrays: dict[str, np.ndarray]) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise NotFinite(f"{name} is not finite")
