"""--mode=train: train or resume, or change a checkpoint as the 2017 code did."""

from collections.abc import Iterator

from pgbidir.cli.command import Command
from pgbidir.cli.result import Result
from pgbidir.cli.sources import Typed, experiment_of
from pgbidir.training import entry, surgery


def run(command: Command, typed: Typed) -> Iterator[Result]:
    if command.convert_to_coverage_model:
        yield Result(surgery.convert_to_coverage_model(typed, experiment_of(command, typed)))
    elif command.restore_best_model:
        yield Result(surgery.restore_best_model(typed, experiment_of(command, typed)))
    elif result := entry.train(typed):  # of several workers, only the chief has one
        yield Result(result)
