"""--mode=export: a SavedModel for TensorFlow Serving."""

from collections.abc import Iterator

from pgbidir.checkpoint.settings import config_for_use
from pgbidir.cli.command import Command
from pgbidir.cli.result import Result
from pgbidir.cli.sources import Typed, checkpoint_or_default
from pgbidir.inference.export.saving import export
from pgbidir.search import search_name


def run(command: Command, typed: Typed) -> Iterator[Result]:
    base, checkpoint = command.path("output"), checkpoint_or_default(command, typed)
    config = config_for_use(checkpoint, typed)
    folder = export(checkpoint, config, base)
    search = search_name(config, config.bidirectional)
    yield Result({"export": str(folder), "version": int(folder.name), "search": search})
