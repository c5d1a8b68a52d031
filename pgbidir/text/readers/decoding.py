"""Turns a source's bytes into text and lines."""

import codecs
import io
import json
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from pgbidir.errors import UserError
from pgbidir.text.readers.records import MAX_BLANK_LINES, MAX_RECORD, BadRecord, listed, too_large
from pgbidir.text.readers.sources import Source, open_source
from pgbidir.text.rewrites import ASCII_SPACE

SURROGATE = re.compile("[\ud800-\udfff]")

# Western text has its accents and quotes in ones and twos; Cyrillic or Chinese has long runs of high bytes.
_NOT_WESTERN = re.compile("[\udc80-\udcff]{4}|[\x80-\ud7ff\ue000-\U0010ffff]")
_OTHER_ENCODING = "save it as UTF-8, or name its --encoding, such as cp1250, cp1251, mac_roman or gbk"

log = logging.getLogger(__name__)


def _mark_bytes(error: UnicodeError) -> tuple[str, int]:
    """Replaces undecodable bytes by lone surrogates. Python's `surrogateescape` fails on those of UTF-16."""
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


_MARK = "pgbidir.mark"
codecs.register_error(_MARK, _mark_bytes)


def read_lines(path: Path, encoding: str = "") -> Iterator[str]:
    """Yields the lines of a text file, gzipped or not, without their ends."""
    with open_source(path) as source:
        for number, line in Text(source, encoding).lines():
            require_decoded(line, f"{source.name}:{number}")
            yield line


def require_decoded(text: str, place: str) -> None:
    """Refuses a record's text if it holds a byte that `Text` could not decode."""
    if not text.isascii() and (mark := SURROGATE.search(text)):
        byte = ord(mark[0]) & 0xFF
        raise BadRecord(place, f"byte 0x{byte:02X} is not valid in the file's encoding: {_OTHER_ENCODING}")


def marked_encoding(head: bytes) -> str:
    """Gives the encoding that a byte-order mark names, if there is one."""
    encoding = json.detect_encoding(head)
    return encoding if encoding in ("utf-8-sig", "utf-16", "utf-32") else ""


def _unmarked_encoding(head: bytes) -> str:
    # Latin text in UTF-16 has a zero in every other byte.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 20:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


class Text:
    """Decodes a source. A bad byte becomes a lone surrogate, so that only its record need be refused."""

    def __init__(self, source: Source, encoding: str) -> None:
        self.source, self.name = source, source.name
        marked = marked_encoding(source.head)
        self._encoding = marked or encoding or _unmarked_encoding(source.head)
        self._may_be_western = self._encoding == "utf-8" and not encoding
        self._warned = False
        try:
            self.head = self._wrap(io.BytesIO(source.head), "").read()
        except (LookupError, ValueError):
            raise UserError(
                f"{self.name}: cannot be read with --encoding={encoding}: give a text encoding that fits it, "
                "such as utf-8, cp1252 or utf-16-le"
            ) from None

    def chunks(self, size: int) -> Iterator[str]:
        file = self._wrap(self.source.stream, "")
        while chunk := file.read(size):
            yield self._mend(chunk)

    def whole(self) -> str:
        chunks, size = [], 0
        for chunk in self.chunks(1 << 20):
            chunks.append(chunk)
            size += len(chunk)
            if size > MAX_RECORD:
                raise too_large(self.name, "if each line is an article, add --line_per_article")
        return "".join(chunks)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yields numbered lines without their ends. A CR ends a line only in a file that has no LF."""
        only_cr = "\n" not in self.head and "\r" in self.head[:-1]
        for number, line in self.ended_lines("\r" if only_cr else "\n"):
            yield number, line.rstrip("\r\n")

    def ended_lines(self, newline: str) -> Iterator[tuple[int, str]]:
        """Yields numbered lines with their ends; `newline` is as for `open`."""
        file = self._wrap(self.source.stream, newline)
        number = last_filled = 0
        while line := file.readline(MAX_RECORD + 1):
            number += 1
            if len(line) > MAX_RECORD:
                raise too_large(f"{self.name}:{number}")
            if line.strip(ASCII_SPACE):
                last_filled = number
            elif number - last_filled > MAX_BLANK_LINES:
                place = f"{self.name}:{last_filled + 1}"
                raise UserError(f"{place}: over {MAX_BLANK_LINES:,} blank lines in a row: remove them")
            # Files joined with `cat` have byte-order marks in the middle.
            yield number, self._mend(line.removeprefix("\ufeff"))

    def _wrap(self, stream: io.BytesIO | io.BufferedReader, newline: str) -> io.TextIOWrapper:
        return io.TextIOWrapper(stream, self._encoding, errors=_MARK, newline=newline)

    def _mend(self, text: str) -> str:
        """Reads what is not UTF-8 as Windows-1252, unless the file has shown that it is something else."""
        if not self._may_be_western or text.isascii():
            return text
        if _NOT_WESTERN.search(text):
            self._may_be_western = False
            return text
        text = text.encode("ascii", "surrogateescape").decode("cp1252", _MARK)
        if not self._warned and not SURROGATE.search(text):
            words = listed([word for word in text.split() if not word.isascii()][:3] or [text])
            log.warning(f"{self.name} is read as Windows-1252; if {words} is wrong, {_OTHER_ENCODING}")
            self._warned = True
        return text


def clean(text: str) -> str:
    """Replaces NULs and lone surrogates, makes line ends LF, and strips the blanks around the text."""
    if not text.isascii():
        text = SURROGATE.sub("\ufffd", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", " ").strip(ASCII_SPACE)
