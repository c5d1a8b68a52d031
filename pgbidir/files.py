"""Writing files: on this machine, one writer at a time, and so that a crash leaves all of one or none."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from pgbidir.errors import UserError
from pgbidir.runtime import import_tensorflow

# One slash will do, since a Path drops the second. A scheme of one letter is a Windows drive.
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:[/\\]")


def local_path(name: str | os.PathLike[str]) -> Path:
    """Returns what a user typed as a path. It refuses a URL, which would name a folder such as `gs:`."""
    if _URL.match(text := os.fspath(name)):
        raise UserError(f"{text}: is a URL: give a plain path, on this machine or on a mounted disk")
    if not text:
        raise UserError("an empty path names nothing: give a file or a folder")
    return Path(text).expanduser()


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Reports a full disk or a folder that cannot be written as the user's to mend."""
    try:
        yield
    except OSError as error:
        raise UserError(
            f"{path}: cannot be written ({error.strerror or error}): free space, or choose another folder"
        ) from error


@contextmanager
def tensorflow_writing_to(path: Path) -> Iterator[None]:
    """Does as `writing_to` where TensorFlow writes, which raises errors of its own."""
    with writing_to(path):
        try:
            yield
        except import_tensorflow().errors.OpError as error:
            raise OSError(error.message.splitlines()[0].rpartition("; ")[2]) from error


def make_folder(folder: Path) -> None:
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def locked(path: Path, refusal: str = "", seconds: float = -1) -> Iterator[None]:
    """Holds the lock at `path`, which ends with the process. It waits `seconds` for another, or for good."""
    import filelock  # here, since summarize must start quickly

    make_folder(path.parent)
    with writing_to(path.parent):
        try:
            held = filelock.FileLock(path).acquire(timeout=seconds)
        except filelock.Timeout:
            raise UserError(refusal) from None
    with held:
        yield


@contextmanager
def sole_writer(target: Path, is_file: bool = False) -> Iterator[None]:
    """Refuses any other command that would write this folder, or file, meanwhile. It makes the folder."""
    path = target.parent / f".{target.name}.lock" if is_file else target / ".pgbidir.lock"
    is_new = not os.path.lexists(path.parent)
    with locked(path, f"{target}: another command is writing here: let it finish, or write elsewhere", 0):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows deletes it only on release
                path.unlink()  # while it is held, or it might be the next writer's by then
                if is_new:
                    path.parent.rmdir()  # which fails if it holds results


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
