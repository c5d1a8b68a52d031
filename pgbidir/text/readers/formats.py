"""Tells a source's format, and starts its reader."""

import re
from collections.abc import Collection, Iterator
from enum import Enum, auto

from pgbidir.config import ReadConfig
from pgbidir.errors import UserError
from pgbidir.text.readers.binary import bin_rows
from pgbidir.text.readers.decoding import Text, marked_encoding
from pgbidir.text.readers.json_files import json_rows
from pgbidir.text.readers.parquet import parquet_rows
from pgbidir.text.readers.plain import HIGHLIGHT, file_rows, line_rows, story_rows
from pgbidir.text.readers.records import BadRecord, Row
from pgbidir.text.readers.sources import Source
from pgbidir.text.readers.tables import find_header, table_rows


class Format(Enum):
    BIN = auto()
    PARQUET = auto()
    JSON = auto()
    TABLE = auto()
    STORY = auto()
    PLAIN = auto()


_SUFFIXES = {
    ".bin": Format.BIN,
    ".parquet": Format.PARQUET,
    ".json": Format.JSON,
    ".jsonl": Format.JSON,
    ".ndjson": Format.JSON,
    ".csv": Format.TABLE,
    ".tsv": Format.TABLE,
    ".story": Format.STORY,
}
_UNREADABLE = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a zip archive or an Office file: unpack it, or save it as CSV or text",
    rb"%PDF-": "a PDF file: extract its text first",
    rb"BZh\d1AY&SY|\xfd7zXZ\x00|\x28\xb5\x2f\xfd": "compressed, but not with gzip: unpack it first",
    rb"\x1f\x8b\x08": "gzipped twice: unpack it first",
    rb".{257}ustar(\x0000|  \x00)": "a tar archive: unpack it first",
    rb"version https://git-lfs": "a Git LFS pointer, not the data: run git lfs pull",
}
_BIN_START = re.compile(rb".{4}\x00{4}\n", re.DOTALL)  # a length below 4 GB, then the tag of `features`
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', re.ASCII)
_HIGHLIGHT_LINE = re.compile(rf"^{HIGHLIGHT}[ \t\r]*$", re.MULTILINE)
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a]")


def format_of(source: Source, config: ReadConfig, names: Collection[str]) -> Format:
    """By signature, else by suffix, else by how the text starts. `names` are the fields to look for."""
    if _BIN_START.match(source.head):
        return Format.BIN
    if source.head.startswith(b"PAR1\x15"):
        return Format.PARQUET
    for signature, problem in _UNREADABLE.items():
        if re.match(signature, source.head, re.DOTALL):
            raise UserError(f"{source.name}: this is {problem}")
    return _SUFFIXES.get(source.suffix) or _format_by_content(source, config, names)


def _format_by_content(source: Source, config: ReadConfig, names: Collection[str]) -> Format:
    text = Text(source, config.encoding)
    if _JSON_START.match(text.head):
        return Format.JSON
    if source.suffix != ".txt":
        if b"\0\0" in source.head[:8] and not (marked_encoding(source.head) or config.encoding):
            return Format.BIN  # with a damaged start, which its reader will report
        if _HIGHLIGHT_LINE.search(text.head):
            return Format.STORY
    header = find_header(text, names)
    if header and header.line == 1 and header.known >= 2:
        return Format.TABLE
    if len(_CONTROL.findall(text.head)) > 2 + len(text.head) / 25:
        raise UserError(f"{source.name}: this is not text, nor a known format: save it as text or JSON Lines")
    return Format.PLAIN


def rows_of(
    source: Source, form: Format, config: ReadConfig, names: Collection[str], *, by_line: bool
) -> Iterator[Row | BadRecord]:
    """`by_line` says whether plain text holds one text a line, or one in all."""
    if form is Format.BIN:
        return bin_rows(source)
    if form is Format.PARQUET:
        return parquet_rows(source)
    text = Text(source, config.encoding)
    if form is Format.JSON:
        return json_rows(text, names)
    if form is Format.TABLE:
        return table_rows(text, names)
    if form is Format.STORY:
        return story_rows(text, config.tokenized)
    return line_rows(text) if by_line else file_rows(text)
