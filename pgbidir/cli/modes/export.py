"""--mode=export: a SavedModel for TensorFlow Serving."""

from collections.abc import Iterator

from pgbidir.checkpoint.settings import config_for_search
from pgbidir.cli.command import Command
from pgbidir.cli.result import Result
from pgbidir.cli.sources import Typed, checkpoint_or_default
from pgbidir.export.saving import export


def run(command: Command, typed: Typed) -> Iterator[Result]:
    base, checkpoint = command.path("output"), checkpoint_or_default(command, typed)
    config = config_for_search(checkpoint, typed)
    folder = export(checkpoint, config, base)
    source = {"search": config.search, "checkpoint": str(checkpoint.path)}
    yield Result({"export": str(folder), "version": int(folder.name)} | source)
