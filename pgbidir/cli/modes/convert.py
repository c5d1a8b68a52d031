"""--mode=convert: between TF1's format and ours."""

from collections.abc import Iterator
from dataclasses import replace

from pgbidir.checkpoint import conversion
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import checkpoint_of
from pgbidir.config import Flags, SearchConfig
from pgbidir.errors import UserError


def run(command: Command, flags: Flags) -> Iterator[Result]:
    output, checkpoint = command.path("output"), checkpoint_of(command, flags, optimizer=True)
    config = checkpoint.config.replace(**config_for_use(checkpoint, flags).values(SearchConfig))
    checkpoint, to = replace(checkpoint, config=config), command.to
    if command.compact:
        if to == "tf1":
            raise UserError("--compact writes our format: drop it, or drop --to=tf1")
        checkpoint, to = conversion.compacted(checkpoint), "pgbidir"
    path = conversion.convert(checkpoint, output, to, command.overwrite)
    yield Result({"checkpoint": str(path), "step": checkpoint.progress.step})
