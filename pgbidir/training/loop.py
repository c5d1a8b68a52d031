"""The training loop: steps, validation, checkpoints and the switch to coverage.

Every worker runs it, and takes each branch that the others take. What only one can know, a signal or the
time, goes through the cluster first.
"""

import logging
import math
import signal
import threading
import time
import weakref
from collections.abc import Generator, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from pgbidir.checkpoint import native
from pgbidir.checkpoint.contents import Checkpoint, Progress, Validation
from pgbidir.checkpoint.experiment import BEFORE_COVERAGE, Experiment
from pgbidir.data.dataset import Dataset
from pgbidir.data.examples import Batch
from pgbidir.errors import UserError
from pgbidir.layers.kernels import has_gpu
from pgbidir.registry import MODELS
from pgbidir.training import schedule
from pgbidir.training.cluster import Cluster
from pgbidir.training.divergence import Guard, NotFinite
from pgbidir.training.monitor import Monitor
from pgbidir.training.preparation import Job
from pgbidir.training.step import Step, are_finite
from pgbidir.training.validation import Sampler, Validator, described

log = logging.getLogger(__name__)


_AHEAD = 10  # steps that the host starts on a GPU before it reads their figures
_TRIAL_STEPS = 20  # a command that takes fewer only tries its flags, and should not wait for samples


class _Taken(NamedTuple):
    number: int
    batch: Batch
    results: Mapping[str, float]
    began: float  # by `time.perf_counter`


class Trainer:
    """Takes steps until a limit or a signal ends the run."""

    def __init__(self, job: Job, step: Step, experiment: Experiment, cluster: Cluster, began: float) -> None:
        """`began`, by `time.monotonic`, is what --max_minutes counts from."""
        self.job, self.step, self.experiment, self.cluster = job, step, experiment, cluster
        self.config, self.progress, self.model = job.config, job.progress, step.model
        self.schedule = schedule.Schedule(job.config, job.config.coverage, job.training.batches_per_epoch)
        self.deadline = began + 60 * job.config.max_minutes if job.config.max_minutes else None
        self.guard = Guard(step, job.progress.step, job.config.debug)
        self.checkpoints = CheckpointManager(job, experiment, step)
        self.monitor = Monitor(experiment, job.progress.step, self.deadline)
        self.validated: dict[str, float] = {}  # the last validation's part of the result
        # Reading a figure from a GPU waits for all its work. Workers wait for each other at every step.
        self._most_unread = _AHEAD if has_gpu() and cluster.size == 1 and not job.config.debug else 1
        self._unread: list[_Taken] = []
        if job.validation:
            self.validator = Validator(self.model, job.validation, job.config, step.replicas)
        generates = MODELS[job.config.model].generates
        self.sampler = Sampler(self.model, job.validation or job.training, job.vocab) if generates else None

    @property
    def coverage(self) -> bool:
        return self.progress.coverage_since is not None

    def run(self) -> dict[str, Any]:
        batches = prefetched(self.job.training, self.progress.position)
        with closing(self.monitor), closing(batches), _deferred_interrupts() as signals:
            try:
                # The first weights may stay the best. As at the end, this check costs no patience.
                if self.job.validation and self.cluster.any(self.job.fine_tunes):
                    self._validate()
                while not (ending := self._ending(signals)):
                    self._advance(next(batches))
                self._finish(signals)
            except NotFinite as problem:
                raise self._refusal(problem) from None
        return self._result(ending) if self.cluster.is_chief else {}

    def _ending(self, signals: list[str]) -> str:
        out_of_time = self.deadline and time.monotonic() >= self.deadline
        ours = signals[0] if signals else f"--max_minutes={self.config.max_minutes:g}" if out_of_time else ""
        return self.schedule.ending(self.progress) or self.cluster.first(ours)

    def _advance(self, batch: Batch) -> None:
        if self.schedule.coverage_is_due(self.progress):
            self._read_results()
            self._start_coverage()
        self._train_on(batch)
        validating = self._validation_is_due()
        saving = validating or self.checkpoints.is_due(self.progress)
        may_stop = self.coverage and self.config.stop_coverage_loss
        if saving or may_stop or len(self._unread) >= self._most_unread:
            self._read_results()
        if validating:
            self.progress = self._validate()
        # Weights that have just failed may be the cause, and must not push the good ones out.
        if saving and not self.guard.skipped_in_a_row:
            self._save()

    def _finish(self, signals: list[str]) -> None:
        self._read_results()
        self.guard.require_sound_weights(self.coverage)
        with self.cluster.together():
            self._save()
        interrupted = self.cluster.first("".join(signals))
        trained = self.progress.step > self.job.progress.step
        # The last weights may be the best, but a check that is off the schedule must not cost patience.
        if self.job.validation and trained and not (interrupted or self._validation_is_due()):
            self._validate()
        is_trial = self.progress.step < self.job.progress.step + _TRIAL_STEPS
        if self.sampler and self.cluster.is_chief and not (self.job.validation or interrupted or is_trial):
            self.sampler()  # for its warning

    def _train_on(self, batch: Batch) -> None:
        began = time.perf_counter()
        results = self.step(batch, self.progress.step, self.coverage)
        self.progress = schedule.after_step(self.progress)
        self._unread.append(_Taken(self.progress.step, batch, results, began))

    def _read_results(self) -> None:
        """Waits for the steps that are under way, and notes how each went."""
        if not self._unread:
            return
        taken, self._unread = [one._replace(results=dict(one.results)) for one in self._unread], []
        seconds = (time.perf_counter() - taken[0].began) / len(taken)
        for number, batch, results, _ in taken:
            skipped = not are_finite(results)
            self.progress = schedule.with_results(self.progress, results.get("coverage_loss", 0.0), skipped)
            if skipped:
                self.guard.skipped(number, batch, self.coverage)
                continue
            self.guard.passed(number, batch)
            if self.cluster.is_chief:
                last_step = self.schedule.last_step(self.progress)
                shown = {**results, "learning_rate": self.step.optimizer.rate(number - 1)}
                self.monitor.stepped(number, last_step, shown, float(batch.examples), seconds)

    def _validation_is_due(self) -> bool:
        on_schedule = schedule.is_multiple(self.progress.step, self.config.val_every_steps)
        return on_schedule and self.job.validation is not None

    def _validate(self) -> Progress:
        """Validates, and returns the progress with this validation counted."""
        figures, validation = self.validator(self.coverage)
        if not math.isfinite(validation.loss):
            raise NotFinite("the validation loss is not finite")
        progress = schedule.after_validation(self.progress, validation)
        self.validated = {"val_loss": figures[schedule.judged_loss(self.config)]}
        self.validated |= {
            f"val_{name}": figures[name] for name in ("coverage_loss", "reward") if name in figures
        }
        with self.cluster.together():
            if self.cluster.is_chief:
                is_best = bool(self.checkpoints.offer_best(progress, validation))
                log.info("Step %d: validation %s", progress.step, described(figures, self.config, is_best))
                texts, scores = self.sampler() if self.sampler else ({}, {})
                self.monitor.validated(progress.step, figures | scores, texts)
        return progress

    def _start_coverage(self) -> None:
        if self.job.validation and self.config.two_phases and not self._validation_is_due():
            self._validate()  # or the steps since the last validation would be lost, however good
        with self.cluster.together():
            if self.cluster.is_chief:
                self.checkpoints.end_first_phase(self.progress)
        self.model.assign(self.cluster.from_chief(self.model.values()))
        self.step.optimizer.assign({})
        self.progress = schedule.with_coverage(self.progress)
        log.info("Coverage is on from step %d", self.progress.step)
        self._save("_cov_init")

    def _save(self, suffix: str = "") -> None:
        if self.cluster.is_chief:
            self.checkpoints.save(self.progress, suffix)

    def _refusal(self, problem: NotFinite) -> UserError:
        is_chief, last_update = self.cluster.is_chief, self.guard.last_update
        good = self.checkpoints.last_good(last_update) if is_chief else "named by the chief"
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
        kept = self.experiment.best.peek() if best and self.job.fine_tunes else None
        if kept and kept.progress.step == self.job.progress.step < self.progress.step:
            log.warning(
                "no step beat the starting weights, which stay the best: try a lower --lr, or more data"
            )
        result = {
            "step": self.progress.step,
            "parameters": self.model.count_params(),
            "checkpoint": str(self.checkpoints.path),
            "stopped_by": ending,
            **self.monitor.figures(),
            "skipped_steps": self.progress.skipped,
            **self.validated,
            "best_checkpoint": best and str(best),
        }
        return {name: value for name, value in result.items() if value is not None}


class CheckpointManager:
    """Saves a run's latest and best checkpoints. Only the chief calls it."""

    def __init__(self, job: Job, experiment: Experiment, step: Step) -> None:
        self.job, self.experiment, self.step = job, experiment, step
        self.path = job.resumed_from  # the latest checkpoint
        self._progress = job.progress if job.resumed_from else None  # as that has it
        self._saved_at = time.monotonic()

    def is_due(self, progress: Progress) -> bool:
        config = self.job.config
        by_time = 0 < 60 * config.save_every_minutes <= time.monotonic() - self._saved_at
        return by_time or schedule.is_multiple(progress.step, config.save_every_steps)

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
            basis = schedule.basis_of(job.validation, coverage=False)
            if best := self.experiment.best_like(checkpoint, basis):
                self.step.model.assign(best.weights)
                checkpoint = replace(self._checkpoint(best.progress), validation=best.validation)
            log.info("Coverage starts from %s", best.path if best else "the latest weights")
        native.write(checkpoint, self.experiment.folder / BEFORE_COVERAGE)

    def last_good(self, last_update: int) -> Path | None:
        """Returns the checkpoint to resume after a failure. One saved since `last_update` is set aside."""
        latest = self.experiment.latest
        if self.path and self._progress and self._progress.step >= last_update > self.job.progress.step:
            kept = latest.set_aside(self.path, "diverged")
            log.warning("Set aside %s: it holds the weights that failed", kept)
            return latest.newest()
        return self.path

    def _checkpoint(self, progress: Progress) -> Checkpoint:
        weights = self.step.model.values()
        _require_finite(weights)
        return Checkpoint(self.job.config, self.job.vocab, weights, progress=progress)


def _require_finite(arrays: dict[str, np.ndarray]) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise NotFinite(f"{name} is not finite")


@contextmanager
def _deferred_interrupts() -> Iterator[list[str]]:
    """Yields a list in which SIGINT or SIGTERM is noted, so the step can end. A second one acts at once."""
    received: list[str] = []

    def note(number: int, frame: object) -> None:
        received.append(signal.Signals(number).name)
        handlers.close()

    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():  # no other may handle signals
            for number in (signal.SIGINT, signal.SIGTERM):
                handlers.callback(signal.signal, number, signal.getsignal(number) or signal.SIG_DFL)
                signal.signal(number, note)
        yield received


def prefetched(dataset: Dataset, first: int) -> Generator[Batch, None, None]:
    """Yields batch `first` and all after it, made ahead by tf.data. Closing this ends its thread."""
    types = [array.dtype for array in dataset.batch(first)]
    # TensorFlow never lets go of a Python function, so this one must not keep the data set alive.
    source = weakref.proxy(dataset)

    @tf.autograph.experimental.do_not_convert
    def batch(n: tf.Tensor) -> Batch:
        return Batch(*tf.numpy_function(lambda n: list(source.batch(int(n))), [n], types))

    yield from tf.data.Dataset.counter(first).map(batch).prefetch(2)
