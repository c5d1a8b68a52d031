"""Writing a file so that a reader, or a crash, sees all of it or none."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from pgbidir.errors import UserError


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Reports a full disk or a folder that cannot be written as the user's to mend."""
    try:
        yield
    except OSError as error:
        raise UserError(
            f"{path}: cannot be written ({error.strerror or error}): free space, or choose another folder"
        ) from error


def make_folder(folder: Path) -> None:
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[IO[bytes]]:
    """Yields a file that takes `path`'s place once it is whole. A `durable` one outlasts a power cut."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
            if durable:
                _sync_names(path.parent)
        finally:
            partial.unlink(missing_ok=True)


def _sync_names(folder: Path) -> None:
    """Flushes a folder, lest a power cut undo a rename and yet keep the deletion that relied on it."""
    with suppress(OSError):  # Windows and some network file systems cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_text(path: Path, text: str, durable: bool = False) -> None:
    """Writes UTF-8, with the same line ends on every platform."""
    with replacing(path, durable) as file:
        file.write(text.encode(errors="replace"))


def remove_partials(folder: Path) -> None:
    """Clears what a killed writer left. Only for a folder's one writer."""
    with writing_to(folder):
        for partial in folder.glob(".*.partial"):
            if re.fullmatch(r"\..+\.\d+\.partial", partial.name):
                partial.unlink(missing_ok=True)
