"""When coverage comes on, when a loss is a new best, and when training ends.

All follow steps, not clocks, so that a run repeats.
"""

import math
from dataclasses import dataclass, replace

from pgbidir.checkpoint.contents import Progress, Validation
from pgbidir.config import DEFAULT_EPOCHS, Config, ScheduleConfig
from pgbidir.data.dataset import Dataset

_SMOOTHING = 0.02  # the newest step's share in the running mean of the coverage loss


@dataclass(frozen=True)
class Schedule:
    config: ScheduleConfig
    has_coverage: bool
    batches_per_epoch: int

    def limits(self, progress: Progress) -> dict[str, int]:
        """Returns the step at which each flag that is set ends training."""
        config, limits = self.config, {}
        unlimited = config.max_steps < 0 and not config.max_minutes
        if config.max_steps >= 0:
            limits[f"--max_steps={config.max_steps}"] = config.max_steps
        if epochs := config.max_epochs or (DEFAULT_EPOCHS if unlimited else 0):
            first_step = progress.step - progress.position  # of the first epoch
            limits[f"--max_epochs={epochs}"] = first_step + epochs * self.batches_per_epoch
        if (steps := config.coverage_steps) and progress.coverage_since is not None:
            limits[f"--coverage_steps={steps}"] = progress.coverage_since + steps
        return limits

    def last_step(self, progress: Progress) -> int | None:
        return min(self.limits(progress).values(), default=None)

    def awaits_coverage(self, progress: Progress) -> bool:
        return self.has_coverage and progress.coverage_since is None

    def coverage_is_due(self, progress: Progress) -> bool:
        if not self.awaits_coverage(progress):
            return False
        if not self.config.two_phases or self._out_of_patience(progress):
            return True
        if (last := self.last_step(progress)) is None:
            return False
        if 0 < self.config.coverage_steps <= last:
            return progress.step >= last - self.config.coverage_steps
        # Both papers' second phases take a tenth of the steps or less. --max_steps keeps none back unasked:
        # it is how a run is paused, and a run that is resumed must equal one that was not.
        return last != self.config.max_steps and progress.step >= last - math.ceil(last / 10)

    def ending(self, progress: Progress) -> str:
        """Returns the flag that ends training here, or nothing."""
        config = self.config
        for flag, step in self.limits(progress).items():
            if progress.step >= step:
                return flag
        if progress.coverage_loss is not None and progress.coverage_loss <= config.stop_coverage_loss > 0:
            return f"--stop_coverage_loss={config.stop_coverage_loss}"
        if self._out_of_patience(progress) and not self.awaits_coverage(progress):
            return f"--patience={config.patience}"
        return ""

    def _out_of_patience(self, progress: Progress) -> bool:
        return 0 < self.config.patience <= progress.misses


def is_multiple(step: int, interval: int) -> bool:
    return interval > 0 and step % interval == 0


def after_step(progress: Progress) -> Progress:
    return replace(progress, step=progress.step + 1, position=progress.position + 1)


def with_results(progress: Progress, coverage_loss: float, skipped: bool) -> Progress:
    mean = progress.coverage_loss
    if progress.coverage_since is not None and not skipped:
        mean = coverage_loss if mean is None else mean + _SMOOTHING * (coverage_loss - mean)
    return replace(progress, coverage_loss=mean, skipped=progress.skipped + skipped)


def after_validation(progress: Progress, validation: Validation) -> Progress:
    if progress.best_loss is None or validation.loss < progress.best_loss:
        return replace(progress, best_loss=validation.loss, best_basis=validation.basis, misses=0)
    return replace(progress, misses=progress.misses + 1)


def with_fresh_patience(progress: Progress) -> Progress:
    return replace(progress, best_loss=None, best_basis="", misses=0)


def with_coverage(progress: Progress) -> Progress:
    return replace(with_fresh_patience(progress), coverage_since=progress.step)


def judged_loss(config: Config) -> str:
    """Names the loss that picks the best checkpoint.

    A selector overfits while the generator beside it still learns, so their sum picks a late, worse selector.
    """
    trains_both = config.model == "bottom_up" and not config.freeze_generator
    is_open = config.val_metric == "auto" and not config.validates_by_reward
    return "selector_loss" if trains_both and is_open and config.faithful != "free" else "total"


def basis_of(dataset: Dataset, coverage: bool) -> str:
    """Describes all but the model that a loss on `dataset` depends on. Only losses with one basis compare."""
    config = dataset.config
    weighting = f"gamma {config.gamma:g}, coverage {f'{config.cov_loss_wt:g}' if coverage else 'off'}"
    weighting += f", greedy {config.reward}" if config.validates_by_reward else ""
    weighting += "" if judged_loss(config) == "total" else ", the selector alone"
    # Otherwise the corpus itself is cut to that length, and its fingerprint says so.
    cut = f", cut to {config.max_dec_steps}" if config.fit_lengths else ""
    return f"{len(dataset)} of {dataset.corpus.fingerprint}{cut}, {weighting}"
