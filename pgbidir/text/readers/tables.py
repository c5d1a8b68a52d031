"""Reads CSV and TSV, as programs and spreadsheets write them."""

import csv
import io
import logging
import re
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, repeat
from typing import Self

from pgbidir.errors import UserError
from pgbidir.text.readers.decoding import Text, require_decoded
from pgbidir.text.readers.fields import PROSE_WORDS, count_words
from pgbidir.text.readers.records import MAX_RECORD, BadRecord, Row, convert_each, field_key, too_large
from pgbidir.text.rewrites import ASCII_SPACE

HEADER_LINES = 20  # how far down a header may stand

_LONE_QUOTE = re.compile(r'[^\t\r\n"]"[^\t\r\n"]')  # inside a cell, where quoting would have doubled it
_DOUBLED_QUOTE = re.compile(r'[^\t\r\n]""|""[^\t\r\n]')
_OPEN_QUOTE = re.compile(r'^"[^"\n]*$', re.MULTILINE)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    titles: list[str]  # as they are written
    columns: list[str]  # by `field_key`
    known: int  # how many of the columns have a name that we look for
    rows: list[list[str]]  # the first few below it


def find_header(text: Text, names: Collection[str]) -> Header | None:
    """Finds the line that names the columns, below any title or note such as "Source,Reuters"."""
    lines = list(io.StringIO(text.head, newline=""))
    headers: list[Header] = []
    for number, line in enumerate(lines[:HEADER_LINES], 1):
        for delimiter in "\t,;|" if text.source.suffix == ".tsv" else ",\t;|":
            titles = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            columns = list(map(field_key, titles))
            known = sum(column in names for column in columns)
            if known or (headers and len(columns) > 1 and not lines[number - 2].strip(",;|" + ASCII_SPACE)):
                below = csv.reader(lines[number:], delimiter=delimiter, skipinitialspace=True)
                rows = list(islice(filter(any, below), 3))
                headers.append(Header(number, delimiter, titles, columns, known, rows))

    def likelihood(header: Header) -> tuple[bool, ...]:
        only_names = not any(title.isdigit() or count_words(title) >= PROSE_WORDS for title in header.titles)
        below = zip(header.columns, header.rows[0], strict=False) if header.rows else ()
        above_text = any(
            count_words(cell) >= PROSE_WORDS for name, cell in below if name in names or not header.known
        )
        stands_out = header.line == 1 or len(header.columns) > 1 or not lines[header.line - 2].strip()
        return only_names and header.known > 1, only_names and above_text and stands_out, header.known > 1

    return max(headers, key=likelihood, default=None)


def looks_like_table(text: Text, names: Collection[str]) -> bool:
    """Tells whether a file with no table's suffix starts like one, as Excel's "Unicode Text" does."""
    lines = text.head.splitlines()[:HEADER_LINES]
    header = find_header(text, names)
    if header and header.line == 1 and header.known > 1:
        return True
    if header and len(header.columns) > 1 and len(header.rows) > (header.delimiter != "\t"):
        below_titles = all(count_words(line) < 2 * PROSE_WORDS for line in lines[: header.line])
        if below_titles and all(len(row) == len(header.columns) for row in header.rows):
            return True
    if len(lines) > 2 and all("\t" in line.strip() for line in lines[:3]):
        log.warning(
            "%s is read as plain text: if it is a table, name its column with --source_field", text.name
        )
    return False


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
    return _rows(text, header)


def _rows(text: Text, header: Header) -> Iterator[Row | BadRecord]:
    # The csv module has only this process-wide limit, of 128 KB by default.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    lines = _Lines(text, skip=header.line)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    quoted = _uses_quoting(text.head, header)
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
            cells = lines.split_first()
        else:
            if not quoted and _are_unquoted_rows(lines, len(header.columns), surely=quoted is False):
                cells = lines.split_first()
        if _is_data(cells, header):
            yield from convert_each(partial(_row, lines.place, header), [cells])


def _uses_quoting(head: str, header: Header) -> bool | None:
    """Tells whether quotes enclose cells, if the file's start shows it. In many TSV files they are text."""
    if header.delimiter != "\t":
        return True
    if _LONE_QUOTE.search(head):
        return False
    has_long_cells = len(header.columns) == 1 and len(_OPEN_QUOTE.findall(head)) > 1
    return True if head.startswith('"') or _DOUBLED_QUOTE.search(head) or has_long_cells else None


def _are_unquoted_rows(lines: "_Lines", width: int, surely: bool) -> bool:
    """Tells whether each line that quotes would join into one record is a whole row by itself."""
    taken = [line for _, line in lines.taken]
    if not all(line.strip() and line.count("\t") == width - 1 and '""' not in line for line in taken):
        return False
    if len(taken) > 1 and width == 1 and not surely:
        cure = "if they are one text, use CSV"
        log.warning(f"{lines.place}: a quote spans {len(taken)} lines, each read as a row: {cure}")
    return surely or len(taken) > 1


def _is_data(cells: list[str], header: Header) -> bool:
    if not any(cell.strip(ASCII_SPACE) for cell in cells):
        return len(cells) == len(header.columns) == 1  # "" is how one column spells an empty text
    # Files joined with `cat` repeat their header.
    return field_key(cells[0][:100]) != header.columns[0] or list(map(field_key, cells)) != header.columns


def _row(place: str, header: Header, cells: list[str]) -> Row:
    columns = header.columns
    require_decoded("".join(cells), place)
    if any(columns[len(cells) :]) or any(cell.strip(ASCII_SPACE) for cell in cells[len(columns) :]):
        raise BadRecord(
            place,
            f"{len(cells)} cells where the header has {len(columns)}: put double quotes around a text that "
            f"holds {header.delimiter!r} or a line break",
            tuple(zip(chain(header.titles, repeat("")), cells, strict=False)),
        )
    return Row(place, zip(header.titles, cells, strict=False))


class _Lines:
    """Feeds csv.reader, and remembers the lines of the record that it is on."""

    def __init__(self, text: Text, skip: int) -> None:
        self._name = text.name
        self._lines = islice(text.ended_lines(""), skip, None)
        self._returned: deque[tuple[int, str]] = deque()
        self.start_record()

    def start_record(self) -> None:
        self.taken: list[tuple[int, str]] = []
        self._size = 0

    @property
    def place(self) -> str:
        return f"{self._name}:{self.taken[0][0]}"

    def split_first(self) -> list[str]:
        """Splits the record's first line at its tabs, and puts the other lines back to be read again."""
        self._returned.extendleft(reversed(self.taken[1:]))
        return self.taken[0][1].rstrip("\r\n").split("\t")

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        number, line = self._returned.popleft() if self._returned else next(self._lines)
        self.taken.append((number, line))
        self._size += max(len(line), 32)  # short lines cost more memory than their characters
        if self._size > MAX_RECORD:
            raise too_large(self.place, "look for a quote that is never closed")
        return line
