"""--mode=eval: the loss on a data set."""

import logging
import math
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import checkpoints_of, data_config
from pgbidir.config import Flags
from pgbidir.data.corpus import load_corpus
from pgbidir.data.dataset import Dataset
from pgbidir.errors import UserError
from pgbidir.runtime import import_tensorflow

log = logging.getLogger(__name__)


def run(command: Command, flags: Flags) -> Iterator[Result]:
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
