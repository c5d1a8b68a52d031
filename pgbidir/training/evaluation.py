"""--mode=eval: checkpoints' losses on a data set."""

import logging
import math
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.config import Flags
from pgbidir.data.corpus import load_corpus
from pgbidir.data.dataset import Dataset
from pgbidir.errors import UserError
from pgbidir.runtime import import_tensorflow

log = logging.getLogger(__name__)


def evaluate(
    checkpoints: Iterable[Checkpoint], flags: Flags, limit: int, followed: Experiment | None
) -> Iterator[dict[str, Any]]:
    """A result for each checkpoint. A `followed` experiment gets the figures and its best in `eval/`."""
    network = None
    with tempfile.TemporaryDirectory(prefix="pgbidir-") as cache:
        for checkpoint in checkpoints:
            config = config_for_use(checkpoint, flags)
            if network is None or network.config != config:
                corpus = load_corpus(config.data_path, config.target_path, config, Path(cache), limit)
                import_tensorflow()
                from pgbidir.checkpoint.restore import restore_model
                from pgbidir.training.monitor import Board
                from pgbidir.training.validation import Validator

                network = restore_model(checkpoint, config)
                validator = Validator(network, Dataset(corpus, checkpoint.vocab, config), config)
            network.assign(checkpoint.weights)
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
                with closing(Board(followed.best.folder)) as board:
                    board.scalars(figures, step)
            yield figures | {"examples": len(corpus), "step": step, "checkpoint": str(checkpoint.path)}


def _chooses_the_best(experiment: Experiment, checkpoint: Checkpoint, data: str) -> bool:
    """Not where the trainer validates, nor on other data than before: that may well be the test set."""
    if checkpoint.config.val_path or checkpoint.config.val_fraction:
        return False
    held = experiment.best.peek()
    if held and held.validation and held.validation.data not in ("", data):
        log.warning("%s was chosen on %s, so it stays the best", held.path, held.validation.data)
        return False
    return True
