"""Writes the input's rows again, each with its summary, as CSV, TSV or JSON Lines."""

import base64
import csv
import io
import json
import logging
import math
import pickle
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import IO

from pgbidir.documents import Record
from pgbidir.documents.records import field_key
from pgbidir.documents.tabular.values import Number, Object, Shown
from pgbidir.errors import UserError
from pgbidir.files import replacing, writing_to

log = logging.getLogger(__name__)

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl")

_MAX_CELL = 32_766  # Excel's limit in UTF-16 units, less one for an apostrophe; more spills into new rows
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
_CURRENCIES = "$£¥\u20a0-\u20c0"  # Unicode's block of currency signs has € and ₹
_NUMBER = re.compile(rf"\s*+[-+]?[{_CURRENCIES}]? ?+[\d.,]*([eE][-+]?\d+)? ?[%{_CURRENCIES}]?\s*")
# A CSV file of rows whose fields all differ grows as their square. One that is over both limits is refused.
_MANY_CELLS, _CELLS_PER_VALUE = 100_000_000, 1000

_dumps = json.JSONEncoder(ensure_ascii=False).encode

Column = tuple[str, int]  # a name, and how many columns before it have that name too


@contextmanager
def table_writer(path: Path) -> Iterator["Table"]:
    """Gives a table to `add` records to, and writes it to `path` if the block ends without an error."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise UserError(f"{path}: --output must name a .csv, .tsv or .jsonl file, such as summaries.csv")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        spool = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115 (the caller's errors are not the disk's)
    try:
        table = Table(path, spool)
        yield table
        table.write()
    finally:
        with suppress(OSError):  # closing tries a write that has failed again, and would hide its error
            spool.close()


class Table:
    """Rows with their summaries. They wait on disk, because the last one may still bring a new column."""

    def __init__(self, path: Path, spool: IO[bytes]) -> None:
        self._path, self._spool = path, spool
        self._is_json = path.suffix.lower() == ".jsonl"
        # How many cells each column's longest value takes, in the order of their first appearance.
        self._columns: dict[Column, int] = {}
        self._added_lengths = [1, 1]  # the same for the summary and the error
        self._size = self._values = self._skipped = self._inexact = 0

    def add(self, record: Record, summary: str) -> None:
        spell = _json_pieces if self._is_json else _cell_pieces
        seen: Counter[str] = Counter()
        cells = {}
        for name, value in record.row or ([] if record.problem else [("text", record.article)]):
            column = str(name), seen[name]
            cells[column] = pieces = spell(value)
            seen[name] += 1
            self._columns[column] = max(self._columns.get(column, 1), len(pieces))
            self._inexact += isinstance(value, Shown) and value != value.exact
        results = [spell(summary), spell(record.problem)]
        self._added_lengths = list(map(max, self._added_lengths, map(len, results)))
        self._size += 1
        self._values += len(cells) + 1
        self._skipped += bool(record.problem)
        most_cells = max(_MANY_CELLS, _CELLS_PER_VALUE * self._values)
        if not self._is_json and self._size * len(self._columns) > most_cells:
            raise UserError(
                f"{record.place}: the rows so far have {len(self._columns):,} different fields, so "
                f"{self._path} would be huge and almost empty: name a .jsonl file with --output"
            )
        with writing_to(self._path):
            pickle.dump((cells, results), self._spool)

    def write(self) -> None:
        taken = {field_key(name) for name, _ in self._columns}
        added = [(_free_name(["summary", "generated_summary"], taken), 0)]
        if added[0][0] != "summary":
            log.warning("%s: the input has a summary column, so the new one is %r", self._path, added[0][0])
        if self._skipped:
            added.append((_free_name(["error"], taken), 0))
            log.warning(
                "%s: %d row(s) have no summary: see column %r", self._path, self._skipped, added[1][0]
            )
        with replacing(self._path) as file:
            (self._write_json if self._is_json else self._write_cells)(file, added)

    def _rows(self, added: list[Column]) -> Iterator[dict[Column, list[str]]]:
        self._spool.seek(0)
        for _ in range(self._size):
            cells, results = pickle.load(self._spool)
            yield cells | dict(zip(added, results, strict=False))

    def _write_json(self, file: IO[bytes], added: list[Column]) -> None:
        keys = _distinct_names([*self._columns, *added])
        for row in self._rows(added):
            line = _json_object((keys[column], text) for column, (text,) in row.items())
            file.write(line.encode(errors="backslashreplace") + b"\n")

    def _write_cells(self, file: IO[bytes], added: list[Column]) -> None:
        """Writes for a spreadsheet: with a byte-order mark, no formula, and no cell that is too long."""
        lengths = self._columns | dict(zip(added, self._added_lengths, strict=False))
        overflow = [(column, part) for column, length in lengths.items() for part in range(1, length)]
        places = {place: index for index, place in enumerate([(column, 0) for column in lengths] + overflow)}
        header = [
            (index, f"{name} (part {part + 1})" if part else name)
            for ((name, _), part), index in places.items()
        ]
        body = (
            [
                (places[column, part], piece)
                for column, pieces in row.items()
                for part, piece in enumerate(pieces)
            ]
            for row in self._rows(added)
        )
        text = io.TextIOWrapper(file, "utf-8-sig", errors="replace", newline="")
        # Quoted, a cell stays whole in a spreadsheet that splits at semicolons too.
        writer = csv.writer(
            text, "excel-tab" if self._path.suffix.lower() == ".tsv" else "excel", quoting=csv.QUOTE_ALL
        )
        formulas = 0
        for filled in chain([header], body):
            cells = [""] * len(places)
            for index, cell in filled:
                is_risky = bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell)
                cells[index] = "'" * is_risky + cell
                formulas += is_risky
            writer.writerow(cells)
        text.detach()
        cure = "a .jsonl file keeps them as they are"
        if formulas:
            log.warning(
                "%s: %d cell(s) got a ' in front so as not to run as formulas; %s", self._path, formulas, cure
            )
        if overflow:
            log.warning(
                "%s: cells too long for a spreadsheet go on in '(part N)' columns; %s", self._path, cure
            )
        if self._inexact:
            cure = "a .jsonl file has the digits that their formats hide, and ISO dates"
            log.info(
                "%s: %d cell(s) are written as the sheet shows them; %s", self._path, self._inexact, cure
            )


def _free_name(wanted: list[str], taken: Collection[str]) -> str:
    numbered = (f"{wanted[-1]}_{number}" for number in count(2))
    return next(name for name in chain(wanted, numbered) if name not in taken)


def _distinct_names(columns: Collection[Column]) -> dict[Column, str]:
    """Calls a second column `note` by the name `note_2`, or by the next number that is free."""
    taken, names = {name for name, _ in columns}, {}
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
    for name, earlier in columns:
        free = name
        while earlier and free in taken:
            free = f"{name}_{next(numbers[name])}"
        taken.add(free)
        names[name, earlier] = free
    return names


def _plain(value: object) -> object:
    """Replaces the values that JSON lacks. NaN is how pandas writes an empty cell."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, float) and not isinstance(value, Number) and not math.isfinite(value):
        return None if math.isnan(value) else _dumps(value)
    return value


def _json(value: object) -> str:
    """Spells a value as valid JSON. The json module would spell each number anew, and drop a repeated key."""
    match value := _plain(value):
        case Number():
            return repr(value)
        case Shown():
            return _dumps(value.exact)
        case Object():
            return _json_object((_plain(key), _json(item)) for key, item in value.pairs)
        case list():
            return "[" + ", ".join(map(_json, value)) + "]"
    return _dumps(value)


def _json_object(spelled: Iterable[tuple[object, str]]) -> str:
    return "{" + ", ".join(f"{_dumps(key)}: {text}" for key, text in spelled) + "}"


def _json_pieces(value: object) -> list[str]:
    return [_json(value)]


def _cell_pieces(value: object) -> list[str]:
    """Spells a value as the text of one cell, or of several if it is too long for one."""
    value = _plain(value)
    text = "" if value is None else value if isinstance(value, str) else _json(value)
    units = len(text.encode("utf-16-le", "replace")) // 2
    step = _MAX_CELL if units <= max(_MAX_CELL, len(text)) else _MAX_CELL // 2  # an emoji takes two units
    return [text[start : start + step] for start in range(0, len(text), step)]
