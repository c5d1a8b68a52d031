"""The 2017 code's two commands that change a checkpoint and exit."""

from dataclasses import replace
from typing import Any

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.checkpoint.shelf import Shelf
from pgbidir.config import Flags
from pgbidir.errors import UserError
from pgbidir.training.preparation import resumed_config
from pgbidir.training.schedule import with_coverage


def convert_to_coverage_model(flags: Flags, experiment: Experiment) -> dict[str, Any]:
    if flags.typed.get("coverage") is False:
        raise UserError("--convert_to_coverage_model contradicts --nocoverage: drop one of them")
    checkpoint = _newest(experiment.latest, flags)
    if checkpoint.progress.coverage_since is not None:
        raise UserError(
            f"{checkpoint.path}: has coverage already: train on without --convert_to_coverage_model"
        )
    config = resumed_config(flags.replace(coverage=True), checkpoint)
    zeros = {
        name.removesuffix("v") + "w_c": np.zeros_like(v)
        for name, v in checkpoint.weights.items()
        if name.endswith("attention/v")
    }
    progress = with_coverage(checkpoint.progress)
    converted = replace(checkpoint, config=config, weights=checkpoint.weights | zeros, progress=progress)
    return _save(converted, experiment, "_cov_init")


def restore_best_model(flags: Flags, experiment: Experiment) -> dict[str, Any]:
    checkpoint = _newest(experiment.best, flags)
    # Coverage stays as the best model has it; the next training command adds it if that is wanted.
    resumed_config(flags, checkpoint)
    return _save(
        replace(checkpoint, progress=replace(checkpoint.progress, misses=0)), experiment, "_restored"
    )


def _newest(shelf: Shelf, flags: Flags) -> Checkpoint:
    checkpoint = shelf.load(flags["vocab_path"])
    if not checkpoint:
        raise UserError(f"{shelf.folder}: holds no checkpoint: check --log_root and --exp_name")
    return checkpoint


def _save(checkpoint: Checkpoint, experiment: Experiment, suffix: str) -> dict[str, Any]:
    """With fresh accumulators, and without clearing any other checkpoint away."""
    with experiment.locked():
        keep = len(experiment.latest.paths()) + 1
        path = experiment.latest.save(replace(checkpoint, optimizer={}, validation=None), keep, suffix)
    parameters = sum(weight.size for weight in checkpoint.weights.values())
    return {"step": checkpoint.progress.step, "parameters": parameters, "checkpoint": str(path)}
