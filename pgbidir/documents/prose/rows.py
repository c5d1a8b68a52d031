"""Runs a format's reader on a source, and gives each document as a row that holds its spelling."""

import re
from collections.abc import Iterator
from importlib import import_module

from pgbidir.documents.decoding import Text, clean
from pgbidir.documents.plain import file_rows
from pgbidir.documents.records import MAX_DOCUMENT, BadRecord, Row, Rows, convert_each, too_large
from pgbidir.documents.sources import Source, library_errors
from pgbidir.errors import UserError

MAILBOX_LINE = re.compile(rb"From \S+ +\w{3},? .*\d:\d\d")  # the line before each message of an mbox


def markup_rows(text: Text, form: str) -> Rows:
    return file_rows(text.source, lambda: _spelling(form, text.name, text.whole()))


def binary_rows(source: Source, form: str) -> Rows:
    def read() -> str:
        cure = "save it again without a password, or as text"
        with library_errors(source.name, "'pgbidir[documents]'", "damaged or locked", cure):
            return _spelling(form, source.name, _content(source))

    return file_rows(source, read)


def mail_rows(source: Source, encoding: str, is_mailbox: bool) -> Rows:
    def read(place: str, message: bytes) -> str:
        with library_errors(place, "pgbidir", "the message cannot be read", "save its text as a .txt file"):
            return _spelling("mail", place, message, encoding)

    def row(message: tuple[str, bytes]) -> Row:
        return Row(message[0], [("name", message[0]), ("text", read(*message))])

    if is_mailbox:
        return convert_each(row, _messages(source))
    return file_rows(source, lambda: read(source.name, _content(source)))


def _spelling(form: str, name: str, content: str | bytes, *options: str) -> str:
    """Calls `read(content, name)` of the format's module, and words what can go wrong in any format."""
    if not content:
        return ""
    try:
        spelling = clean(str(import_module(f"pgbidir.documents.prose.{form}").read(content, name, *options)))
    except RecursionError:
        raise BadRecord(name, "its markup is nested too deeply: save it as plain text") from None
    except OverflowError:
        raise too_large(name, "split the document") from None
    if not spelling and form != "mail":  # a mailbox may well hold a picture with no subject
        cure = "give the text as a .txt file (a scan needs OCR first)"
        raise BadRecord(name, f"no prose is left without its pictures, tables, code and navigation: {cure}")
    return spelling


def _content(source: Source) -> bytes:
    data = source.stream.read(MAX_DOCUMENT + 1)
    _check_size(data, source.name)
    return data


def _check_size(data: bytes | bytearray, name: str) -> None:
    if len(data) > MAX_DOCUMENT:
        raise UserError(f"{name}: over the limit of {MAX_DOCUMENT:,} bytes: save it without pictures")


def _messages(source: Source) -> Iterator[tuple[str, bytes]]:
    """Yields each message with its place. Python's `mailbox` reads no pipe, and cuts at any "From "."""
    place, message = f"{source.name}:1", bytearray()
    pieces = iter(lambda: source.stream.readline(MAX_DOCUMENT + 1), b"")
    for number, line in enumerate((line for piece in pieces for line in piece.splitlines(True)), 1):
        if MAILBOX_LINE.match(line):
            if message.strip():
                yield place, bytes(message)
            place, message = f"{source.name}:{number}", bytearray()
        else:
            message += line[1:] if line.lstrip(b">").startswith(b"From ") and line[:1] == b">" else line
            _check_size(message, place)
    if message.strip():
        yield place, bytes(message)
