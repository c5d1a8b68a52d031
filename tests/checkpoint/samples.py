"""Checkpoints that take no training to make."""

import numpy as np

from pgbidir import Config
from pgbidir.checkpoint.contents import Checkpoint, Progress, Validation
from pgbidir.data.vocab import Vocab


def checkpoint(step=1, loss=None, basis="data", coverage_since=None, **settings):
    return Checkpoint(
        Config(vocab_size=6, **settings),
        Vocab(["café", "2\u00a01/2"]),
        {"a/kernel": np.arange(6, dtype=np.float32).reshape(2, 3) + step},
        {"adam/steps": np.float32(step)},
        Progress(step=step, position=step, coverage_since=coverage_since),
        None if loss is None else Validation(loss, basis),
    )
