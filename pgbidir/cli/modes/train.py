"""--mode=train: train or resume, or change a checkpoint as the 2017 code did."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.checkpoint.folder import CheckpointFolder
from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import experiment_of
from pgbidir.config import Flags
from pgbidir.errors import UserError
from pgbidir.training import entry
from pgbidir.training.preparation import resumed_config
from pgbidir.training.schedule import with_coverage


def run(command: Command, flags: Flags) -> Iterator[Result]:
    if command.convert_to_coverage_model:
        yield Result(_convert_to_coverage_model(flags, experiment_of(command, flags)))
    elif command.restore_best_model:
        yield Result(_restore_best_model(flags, experiment_of(command, flags)))
    elif result := entry.train(flags):  # of several workers, only the chief has one
        yield Result(result)


def _convert_to_coverage_model(flags: Flags, experiment: Experiment) -> dict[str, Any]:
    if flags.typed.get("coverage") is False:
        raise UserError("--convert_to_coverage_model contradicts --nocoverage: drop one of them")
    checkpoint = _newest(experiment.latest, flags)
    if checkpoint.progress.coverage_since is not None:
        raise UserError(
            f"{checkpoint.path}: has coverage already: train on without --convert_to_coverage_model"
        )
    config = resumed_config(flags.replace(coverage=True), checkpoint)
    if not config.coverage:
        raise UserError(f"{checkpoint.path}: --model={config.model} has no coverage: train on without it")
    from pgbidir.checkpoint.restore import restore_model  # it starts TensorFlow

    weights = restore_model(checkpoint, config).values()
    progress = with_coverage(checkpoint.progress)
    converted = replace(checkpoint, config=config, weights=weights, progress=progress)
    return _save(converted, experiment, "_cov_init")


def _restore_best_model(flags: Flags, experiment: Experiment) -> dict[str, Any]:
    checkpoint = _newest(experiment.best, flags)
    # Coverage stays as the best model has it; the next training command adds it if that is wanted.
    resumed_config(flags, checkpoint)
    return _save(
        replace(checkpoint, progress=replace(checkpoint.progress, misses=0)), experiment, "_restored"
    )


def _newest(folder: CheckpointFolder, flags: Flags) -> Checkpoint:
    checkpoint = folder.load(flags["vocab_path"])
    if not checkpoint:
        raise UserError(f"{folder.folder}: holds no checkpoint: check --log_root and --exp_name")
    return checkpoint


def _save(checkpoint: Checkpoint, experiment: Experiment, suffix: str) -> dict[str, Any]:
    """Saves it as the latest, with a fresh optimizer, and clears no other checkpoint away."""
    with experiment.locked():
        keep = len(experiment.latest.paths()) + 1
        path = experiment.latest.save(replace(checkpoint, optimizer={}, validation=None), keep, suffix)
    parameters = sum(weight.size for weight in checkpoint.weights.values())
    return {"step": checkpoint.progress.step, "parameters": parameters, "checkpoint": str(path)}
