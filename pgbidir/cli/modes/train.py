"""--mode=train: train or resume, or change a checkpoint as the 2017 code did."""

from collections.abc import Iterator

from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import experiment_of
from pgbidir.config import Flags
from pgbidir.training import entry, surgery


def run(command: Command, flags: Flags) -> Iterator[Result]:
    if command.convert_to_coverage_model:
        yield Result(surgery.convert_to_coverage_model(flags, experiment_of(command, flags)))
    elif command.restore_best_model:
        yield Result(surgery.restore_best_model(flags, experiment_of(command, flags)))
    elif result := entry.train(flags):  # of several workers, only the chief has one
        yield Result(result)
