"""--mode=eval: the loss on a data set."""

from collections.abc import Iterator

from pgbidir.cli.command import Command
from pgbidir.cli.result import Result
from pgbidir.cli.sources import Typed, checkpoints_of, data_config
from pgbidir.training import evaluation


def run(command: Command, typed: Typed) -> Iterator[Result]:
    data_config(command, typed)
    checkpoints, followed = checkpoints_of(command, typed)
    yield from map(Result, evaluation.evaluate(checkpoints, typed, command.max_examples, followed))
