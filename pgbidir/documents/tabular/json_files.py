"""Reads JSON Lines and JSON documents, one record at a time."""

import json
import re
from collections.abc import Collection
from itertools import chain, islice

from pgbidir.documents.decoding import Text
from pgbidir.documents.records import MAX_NESTING, MAX_RECORD, BadRecord, Row, Rows, too_large
from pgbidir.documents.tabular.values import Number, Object
from pgbidir.errors import UserError
from pgbidir.text.rewrites import ASCII_SPACE

_LONGEST_INT = 640  # digits; Python may refuse to convert more


def _integer(spelling: str) -> int | Number:
    return Number(spelling) if spelling == "-0" or len(spelling) > _LONGEST_INT else int(spelling)


# Streaming parsers refuse the NaN that Python writes, and the raw tab that this lets stand in a string.
_DECODER = json.JSONDecoder(strict=False, parse_float=Number, parse_int=_integer, object_pairs_hook=Object)
_NOT_BETWEEN_RECORDS = re.compile(r"[^ \t\r\n\ufeff,]")
_TOO_DEEP = f"the JSON is nested more than {MAX_NESTING} levels deep: flatten the record"


def json_rows(text: Text, names: Collection[str]) -> Rows:
    """Yields the rows of JSON Lines or of one JSON document, whichever suffix the file has."""
    first_line = re.split("[\r\n]", text.head.lstrip(ASCII_SPACE), maxsplit=1)[0].rstrip(ASCII_SPACE)
    named_lines, is_array = text.source.suffix in (".jsonl", ".ndjson"), first_line.startswith("[")
    by_line = (named_lines or first_line.endswith("}")) and first_line != "{" and not is_array
    rows = _line_rows(text) if by_line else _document_rows(text)
    for number, row in enumerate(rows):
        # A lone {"article": [a, b], "summary": [c, d]} could be two records, or one record's sentences.
        following: list[Row | BadRecord] = []
        if number == 0 and not (named_lines or is_array) and _holds_columns(row, names):
            following += islice(rows, 1)
            if not following:
                raise UserError(
                    f"{row.place}: the JSON seems to hold columns, not records: write one object for each "
                    'record (orient="records" in pandas), or, if this is a single record, put it in [ ]'
                )
        for item in (row, *following):
            yield from _unwrapped(item, names)


def _holds_columns(row: Row | BadRecord, names: Collection[str]) -> bool:
    lengths = {len(value) if isinstance(value, list | dict) else 0 for value in row.fields.values()}
    return any(name in names for name in row.fields) and len(lengths) == 1 and min(lengths) > 1


def _unwrapped(row: Row | BadRecord, names: Collection[str]) -> Rows:
    """Yields the rows inside a wrapper such as {"data": [{...}, {...}]}, or else the row itself."""
    lists = [v for v in row.fields.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1 and not any(name in names for name in row.fields):
        yield from (_row(f"{row.place}: record {n}", item) for n, item in enumerate(lists[0], 1))
    else:
        yield row


def _line_rows(text: Text) -> Rows:
    for number, line in text.lines():
        try:
            if line.strip(ASCII_SPACE):
                yield _checked_row(_DECODER.decode(line), text, line, number)
        except (ValueError, RecursionError) as error:
            yield BadRecord(f"{text.name}:{number}", _explain(error))


def _document_rows(text: Text) -> Rows:
    """Parses an array of records, or records one after another, holding only the current ones in memory.

    A syntax error ends the file, since nothing marks where the next record starts.
    """
    unread, line, wanted = "", 1, 0
    brackets = ""  # those of the outer array that have been passed
    for chunk in chain(text.chunks, [""]):
        unread += chunk
        if chunk and len(unread) < wanted:
            continue
        at = 0
        while found := _NOT_BETWEEN_RECORDS.search(unread, at):
            line, at = line + unread.count("\n", at, found.start()), found.start()
            if brackets == "[]":
                cure = "give one array, or an object a line"
                raise UserError(f"{text.name}:{line}: more follows the JSON array: {cure}")
            if brackets + found[0] in ("[", "[]"):
                brackets, at = brackets + found[0], at + 1
                continue
            try:
                value, end = _DECODER.raw_decode(unread, at)
            except (ValueError, RecursionError) as error:
                fault = getattr(error, "pos", at)
                # Within a \uXXXX pair's length of the end, the fault may only be where the chunk stops.
                if chunk and (str(error).startswith("Unterminated") or fault > len(unread) - 16):
                    break
                line += unread.count("\n", at, fault)
                raise UserError(f"{text.name}:{line}: {_explain(error)}") from None
            yield _checked_row(value, text, unread[at:end], line)
            line, at = line + unread.count("\n", at, end), end
        unread = unread[at:]
        if len(unread) > MAX_RECORD:
            raise too_large(
                f"{text.name}:{line}", "give the records as JSON Lines, or as one top-level array"
            )
        wanted = min(2 * len(unread), MAX_RECORD)  # so that a long record is parsed few times
    if brackets == "[":
        line += unread.count("\n")
        raise UserError(f"{text.name}:{line}: not valid JSON (expected ']'): is the file cut off?")


def _explain(error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return _TOO_DEEP
    found = error.doc[error.pos : error.pos + 20]
    where = repr(found) if found else "the end"
    return f"not valid JSON ({error.msg.removesuffix(' at')} at {where}): mend the record"


def _checked_row(value: object, text: Text, spelled: str, line: int) -> Row | BadRecord:
    try:
        text.checked(spelled, line)
    except BadRecord as bad:
        return bad
    level = [value]
    for _ in range(MAX_NESTING + 1):
        boxes = [item for item in level if isinstance(item, Object | list)]
        if not boxes:
            return _row(f"{text.name}:{line}", value)
        level = [item for box in boxes for item in (box if isinstance(box, list) else chain(*box.pairs))]
    return BadRecord(f"{text.name}:{line}", _TOO_DEEP)


def _row(place: str, value: object) -> Row | BadRecord:
    if isinstance(value, Object | str):
        return Row(place, value.pairs if isinstance(value, Object) else [("text", value)])
    return BadRecord(place, 'not a JSON object: a record looks like {"article": "...", "summary": "..."}')
