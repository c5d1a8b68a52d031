"""Opens a file or stdin as gunzipped bytes, whose start can be looked at, and words what fails in reading."""

import gzip
import io
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

from pgbidir.documents.records import BadRecord
from pgbidir.errors import UserError

HEAD_SIZE = 1 << 16


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    path: Path | None  # None is stdin
    head: bytes  # the first bytes, which `stream` still holds
    stream: io.BufferedReader
    gzipped: bool

    @property
    def suffix(self) -> str:
        return without_gz(self.path).suffix.lower()

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Gives the file, for a format whose index is at its end. A pipe or gzip is copied to disk."""
        path = self.path if self.path and self.path.is_file() and not self.gzipped else None
        with path.open("rb") if path else tempfile.TemporaryFile() as file:
            if not path:
                shutil.copyfileobj(self.stream, file)
            yield file


def without_gz(path: Path | None) -> Path:
    return path.with_suffix("") if path and path.suffix.lower() == ".gz" else path or Path()


@contextmanager
def open_source(path: Path | None) -> Iterator[Source]:
    name = str(path) if path else "stdin"
    with ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
        except OSError as error:
            raise UserError(f"{name}: cannot be opened ({error.strerror}): check the path") from None
        head, stream = _look_ahead(_blocks(file, name), live=path is None)
        # A .bin's first length can spell gzip's signature, but only a .bin has 0x0A as its ninth byte.
        gzipped = head.startswith(b"\x1f\x8b\x08") and head[8:9] != b"\n"
        if gzipped:
            head, stream = _look_ahead(_blocks(gzip.GzipFile(fileobj=stream), name), live=False)
        yield Source(name, path, head, stream, gzipped)


def unpacked_size(file: IO[bytes]) -> int:
    """Gives the bytes that an Office file unpacks to, without its pictures."""
    with zipfile.ZipFile(file) as archive:
        return sum(part.file_size for part in archive.infolist() if "/media/" not in part.filename)


@contextmanager
def library_errors(name: str, package: str, damage: str, cure: str) -> Iterator[None]:
    """Words the failures of a format's optional library, which `package` installs."""
    try:
        yield
    except UserError:
        raise
    except ImportError:
        raise UserError(f"{name}: its format needs: pip install {package}") from None
    except Exception as error:  # these libraries raise all kinds on a damaged file
        raise BadRecord(name, f"{damage} ({repr(error)[:100]}): {cure}") from None


def _blocks(file: Any, name: str) -> Iterator[bytes]:
    try:
        yield from iter(lambda: file.read1(HEAD_SIZE), b"")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UserError(f"{name}: the gzip data is cut off or damaged ({error}): copy it again") from None
    except OSError as error:
        raise UserError(f"{name}: cannot be read ({error.strerror}): check the disk") from None


def _look_ahead(blocks: Iterator[bytes], *, live: bool) -> tuple[bytes, io.BufferedReader]:
    """Gives the first bytes, and a stream that starts with them again, since a pipe cannot seek back."""
    head = b""
    for block in blocks:
        head += block
        # Whoever writes to stdin may be waiting for our answer to this line.
        if len(head) >= HEAD_SIZE or (live and len(head) >= 16 and head.endswith(b"\n")):
            break
    return head[:HEAD_SIZE], io.BufferedReader(BlockStream(chain([head], blocks)), HEAD_SIZE)


class BlockStream(io.RawIOBase):
    """Serves blocks of bytes as a file."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks, self._unread = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._unread or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(block))
        buffer[:size], self._unread = block[:size], block[size:]
        return size
