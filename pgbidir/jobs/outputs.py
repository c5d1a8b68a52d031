"""The one guard of every mode's outputs: none may replace what the command reads, or anything unasked."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pgbidir import bundled
from pgbidir.checkpoint.experiment import files_of_checkpoint
from pgbidir.documents import find_inputs
from pgbidir.errors import UserError
from pgbidir.evaluation.decode_folder import article_files
from pgbidir.jobs.comparing import parse_systems
from pgbidir.pretrained import PREFIX

# The flags that name something to read, by how they name it.
_PATTERNS = ("data_path", "target_path", "val_path", "val_target_path")
_CHECKPOINTS = ("checkpoint", "init_from", "selector")
_PATHS = ("vocab_path", "word_vectors", "url_lists", "rouge_dir", "tagger")


def guard(outputs: Iterable[Path], flags: Mapping[str, Any], flag: str = "output") -> None:
    """Refuses, before any work, a command that would destroy a file.

    Args:
        outputs: The files that the command would replace or delete. They need not exist.
        flags: The command's flags by name: those that name its inputs, and `overwrite`.
        flag: The flag that chose the outputs, for the message.
    """
    existing = {identity: path for path in outputs if (identity := _identity(path))}
    for path in existing.values():
        if not path.is_file():
            kind = "a folder" if path.is_dir() else "a device or a pipe"
            raise UserError(f"{path}: is {kind}, where a file is to be written: choose another --{flag}")
    for source in _inputs(flags) if existing else ():
        if clash := existing.get(_identity(source)):
            raise UserError(f"{clash}: is also read as input: choose another --{flag}")
    if existing and not flags["overwrite"]:
        first = next(iter(existing.values()))
        raise UserError(f"{first}: exists already: choose another --{flag}, or add --overwrite")


def _identity(path: Path | None) -> tuple[int, ...]:
    """Returns what all names and links of one file share, or () if there is no such file. None is stdin."""
    try:
        status = path.stat() if path else os.fstat(0)
    except (OSError, ValueError):
        return ()
    return status.st_dev, status.st_ino


def _inputs(flags: Mapping[str, Any]) -> Iterator[Path | None]:
    """Yields every file that these flags may have a command read."""

    def given(names: Iterable[str]) -> list[str]:
        return [flags[name] for name in names if flags.get(name)]

    for pattern in (*flags.get("files", ()), *given(_PATTERNS)):
        with suppress(UserError):  # whoever reads it will say what is wrong
            yield from find_inputs(pattern)
    for name in (*flags.get("flag_files", ()), *given(_PATHS)):
        path = Path(name).expanduser()
        yield from (path, *path.glob("**/*"))
    for name in map(str.strip, flags.get("plugins", "").split(",")):
        yield Path(getattr(sys.modules.get(name), "__file__", None) or name).expanduser()
    yield from bundled.MODELS.values()
    for name in given(_CHECKPOINTS):
        yield from files_of_checkpoint(Path(name).expanduser())
        yield from Path(name.removeprefix(PREFIX)).expanduser().glob("*") if name.startswith(PREFIX) else ()
    for name, own_flags in parse_systems(flags.get("systems", "")).values():
        yield from _inputs({"checkpoint": name, "data_path": name} | own_flags)
        yield from article_files(Path(name).expanduser())
