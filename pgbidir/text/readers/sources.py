"""Opens a file or stdin as a gunzipped stream of bytes, whose start can be looked at beforehand."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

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
    def stem(self) -> str:
        return stem_of(self.path)

    @property
    def suffix(self) -> str:
        return _without_gz(self.path).suffix.lower() if self.path else ""


def stem_of(path: Path | None) -> str:
    return _without_gz(path).stem if path else ""


def _without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


@contextmanager
def open_source(path: Path | None) -> Iterator[Source]:
    name = str(path) if path else "stdin"
    with ExitStack() as stack:
        file = stack.enter_context(_open(path)) if path else cast(io.BufferedIOBase, sys.stdin.buffer)
        raw = _Rewound(file, name, live=path is None)
        # A .bin's first length can spell gzip's signature, but only a .bin has 0x0A as its ninth byte.
        gzipped = raw.head.startswith(b"\x1f\x8b\x08") and raw.head[8:9] != b"\n"
        if gzipped:
            unzipped = stack.enter_context(gzip.GzipFile(fileobj=io.BufferedReader(raw)))
            raw = _Rewound(unzipped, name, live=False)
        yield Source(name, path, raw.head, io.BufferedReader(raw, HEAD_SIZE), gzipped)


def _open(path: Path) -> io.BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise UserError(f"{path}: cannot be opened ({error.strerror}): check the path") from None


class _Rewound(io.RawIOBase):
    """Reads a stream's head, then serves the stream from its start. Pipes cannot seek back."""

    def __init__(self, stream: io.BufferedIOBase, name: str, *, live: bool) -> None:
        self._stream, self._name, self._ended = stream, name, False
        self.head = b""
        while not self._ended and len(self.head) < HEAD_SIZE:
            self.head += self._read(HEAD_SIZE - len(self.head))
            if live and len(self.head) >= 16 and self.head.endswith(b"\n"):
                break  # the writer may be waiting for our answer to this line
        self._unserved = self.head

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._unserved = self._unserved[: len(buffer)], self._unserved[len(buffer) :]
        data = data or self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _read(self, size: int) -> bytes:
        try:
            # A terminal would wait for a second Ctrl-D if it were read again after the first.
            data = b"" if self._ended else self._stream.read1(size)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UserError(
                f"{self._name}: the gzip data is cut off or damaged ({error}): copy the file again"
            ) from None
        except OSError as error:
            raise UserError(f"{self._name}: cannot be read ({error.strerror}): check the disk") from None
        self._ended = not data
        return data
