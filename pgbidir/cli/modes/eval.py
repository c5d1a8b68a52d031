"""--mode=eval: the loss on a data set."""

from collections.abc import Iterator

from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import checkpoints_of, data_config
from pgbidir.config import Flags
from pgbidir.training import evaluation


def run(command: Command, flags: Flags) -> Iterator[Result]:
    data_config(command, flags)
    checkpoints, followed = checkpoints_of(command, flags)
    yield from map(Result, evaluation.evaluate(checkpoints, flags, command.max_examples, followed))
