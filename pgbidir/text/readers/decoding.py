"""Turns a source's bytes into text and lines."""

import codecs
import io
import logging
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from pgbidir.errors import UserError
from pgbidir.text.readers.records import MAX_BLANK_LINES, MAX_RECORD, BadRecord, listed, too_large
from pgbidir.text.readers.sources import HEAD_SIZE, BlockStream, Source, open_source
from pgbidir.text.rewrites import ASCII_SPACE

SURROGATE = re.compile("[\ud800-\udfff]")

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
# Each further code page would take some Western text for its own: "¥300" is "•300" in MacRoman.
_DETECTED = (*_MARKED, "utf-8", "utf-16-le", "utf-16-be", "cp1252")
_SUGGESTED = ("cp1252", "cp1250", "cp1251", "mac_roman", "gbk", "shift_jis")

log = logging.getLogger(__name__)


def _mark_bytes(error: Any) -> tuple[str, int]:
    """Replaces undecodable bytes by lone surrogates. Python's `surrogateescape` fails on those of UTF-16."""
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("pgbidir.mark", _mark_bytes)


def read_lines(path: Path, encoding: str = "") -> Iterator[str]:
    """Yields the lines of a text file, gzipped or not, without their ends."""
    with open_source(path) as source:
        text = Text(source, encoding)
        yield from (text.checked(line, number) for number, line in text.lines())


class Text:
    """Decodes a source, once. A bad byte becomes a lone surrogate, so that only its record is refused."""

    def __init__(self, source: Source, encoding: str) -> None:
        self.source, self.name, self._asked = source, source.name, encoding
        self._settled = self._warned = False
        chunks = filter(None, self._chunks())
        try:
            self._use(encoding or "utf-8")
            self.head = next(chunks, "")
        except (LookupError, UnicodeError):
            cure = "give a text encoding that fits it, such as utf-8, cp1252 or utf-16-le"
            raise UserError(f"{self.name}: cannot be read with --encoding={encoding}: {cure}") from None
        self.chunks = chain([self.head], chunks)

    def _use(self, encoding: str) -> None:
        "".encode(encoding)  # refuses codecs such as hex
        self._encoding, self._decoder = encoding, codecs.getincrementaldecoder(encoding)("pgbidir.mark")
        others = [name for name in _SUGGESTED if codecs.lookup(name).name != codecs.lookup(encoding).name]
        self._cure = f"save it as UTF-8, or name its --encoding, such as {', '.join(others)}"

    def _chunks(self) -> Iterator[str]:
        """Decodes whole lines, so that a damaged one decides for no other, until the encoding is settled."""
        stream = self.source.stream
        while block := stream.read1(HEAD_SIZE):
            if self._settled or b"\0" in block:  # the lines of UTF-16 and UTF-32 end at no single byte
                yield self._decode(block)
            else:
                block += b"" if block.endswith(b"\n") else stream.readline(HEAD_SIZE)
                yield "".join(map(self._decode, [block] if block.isascii() else block.splitlines(True)))
        yield self._decoder.decode(b"", final=True)

    def _decode(self, piece: bytes) -> str:
        if not self._settled and (b"\0" in piece or not piece.isascii()):
            import chardet  # ASCII text does not wait for it

            found = chardet.detect(piece, include_encodings=_DETECTED, compat_names=False)["encoding"]
            if found in _MARKED or (found and not self._asked):
                self._use(found)
            # Nearly any bytes are valid Windows-1252, so a line of it proves nothing about the next.
            self._settled = bool(self._asked) or self._encoding != "cp1252"
        text = self._decoder.decode(piece)
        if not (self._settled or self._warned or text.isascii() or SURROGATE.search(text)):
            words = listed([word for word in text.split() if not word.isascii()][:3] or [text])
            log.warning(f"{self.name} is read as Windows-1252; if {words} is wrong, {self._cure}")
            self._warned = True
        return text

    def checked(self, text: str, line: int) -> str:
        """Gives back a text that starts on this line, or refuses it if it holds an undecodable byte."""
        if not text.isascii() and (mark := SURROGATE.search(text)):
            line += text.count("\n", 0, mark.start())
            problem = f"byte 0x{ord(mark[0]) & 0xFF:02X} is not valid in the file's encoding"
            raise BadRecord(f"{self.name}:{line}", f"{problem}: {self._cure}")
        return text

    def whole(self) -> str:
        content = io.StringIO()
        for chunk in self.chunks:
            content.write(chunk)
            if content.tell() > MAX_RECORD:
                raise too_large(self.name, "if each line is an article, add --line_per_article")
        return clean(self.checked(content.getvalue(), 1))

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yields numbered lines without their ends. A CR ends a line only in a file that has no LF."""
        only_cr = "\n" not in self.head and "\r" in self.head[:-1]
        for number, line in self.ended_lines("\r" if only_cr else "\n"):
            yield number, line.rstrip("\r\n")

    def ended_lines(self, newline: str) -> Iterator[tuple[int, str]]:
        """Yields numbered lines with their ends; `newline` is as for `open`."""
        stream = BlockStream(chunk.encode(errors="surrogatepass") for chunk in self.chunks)
        file = io.TextIOWrapper(io.BufferedReader(stream), "utf-8", "surrogatepass", newline)
        last_filled = 0
        for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD + 1), ""), 1):
            if len(line) > MAX_RECORD:
                raise too_large(f"{self.name}:{number}")
            if line.strip(ASCII_SPACE):
                last_filled = number
            elif number - last_filled > MAX_BLANK_LINES:
                place = f"{self.name}:{last_filled + 1}"
                raise UserError(f"{place}: over {MAX_BLANK_LINES:,} blank lines in a row: remove them")
            # Files joined with `cat` have byte-order marks in the middle.
            yield number, line.removeprefix("\ufeff")


def clean(text: str) -> str:
    """Replaces NULs and lone surrogates, makes line ends LF, and strips the blanks around the text."""
    if not text.isascii():
        text = SURROGATE.sub("\ufffd", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", " ").strip(ASCII_SPACE)
