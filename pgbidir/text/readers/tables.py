"""CSV and TSV, as programs and spreadsheets write them."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

from pgbidir.errors import UserError
from pgbidir.text.readers.decoding import Text, require_decoded
from pgbidir.text.readers.records import MAX_RECORD, BadRecord, Row, convert_each, field_key, too_large
from pgbidir.text.rewrites import ASCII_SPACE

HEADER_LINES = 20  # how far down a header may stand


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    columns: list[str]
    titles: list[str]
    known: int  # how many of the columns have a name that we look for


def find_header(text: Text, names: Collection[str]) -> Header | None:
    """The first line with two known column names, or else one. Titles and `sep=;` lines have none."""
    delimiters = "\t,;|" if text.source.suffix == ".tsv" else ",\t;|"
    headers = []
    for number, line in enumerate(re.split("\r\n|\r|\n", text.head)[:HEADER_LINES], 1):
        for delimiter in delimiters:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            columns = [field_key(cell) for cell in cells]
            if known := sum(column in names for column in columns):
                headers.append(Header(number, delimiter, columns, cells, known))
    return max(headers, key=lambda header: min(header.known, 2), default=None)


def table_rows(text: Text, names: Collection[str]) -> Iterator[Row | BadRecord]:
    if not text.head.strip(ASCII_SPACE):
        return iter(())
    header = find_header(text, names)
    if header is None:
        first = text.head.lstrip(ASCII_SPACE)[:80].partition("\n")[0].rstrip("\r")
        raise UserError(
            f"{text.name}:1: no header with a known column name (the file starts {first!r}): add a line such "
            "as article,summary, or name the columns with --source_field and --target_field"
        )
    if twice := [name for name in header.columns if name in names and header.columns.count(name) > 1]:
        raise UserError(f"{text.name}:{header.line}: two columns are called {twice[0]!r}: rename one")
    records = (
        item for item in _records(text, header) if isinstance(item, BadRecord) or _is_data(item, header)
    )
    return convert_each(lambda record: _row(record, header), records)


@dataclass(frozen=True)
class _Cells:
    place: str
    cells: list[str]


def _is_data(record: _Cells, header: Header) -> bool:
    cells = record.cells
    if not any(cell.strip(ASCII_SPACE) for cell in cells):
        return len(cells) == len(header.columns) == 1  # "" is how one column spells an empty text
    # Files joined with `cat` repeat their header.
    return field_key(cells[0][:100]) != header.columns[0] or list(map(field_key, cells)) != header.columns


def _row(record: _Cells, header: Header) -> Row:
    cells, columns = record.cells, header.columns
    require_decoded("".join(cells), record.place)
    if any(columns[len(cells) :]) or any(cell.strip(ASCII_SPACE) for cell in cells[len(columns) :]):
        raise BadRecord(
            record.place,
            f"{len(cells)} cells where the header has {len(columns)}: put double quotes around a text that "
            f"holds {header.delimiter!r} or a line break",
        )
    return Row(record.place, zip(header.titles, cells, strict=False))


def _records(text: Text, header: Header) -> Iterator[_Cells | BadRecord]:
    # The csv module has only this process-wide limit, of 128 KB by default.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    lines = _Lines(text, skip=header.line)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    while True:
        lines.start_record()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if header.delimiter != "\t":
                cure = 'close each quoted text, and write a quote inside one as ""'
                yield BadRecord(lines.place, f"the quotes do not pair up ({error}): {cure}")
                continue
            # Many TSV files have no quoting, so that a text may simply begin with a quotation mark.
            cells = lines.keep_first().rstrip("\r\n").split("\t")
        yield _Cells(lines.place, cells)


class _Lines:
    """Feeds csv.reader, and remembers the lines of the record that it is on."""

    def __init__(self, text: Text, skip: int) -> None:
        self._name = text.name
        self._lines = islice(text.ended_lines(""), skip, None)
        self._returned: deque[tuple[int, str]] = deque()
        self.start_record()

    def start_record(self) -> None:
        self._taken: list[tuple[int, str]] = []
        self._size = 0

    @property
    def place(self) -> str:
        return f"{self._name}:{self._taken[0][0]}"

    def keep_first(self) -> str:
        """End the record at its first line, and serve the others again."""
        self._returned.extendleft(reversed(self._taken[1:]))
        return self._taken[0][1]

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        number, line = self._returned.popleft() if self._returned else next(self._lines)
        self._taken.append((number, line))
        self._size += max(len(line), 32)  # short lines cost more memory than their characters
        if self._size > MAX_RECORD:
            raise too_large(self.place, "look for a quote that is never closed")
        return line
