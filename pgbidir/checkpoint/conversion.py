"""Converting a checkpoint between TF1's format and ours, and making it small."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from pgbidir.checkpoint import native, tf1
from pgbidir.checkpoint.contents import Checkpoint, Progress
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.checkpoint.tf1 import ACCUMULATOR
from pgbidir.config import Config
from pgbidir.errors import UserError
from pgbidir.files import sole_writer

log = logging.getLogger(__name__)


def compacted(checkpoint: Checkpoint) -> Checkpoint:
    """Returns a copy to give to others: in float16, without the optimizer's state or the data's paths."""
    for name, weight in checkpoint.weights.items():
        if not (np.abs(weight) <= np.finfo(np.float16).max).all():
            raise UserError(f"{checkpoint.path}: its weight {name} does not fit in float16: drop --compact")
    return replace(
        checkpoint,
        config=Config(**checkpoint.config.of_model()),
        weights={name: weight.astype(np.float16) for name, weight in checkpoint.weights.items()},
        optimizer={},
        progress=Progress(checkpoint.progress.step, coverage_since=checkpoint.progress.coverage_since),
        validation=None,
    )


def convert(checkpoint: Checkpoint, output: Path, to: str, overwrite: bool) -> Path:
    """Writes `output` as an experiment folder, or as one checkpoint if its name ends in .pgb."""
    if to == "auto":
        to = "pgbidir" if tf1.prefix_of(checkpoint.path) or output.suffix == native.SUFFIX else "tf1"
    taken = f"{output}: holds a checkpoint already: choose another --output, or add --overwrite"
    if to == "pgbidir" and output.suffix == native.SUFFIX:
        if output.exists() and not overwrite:
            raise UserError(taken)
        native.write(checkpoint, output)
        return output
    experiment = Experiment(output)
    with sole_writer(output):
        if experiment.is_training():
            raise UserError(f"{output}: another process is training here: choose another --output")
        if (experiment.latest.newest() or (to == "tf1" and (output / "vocab").exists())) and not overwrite:
            raise UserError(taken)
        if to == "pgbidir":
            return experiment.latest.save(checkpoint)
        prefix = tf1.write(checkpoint, output)
    needed = ("vocab_size", "emb_dim", "hidden_dim", "pointer_gen", "coverage")
    flags = " ".join(f"--{name}={getattr(checkpoint.config, name)}" for name in needed)
    log.info("Give the 2017 code --vocab_path=%s %s", output / "vocab", flags)
    if not any(name.startswith(ACCUMULATOR) for name in checkpoint.optimizer):
        log.info("It has no Adagrad accumulators, so the 2017 code gets fresh ones")
    if not checkpoint.config.attend_first:
        log.info("The 2017 code attends once before its first word, so its summaries can differ from ours")
    return prefix
