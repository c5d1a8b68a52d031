"""The training loop: steps, validation and the switch to coverage.

Every worker runs it, and takes each branch that the others take. What only one can know, a signal or the
time, goes through the team first.
"""

import logging
import math
import time
from contextlib import closing
from typing import Any

from pgbidir.checkpoint.contents import Progress
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.data.examples import Batch
from pgbidir.data.pipeline import prefetched
from pgbidir.errors import UserError
from pgbidir.training import schedule
from pgbidir.training.divergence import Guard, NotFinite
from pgbidir.training.interrupts import deferred_interrupts
from pgbidir.training.keeping import Keeper
from pgbidir.training.monitor import Monitor
from pgbidir.training.preparation import Job
from pgbidir.training.step import Step, are_finite
from pgbidir.training.team import Team
from pgbidir.training.validation import Sampler, Validator

log = logging.getLogger(__name__)


class Trainer:
    def __init__(self, job: Job, step: Step, experiment: Experiment, team: Team, began: float) -> None:
        """`began`, by `time.monotonic`, is what --max_minutes counts from."""
        self.job, self.step, self.experiment, self.team = job, step, experiment, team
        self.config, self.progress, self.model = job.config, job.progress, step.model
        self.schedule = schedule.Schedule(job.config, job.config.coverage, job.training.batches_per_epoch)
        self.deadline = began + 60 * job.config.max_minutes if job.config.max_minutes else None
        self.guard = Guard(step, job.progress.step, job.config.debug)
        self.keeper = Keeper(job, experiment, step)
        self.monitor = Monitor(experiment, job.progress.step, self.deadline)
        self.val_loss: float | None = None
        if job.validation:
            self.validator = Validator(self.model, job.validation, job.config, step.replicas)
            self.sampler = Sampler(self.model, job.validation, job.vocab)

    @property
    def coverage(self) -> bool:
        return self.progress.coverage_since is not None

    def run(self) -> dict[str, Any]:
        batches = prefetched(self.job.training, self.progress.position)
        with closing(self.monitor), closing(batches), deferred_interrupts() as signals:
            try:
                while not (ending := self._ending(signals)):
                    self._advance(next(batches))
                self._finish(signals)
            except NotFinite as problem:
                raise self._refusal(problem) from None
        return self._result(ending) if self.team.is_chief else {}

    def _ending(self, signals: list[str]) -> str:
        out_of_time = self.deadline and time.monotonic() >= self.deadline
        ours = signals[0] if signals else f"--max_minutes={self.config.max_minutes:g}" if out_of_time else ""
        return self.schedule.ending(self.progress) or self.team.first(ours)

    def _advance(self, batch: Batch) -> None:
        if self.schedule.coverage_is_due(self.progress):
            self._start_coverage()
        self._train_on(batch)
        if validating := self._validation_is_due():
            self.progress = self._validate()
        # Weights that have just failed may be the cause, and must not push the good ones out.
        if (validating or self.keeper.is_due(self.progress)) and not self.guard.skipped_in_a_row:
            self._save()

    def _finish(self, signals: list[str]) -> None:
        self.guard.require_sound_weights(self.coverage)
        with self.team.together():
            self._save()
        interrupted = self.team.first("".join(signals))
        trained = self.progress.step > self.job.progress.step
        # The last weights may be the best, but a check that is off the schedule must not cost patience.
        if self.job.validation and trained and not (interrupted or self._validation_is_due()):
            self._validate()

    def _train_on(self, batch: Batch) -> None:
        began = time.perf_counter()
        results = self.step(batch, self.progress.step, self.coverage)
        skipped = not are_finite(results)
        self.progress = schedule.after_step(self.progress, results["coverage_loss"], skipped)
        if skipped:
            self.guard.skipped(self.progress.step, batch, self.coverage)
            return
        self.guard.passed(self.progress.step, batch)
        if self.team.is_chief:
            last_step = self.schedule.last_step(self.progress)
            self.monitor.stepped(self.progress.step, last_step, results, float(batch.examples), began)

    def _validation_is_due(self) -> bool:
        on_schedule = schedule.is_multiple(self.progress.step, self.config.val_every_steps)
        return on_schedule and self.job.validation is not None

    def _validate(self) -> Progress:
        """-> the progress with this validation counted."""
        figures, validation = self.validator(self.coverage)
        if not math.isfinite(validation.loss):
            raise NotFinite("the validation loss is not finite")
        self.val_loss, progress = validation.loss, schedule.after_validation(self.progress, validation)
        with self.team.together():
            if self.team.is_chief:
                verdict = ", the best" if self.keeper.offer_best(progress, validation) else ""
                self.monitor.validated(progress.step, figures, self.sampler())
                log.info("Step %d: validation loss %.4f%s", progress.step, validation.loss, verdict)
        return progress

    def _start_coverage(self) -> None:
        if self.job.validation and self.config.two_phases and not self._validation_is_due():
            self._validate()  # or the steps since the last validation would be lost, however good
        with self.team.together():
            if self.team.is_chief:
                self.keeper.end_first_phase(self.progress)
        self.model.assign(self.team.from_chief(self.model.values()))
        self.step.optimizer.assign({})
        self.progress = schedule.with_coverage(self.progress)
        log.info("Coverage is on from step %d", self.progress.step)
        self._save("_cov_init")

    def _save(self, suffix: str = "") -> None:
        if self.team.is_chief:
            self.keeper.save(self.progress, suffix)

    def _refusal(self, problem: NotFinite) -> UserError:
        good = self.keeper.last_good(self.guard.last_update) if self.team.is_chief else "named by the chief"
        cure = f"the last good checkpoint is {good}; resume" if good else "start again"
        return UserError(
            f"{self.experiment.folder}: at step {self.progress.step}, {problem}: {cure} with a lower --lr"
        )

    def _result(self, ending: str) -> dict[str, Any]:
        if self.schedule.awaits_coverage(self.progress):
            log.warning("coverage has not come on yet: resume with --coverage_steps=N and N more --max_steps")
        if self.job.resumed_from and self.progress.step == self.job.progress.step:
            log.warning("no step was taken, because %s had been reached: raise or change that flag", ending)
        best = self.experiment.best.newest() if self.job.validation else None
        result = {
            "step": self.progress.step,
            "parameters": self.model.count_params(),
            "checkpoint": str(self.keeper.path),
            "stopped_by": ending,
            **self.monitor.figures(),
            "skipped_steps": self.progress.skipped,
            "val_loss": self.val_loss,
            "best_checkpoint": best and str(best),
        }
        return {name: value for name, value in result.items() if value is not None}
