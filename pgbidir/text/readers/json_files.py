"""Reads JSON Lines and JSON documents, one record at a time."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import islice

from pgbidir.errors import UserError
from pgbidir.text.readers.decoding import Text, require_decoded
from pgbidir.text.readers.records import MAX_NESTING, MAX_RECORD, BadRecord, Row, field_key, too_large
from pgbidir.text.rewrites import ASCII_SPACE

_DECODER = json.JSONDecoder(strict=False)  # lets a raw tab stand in a string
_NOT_BLANK = re.compile(r"[^ \t\r\n\ufeff]")
_TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} levels deep: flatten the record"
_CHUNK = 1 << 16
_LINE_SUFFIXES = (".jsonl", ".ndjson")

Values = Iterator[tuple[str, object] | BadRecord]  # each with its place


def json_rows(text: Text, names: Collection[str]) -> Iterator[Row | BadRecord]:
    """Yields the rows of JSON Lines or of one JSON document, whichever suffix the file has."""
    first_line = re.split("[\r\n]", text.head.lstrip(ASCII_SPACE), maxsplit=1)[0].rstrip(ASCII_SPACE)
    one_a_line = text.source.suffix in _LINE_SUFFIXES or first_line.endswith("}")
    is_document = first_line == "{" or first_line.startswith("[") or not one_a_line
    items = _Document(text).values() if is_document else _line_values(text)
    if text.source.suffix not in _LINE_SUFFIXES and not first_line.startswith("["):
        items = _unless_by_column(items, names)
    for item in items:
        if isinstance(item, BadRecord):
            yield item
        else:
            yield from _rows_in(*item, names)


def _unless_by_column(items: Values, names: Collection[str]) -> Values:
    """Refuses a lone {"article": [a, b], "summary": [c, d]}: it could be two records, or one's sentences."""
    start = list(islice(items, 1))
    if start and not isinstance(start[0], BadRecord) and _is_by_column(start[0][1], names):
        place = start[0][0]
        start += islice(items, 1)
        if len(start) == 1:
            raise UserError(
                f"{place}: the JSON seems to hold columns, not records: write one object for each record "
                '(orient="records" in pandas), or, if this is a single record, put it in [ ]'
            )
    yield from start
    yield from items


def _is_by_column(value: object, names: Collection[str]) -> bool:
    if not isinstance(value, dict):
        return False
    known = [column for name, column in value.items() if field_key(name) in names]
    lengths = {len(column) if isinstance(column, list | dict) else 0 for column in value.values()}
    return bool(known) and len(lengths) == 1 and min(lengths) > 1


def _line_values(text: Text) -> Values:
    for number, line in text.lines():
        place = f"{text.name}:{number}"
        try:
            if line.strip(ASCII_SPACE):
                yield _checked(_DECODER.decode(line), line, place)
        except (ValueError, RecursionError) as error:
            yield BadRecord(place, _explain(error))


def _explain(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    if not isinstance(error, json.JSONDecodeError):
        return "a number has too many digits: put it in quotes"
    found = error.doc[error.pos : error.pos + 20]
    where = repr(found) if found else "the end"
    return f"not valid JSON ({error.msg.removesuffix(' at')} at {where}): mend the record"


def _checked(value: object, spelled: str, place: str) -> tuple[str, object] | BadRecord:
    try:
        require_decoded(spelled, place)
    except BadRecord as bad:
        return bad
    level = [value]
    for _ in range(MAX_NESTING + 1):
        boxes = [item for item in level if isinstance(item, dict | list)]
        if not boxes:
            return place, value
        level = [item for box in boxes for item in (box.values() if isinstance(box, dict) else box)]
    return BadRecord(place, _TOO_DEEP)


def _rows_in(place: str, value: object, names: Collection[str]) -> Iterator[Row | BadRecord]:
    """Yields the value as a row, or the rows inside a wrapper such as {"data": [{...}, {...}]}."""
    row = _row(place, value)
    if isinstance(row, Row) and not any(name in names for name in row.fields):
        lists = [v for v in row.fields.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(lists) == 1:
            yield from (_row(f"{place}: record {n}", item) for n, item in enumerate(lists[0], 1))
            return
    yield row


def _row(place: str, value: object) -> Row | BadRecord:
    if isinstance(value, dict):
        return Row(place, value.items())
    if isinstance(value, str):
        return Row(place, [("text", value)])
    return BadRecord(place, 'not a JSON object: a record looks like {"article": "...", "summary": "..."}')


class _Document:
    """Parses an array of records, or records one after another, holding only the current one in memory.

    A syntax error ends the file, since nothing marks where the next record starts.
    """

    def __init__(self, text: Text) -> None:
        self._name, self._chunks = text.name, text.chunks(_CHUNK)
        self._buffer, self._at, self._line = "", 0, 1

    def values(self) -> Values:
        if not self._take("["):
            while self._peek():
                yield self._value()
            return
        while not self._take("]"):
            yield self._value()
            if not self._take(",") and self._peek() != "]":
                raise UserError(f"{self._place}: not valid JSON (expected ',' or ']'): is the file cut off?")
        if self._peek():
            raise UserError(
                f"{self._place}: more follows the JSON array: give one array, or an object a line"
            )

    @property
    def _place(self) -> str:
        return f"{self._name}:{self._line}"

    def _value(self) -> tuple[str, object] | BadRecord:
        self._peek()
        place = self._place
        value, end = self._decode()
        spelled = self._buffer[self._at : end]
        self._move_to(end)
        return _checked(value, spelled, place)

    def _decode(self) -> tuple[object, int]:
        while True:
            try:
                return _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                line = self._line + self._buffer.count("\n", self._at, error.pos)
                # Within a \uXXXX pair's length of the end, the fault may only be where the buffer stops.
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if not (cut_short and self._grow()):
                    raise UserError(f"{self._name}:{line}: {_explain(error)}") from None
            except (ValueError, RecursionError) as error:
                raise UserError(f"{self._place}: {_explain(error)}") from None

    def _grow(self) -> bool:
        """Doubles the unread text, so that a long record is parsed few times. Gives False at the end."""
        pieces = [self._buffer[self._at :]]
        size = held = len(pieces[0])
        if held > MAX_RECORD:
            raise too_large(self._place, "give the records as JSON Lines, or as one top-level array")
        for chunk in self._chunks:
            pieces.append(chunk)
            size += len(chunk)
            if size > min(2 * held, MAX_RECORD):
                break
        self._buffer, self._at = "".join(pieces), 0
        return size > held

    def _peek(self) -> str:
        """Gives the next character that is not blank, or "" at the end."""
        blanks = 0
        while not (found := _NOT_BLANK.search(self._buffer, self._at)):
            blanks += len(self._buffer) - self._at
            if blanks > MAX_RECORD:
                raise too_large(self._name, "remove the blank space between records")
            self._move_to(len(self._buffer))
            if not self._grow():
                return ""
        self._move_to(found.start())
        return found[0]

    def _take(self, character: str) -> bool:
        found = self._peek() == character
        self._at += found
        return found

    def _move_to(self, end: int) -> None:
        self._line += self._buffer.count("\n", self._at, end)
        self._at = end
