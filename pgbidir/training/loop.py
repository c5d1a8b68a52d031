"""The training loop: steps, validation, checkpoints and the coverage phase."""

import logging
import math
import time
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from pgbidir.checkpoint import native
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.checkpoint.restore import restore_network, warm_start
from pgbidir.data.examples import Batch
from pgbidir.data.pipeline import prefetched
from pgbidir.errors import UserError
from pgbidir.model.initialization import initialize
from pgbidir.model.network import Network
from pgbidir.training import schedule
from pgbidir.training.debugging import first_non_finite
from pgbidir.training.interrupts import deferred_interrupts
from pgbidir.training.monitor import Board, Monitor
from pgbidir.training.preparation import Job
from pgbidir.training.step import Step, are_finite
from pgbidir.training.validation import Validator

log = logging.getLogger(__name__)

MAX_SKIPPED_IN_A_ROW = 10


class Trainer:
    def __init__(self, job: Job, experiment: Experiment, began: float) -> None:
        """`began`, by `time.monotonic`, is what --max_minutes counts from."""
        self.job, self.experiment, self.config, self.progress = job, experiment, job.config, job.progress
        self.schedule = schedule.Schedule(job.config, job.config.coverage, job.training.batches_per_epoch)
        self.deadline = began + 60 * job.config.max_minutes if job.config.max_minutes else None
        self.network = _first_network(job)
        self.step = Step(self.network, job.config)
        self.step.optimizer.assign(job.resumed.optimizer if job.resumed else {})
        self.validator = job.validation and Validator(self.network, job.validation, job.config)
        self.monitor = Monitor(experiment.latest.folder, self.progress.step, self.deadline)
        self.saved = job.resumed.path if job.resumed else None
        self.saved_progress = job.resumed and self.progress
        self.saved_at = time.monotonic()
        self.skipped_in_a_row = 0
        self.val_loss: float | None = None

    @property
    def coverage(self) -> bool:
        return self.progress.coverage_since is not None

    def run(self) -> dict[str, Any]:
        config, first_step = self.config, self.progress.step
        log.info(f"Training {self.network.count_params():,} parameters, with {config.vocab_size:,} words")
        batches = prefetched(self.job.training, self.progress.position)
        with closing(self.monitor), deferred_interrupts() as interrupts:
            while not (ending := next(iter(interrupts), "") or self._ending()):
                if self.schedule.coverage_is_due(self.progress):
                    self._start_coverage()
                self._train_on(next(batches))
                if validated := self.validator and schedule.is_multiple(
                    self.progress.step, config.val_every_steps
                ):
                    self.progress = schedule.after_validation(self.progress, self._validate())
                if validated or self._save_is_due():
                    self._save()
            if self.skipped_in_a_row and self.skipped_in_a_row == self.progress.step - first_step:
                raise self._not_finite("no step had a finite loss and gradient")
            self._save()
            # The last weights may be the best, but a check that is off the schedule must not cost patience.
            on_schedule = schedule.is_multiple(self.progress.step, config.val_every_steps)
            if self.validator and self.progress.step > first_step and not (on_schedule or interrupts):
                self._validate()
        return self._result(ending)

    def _ending(self) -> str:
        out_of_time = self.deadline and time.monotonic() >= self.deadline
        return self.schedule.ending(self.progress) or (
            f"--max_minutes={self.config.max_minutes:g}" if out_of_time else ""
        )

    def _train_on(self, batch: Batch) -> None:
        began = time.monotonic()
        results = self.step(batch, self.progress.step, self.coverage)
        skipped = not are_finite(results)
        self.progress = schedule.after_step(self.progress, results["coverage_loss"], skipped)
        self.skipped_in_a_row = self.skipped_in_a_row + 1 if skipped else 0
        if not skipped:
            last_step = self.schedule.last_step(self.progress)
            self.monitor.stepped(self.progress.step, last_step, results, float(batch.examples), began)
        elif self.config.debug:
            raise self._not_finite(f"{first_non_finite(self.step, batch, self.coverage)} is not finite")
        elif self.skipped_in_a_row == MAX_SKIPPED_IN_A_ROW:
            raise self._not_finite(
                f"{MAX_SKIPPED_IN_A_ROW} steps in a row were not finite (--debug says where)"
            )
        else:
            log.warning("Skipped step %d: its loss or gradient is not finite", self.progress.step)

    def _not_finite(self, problem: str) -> UserError:
        cure = f"the last good checkpoint is {self.saved}; resume" if self.saved else "start again"
        return UserError(
            f"{self.experiment.folder}: at step {self.progress.step}, {problem}: {cure} with a lower --lr"
        )

    def _validate(self) -> float:
        assert self.validator
        figures, validation = self.validator(self.coverage)
        with closing(Board(self.experiment.best.folder)) as board:
            board.scalars(figures, self.progress.step)
        if not math.isfinite(validation.loss):
            raise self._not_finite("the validation loss is not finite")
        best = self.experiment.offer_best(replace(self._checkpoint(), validation=validation))
        log.info(
            f"Step {self.progress.step}: validation loss {validation.loss:.4f}"
            + (", the best" if best else "")
        )
        self.val_loss = validation.loss
        return validation.loss

    def _start_coverage(self) -> None:
        if self.config.two_phases and self.validator and (best := self.experiment.best.load()):
            self.network.assign(best.weights)
            log.info("Coverage starts from %s", best.path)
        # Kept for good, since the models before and after coverage are what people compare.
        native.write(self._checkpoint(), self.experiment.folder / f"before_coverage{native.SUFFIX}")
        self.step.optimizer.assign({})
        self.progress = schedule.with_coverage(self.progress)
        log.info("Coverage is on from step %d", self.progress.step)
        self._save("_cov_init")

    def _save_is_due(self) -> bool:
        by_time = 0 < 60 * self.config.save_every_minutes <= time.monotonic() - self.saved_at
        return by_time or schedule.is_multiple(self.progress.step, self.config.save_every_steps)

    def _save(self, suffix: str = "") -> None:
        if self.progress == self.saved_progress:
            return
        checkpoint = replace(self._checkpoint(), optimizer=self.step.optimizer.values())
        if self.skipped_in_a_row and self.saved:
            return  # these weights may be the cause, and must not push the good ones out
        for name, array in (checkpoint.weights | checkpoint.optimizer).items():
            if not np.isfinite(array).all():
                raise self._not_finite(f"{name} is not finite")
        self.saved = self.experiment.latest.save(checkpoint, self.config.keep_checkpoints, suffix)
        self.saved_progress, self.saved_at = self.progress, time.monotonic()

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(self.config, self.job.vocab, self.network.values(), progress=self.progress)

    def _result(self, ending: str) -> dict[str, Any]:
        if self.schedule.awaits_coverage(self.progress):
            log.info("Coverage has not come on yet: resume, or give --max_steps so that its phase is planned")
        best = self.experiment.best.newest() if self.validator else None
        result = {
            "step": self.progress.step,
            "parameters": self.network.count_params(),
            "checkpoint": str(self.saved),
            "stopped_by": ending,
            **self.monitor.figures(),
            "skipped_steps": self.progress.skipped,
            "val_loss": self.val_loss,
            "best_checkpoint": best and str(best),
        }
        return {name: value for name, value in result.items() if value is not None}


def _first_network(job: Job) -> Network:
    if job.resumed:
        return restore_network(job.resumed, job.config)
    network = Network(job.config, job.config.tuned)
    initialize(network, job.config)
    if job.donor:
        warm_start(network, job.donor)
    if job.vectors:
        table = network.embedding.embeddings.numpy()
        table[list(job.vectors)] = list(job.vectors.values())
        network.embedding.embeddings.assign(table)
    return network
