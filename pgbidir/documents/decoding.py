"""Turns a source's bytes into text and lines."""

import codecs
import io
import logging
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from pgbidir.documents.records import MAX_BLANK_LINES, MAX_RECORD, BadRecord, listed, too_large
from pgbidir.documents.sources import HEAD_SIZE, BlockStream, Source, open_source
from pgbidir.errors import UserError
from pgbidir.text.rewrites import ASCII_SPACE

SURROGATE = re.compile("[\ud800-\udfff]")

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
# Each further code page would take some Western text for its own: "Genève" is "Genčve" in Windows-1250.
_UNDECLARED = (*_MARKED, "utf-8", "utf-16-le", "utf-16-be", "cp1252")
_CURE = "save it as UTF-8, or name its --encoding, such as cp1250, cp1251, mac_roman, gbk or shift_jis"
_NOT_ASCII = re.compile(rb"[\0\x80-\xff]|\x1b\$")  # the last starts Japanese in ISO 2022
_PAGE_CHARSET = re.compile(
    rb"(?is)\s*(?=<).*?<(?:meta|\?xml)\b[^<>]{0,200}?\b(?:charset|encoding)\s*=[\s\"']*([\w-]+)"
)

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


def encoding_of(sample: bytes, name: str, asked: str, declared: str = "") -> str:
    """Tells bytes' encoding. A byte-order mark decides, then `asked`, then what their file `declared`."""
    import chardet  # ASCII text does not wait for it

    # chardet takes a declaration in the form of a page's, and checks that the bytes fit it.
    label = f'<meta charset="{declared}">'.encode(errors="replace") if declared else b""
    among = None if declared else _UNDECLARED
    guess = chardet.detect(label + sample, include_encodings=among, prefer_superset=True, compat_names=False)
    found = guess["encoding"] or "utf-8"
    if asked and found not in _MARKED:
        return asked
    if not (found.startswith("utf") or sample.isascii()) and guess["confidence"] < 0.9:
        words = [word for word in sample.decode(found, "replace").split() if not word.isascii()]
        log.warning(f"{name} is read as {found}; if {listed(words[:3])} is wrong, {_CURE}")
    return found


class Text:
    """Decodes a source as it streams. A bad byte becomes a lone surrogate, so only its record is refused."""

    def __init__(self, source: Source, encoding: str) -> None:
        self.source, self.name = source, source.name
        chunks = filter(None, self._chunks(encoding))
        try:
            self.head = next(chunks, "")
        except (LookupError, UnicodeError):
            cure = "give a text encoding that fits it, such as utf-8, cp1252 or utf-16-le"
            raise UserError(f"{self.name}: cannot be read with --encoding={encoding}: {cure}") from None
        self.chunks = chain([self.head], chunks)

    def _chunks(self, asked: str) -> Iterator[str]:
        """Passes ASCII on as it comes. The first line that has anything else tells the file's encoding."""
        stream, encoding = self.source.stream, asked
        "".encode(asked or "ascii")  # refuses codecs such as hex
        while (block := stream.read1(HEAD_SIZE)) and not (odd := _NOT_ASCII.search(block)) and not asked:
            yield block.decode("ascii")
        if block and odd:
            block += b"" if block.endswith((b"\n", b"\0")) else stream.readline(HEAD_SIZE)
            line = block[block.rfind(b"\n", 0, odd.start()) + 1 :].partition(b"\n")[0]
            declared = b"\0" not in block and _PAGE_CHARSET.match(self.source.head)
            # The lines of UTF-16 and UTF-32 end at no single byte.
            sample = block if b"\0" in block else line
            encoding = encoding_of(sample, self.name, asked, declared[1].decode() if declared else "")
        decoder = codecs.getincrementaldecoder(encoding or "ascii")("pgbidir.mark")
        while block:
            yield decoder.decode(block)
            block = stream.read1(HEAD_SIZE)
        yield decoder.decode(b"", final=True)

    def checked(self, text: str, line: int) -> str:
        """Gives back a text that starts on this line, or refuses it if it holds an undecodable byte."""
        if not text.isascii() and (mark := SURROGATE.search(text)):
            line += text.count("\n", 0, mark.start())
            problem = f"byte 0x{ord(mark[0]) & 0xFF:02X} is not valid in the file's encoding"
            raise BadRecord(f"{self.name}:{line}", f"{problem}: {_CURE}")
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
