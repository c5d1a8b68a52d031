"""--mode=export: a SavedModel for TensorFlow Serving."""

from collections.abc import Iterator

from pgbidir.checkpoint.settings import config_for_search
from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import checkpoint_or_default
from pgbidir.config import Flags
from pgbidir.export.saving import export


def run(command: Command, flags: Flags) -> Iterator[Result]:
    base, checkpoint = command.path("output"), checkpoint_or_default(command, flags)
    config = config_for_search(checkpoint, flags)
    folder = export(checkpoint, config, base)
    source = {"search": config.search, "checkpoint": str(checkpoint.path)}
    yield Result({"export": str(folder), "version": int(folder.name)} | source)
