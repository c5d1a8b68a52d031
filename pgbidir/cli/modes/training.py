"""The modes that compute a loss: train and eval."""

import logging
import math
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.checkpoint.folder import CheckpointFolder
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import checkpoints_of, data_config, experiment_of
from pgbidir.config import Flags
from pgbidir.data.corpus import load_corpus
from pgbidir.data.dataset import Dataset
from pgbidir.errors import UserError
from pgbidir.runtime import import_tensorflow
from pgbidir.training import entry
from pgbidir.training.preparation import resumed_config
from pgbidir.training.schedule import with_coverage

log = logging.getLogger(__name__)


def run_train(command: Command, flags: Flags) -> Iterator[Result]:
    """Trains or resumes, or else changes a checkpoint as the 2017 code's two flags for that did."""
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
    patient = replace(checkpoint.progress, misses=0)
    return _save(replace(checkpoint, progress=patient), experiment, "_restored")


def _newest(folder: CheckpointFolder, flags: Flags) -> Checkpoint:
    checkpoint = folder.load(flags["vocab_path"])
    if not checkpoint:
        raise UserError(f"{folder.folder}: holds no checkpoint: check --log_root and --exp_name")
    return checkpoint


def _save(checkpoint: Checkpoint, experiment: Experiment, suffix: str) -> dict[str, Any]:
    """Saves it as the latest, with a fresh optimizer, and clears no other checkpoint away."""
    with experiment.locked():
        path = experiment.latest.save(replace(checkpoint, optimizer={}, validation=None), suffix=suffix)
    parameters = sum(weight.size for weight in checkpoint.weights.values())
    return {"step": checkpoint.progress.step, "parameters": parameters, "checkpoint": str(path)}


def run_eval(command: Command, flags: Flags) -> Iterator[Result]:
    """Yields each checkpoint's losses. A run that is followed gets them, and its best, in `eval/`."""
    data_config(command, flags)
    (checkpoints, followed), limit = checkpoints_of(command, flags), command.max_examples
    model = None
    with tempfile.TemporaryDirectory(prefix="pgbidir-") as cache:
        for checkpoint in checkpoints:
            config = config_for_use(checkpoint, flags)
            if model is None or model.config != config:
                corpus = load_corpus(config.data_path, config.target_path, config, Path(cache), limit)
                import_tensorflow()
                from pgbidir.checkpoint.restore import restore_model
                from pgbidir.training.monitor import EventWriter
                from pgbidir.training.validation import Validator

                model = restore_model(checkpoint, config)
                validator = Validator(model, Dataset(corpus, checkpoint.vocab, config), config)
            model.assign(checkpoint.weights)
            step = checkpoint.progress.step
            figures, validation = validator(
                checkpoint.progress.coverage_since is not None
                or (config.origin("coverage") == "typed" and config.coverage)
            )
            if not math.isfinite(validation.loss):
                raise UserError(
                    f"{checkpoint.path}: its loss is not finite: go back with --restore_best_model"
                )
            if followed and not limit and _chooses_the_best(followed, checkpoint, config.data_path):
                validation = replace(validation, data=config.data_path)
                followed.offer_best(replace(checkpoint, validation=validation))
                with closing(EventWriter(followed.best.folder)) as board:
                    board.scalars(figures, step)
            source = {"examples": len(corpus), "step": step, "checkpoint": str(checkpoint.path)}
            yield Result(figures | source)


def _chooses_the_best(experiment: Experiment, checkpoint: Checkpoint, data: str) -> bool:
    """Says no if the trainer validates, or if the data is other than before: it may be the test set."""
    if checkpoint.config.val_path or checkpoint.config.val_fraction:
        return False
    held = experiment.best.peek()
    if held and held.validation and held.validation.data not in ("", data):
        log.warning("%s was chosen on %s, so it stays the best", held.path, held.validation.data)
        return False
    return True
