"""Writing files: on this machine, one writer at a time, and so that a crash leaves all of one or none."""

import os
import re
import shutil
import time
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from pgbidir.errors import UserError
from pgbidir.runtime import import_tensorflow

# One slash will do, since a Path drops the second. A scheme of one letter is a Windows drive.
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:[/\\]")
_PARTIAL = re.compile(r"\.(.+)\.\d+\.partial")  # the name to be, and the writer's process id
_STAGE = "staged"
_SECONDS_FOR_READERS = 10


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
def sole_writer(
    target: Path, is_file: bool = False, wait: bool = False, names: Iterable[str] = ()
) -> Iterator[None]:
    """Makes this the one command that writes a folder or a file, and clears what a killed one left.

    Another command is refused meanwhile, unless it will `wait`. The folder is made if need be, and `names`
    are the files that are written straight into it, without `staging`.
    """
    real = _behind_links(target)
    path = real.parent / f".{real.name}.lock" if is_file else target / ".pgbidir.lock"
    is_new = not os.path.lexists(path.parent)
    refusal = f"{target}: another command is writing here: let it finish, or write elsewhere"
    with locked(path, refusal, -1 if wait else 0):
        try:
            remove_partials(path.parent, [real.name] if is_file else [_STAGE, *names])
            yield
        finally:
            with suppress(OSError):  # Windows deletes it only on release
                path.unlink()  # while it is held, or it might be the next writer's by then
                if is_new:
                    path.parent.rmdir()  # which fails if it holds results


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Yields a hidden folder within `folder`, for results that must appear together. For a `sole_writer`."""
    stage = _partial(folder / _STAGE)
    make_folder(stage)
    try:
        yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def replacing(path: Path, durable: bool = False) -> Iterator[IO[bytes]]:
    """Yields a file that takes `path`'s place once it is whole. A `durable` one outlasts a power cut.

    As with a plain `open`, an old file's permissions stay, and a symbolic link is written through.
    """
    real = _behind_links(path)
    partial = _partial(real)
    with writing_to(path):
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                _take_permissions(partial, real)  # before it holds anything private
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            rename(partial, real)
            if durable:
                _sync_names(real.parent)
        finally:
            partial.unlink(missing_ok=True)


def move(staged: Path, path: Path) -> None:
    """Puts a finished file in `path`'s place, with the same care as `replacing`."""
    if path.is_symlink():  # which may lead to another disk
        with staged.open("rb") as source, replacing(path) as file:
            shutil.copyfileobj(source, file)
    else:
        _take_permissions(staged, path)
        rename(staged, path)


def rename(old: Path, new: Path) -> None:
    """Renames a file over another. Windows refuses while a reader has either open, so this waits for it."""
    deadline = time.monotonic() + _SECONDS_FOR_READERS
    while True:
        try:
            old.replace(new)
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def _behind_links(path: Path) -> Path:
    return Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114 (never raises)


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}.partial")


def _take_permissions(new: Path, old: Path) -> None:
    with suppress(OSError, AttributeError):  # there may be no old file, no right to do this, or no chown
        status = old.stat()
        os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
    with suppress(OSError):  # nor has every file system permissions
        shutil.copymode(old, new)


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


def remove_partials(folder: Path, names: Container[str] | None = None) -> None:
    """Clears what a killed writer left of the files with these `names`, or of any. For their one writer."""
    with writing_to(folder):
        for partial in folder.glob(".*.partial"):
            if (match := _PARTIAL.fullmatch(partial.name)) and (names is None or match[1] in names):
                (shutil.rmtree if partial.is_dir() else Path.unlink)(partial)
