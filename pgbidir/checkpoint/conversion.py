"""Converting a checkpoint between TF1's format and ours, and making it small."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from pgbidir.checkpoint import native, tf1
from pgbidir.checkpoint.contents import Checkpoint, Progress
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.checkpoint.tf1 import ACCUMULATOR
from pgbidir.config import Config
from pgbidir.errors import UserError
from pgbidir.files import remove_partials, sole_writer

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


def convert(
    checkpoint: Checkpoint, output: Path, to: str, overwrite: bool, guard: Callable[[list[Path]], None]
) -> Path:
    """Writes `output` as an experiment folder, or as one checkpoint if its name ends in .pgb.

    `guard` is shown the files that would be replaced, and may refuse.
    """
    if to == "auto":
        to = "pgbidir" if tf1.prefix_of(checkpoint.path) or output.suffix == native.SUFFIX else "tf1"
    if to == "pgbidir" and output.suffix == native.SUFFIX:
        guard([output])
        with sole_writer(output, is_file=True):
            native.write(checkpoint, output)
        return output
    experiment = Experiment(output)
    with sole_writer(output):
        if experiment.is_training():
            raise UserError(f"{output}: another process is training here: choose another --output")
        guard(tf1.files_to_write(checkpoint, output) if to == "tf1" else [])
        if experiment.latest.newest() and not overwrite:
            raise UserError(
                f"{output}: holds a checkpoint already: choose another --output, or add --overwrite"
            )
        remove_partials(experiment.latest.folder)
        if to == "pgbidir":
            return experiment.latest.save(checkpoint)
        prefix = tf1.write(checkpoint, output)
    needed = ("vocab_size", "emb_dim", "hidden_dim", "pointer_gen", "coverage", *tf1.LENGTHS)
    flags = " ".join(f"--{name}={getattr(checkpoint.config, name)}" for name in needed)
    log.info("Give the 2017 code --vocab_path=%s %s", output / "vocab", flags)
    if not any(name.startswith(ACCUMULATOR) for name in checkpoint.optimizer):
        log.info("It has no Adagrad accumulators, so the 2017 code gets fresh ones")
    if not checkpoint.config.attend_first:
        log.info("The 2017 code attends once before its first word, so its summaries can differ from ours")
    return prefix
