"""Writes the input's rows again, each with its summary, as CSV, TSV or JSON Lines."""

import csv
import io
import json
import logging
import math
import pickle
import re
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import IO

from pgbidir.errors import UserError
from pgbidir.files import replacing, writing_to
from pgbidir.text.readers import Record
from pgbidir.text.readers.records import field_key

log = logging.getLogger(__name__)

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl")

_MAX_CELL = 32_766  # Excel's limit in UTF-16 units, less one for an apostrophe; more spills into new rows
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
_NUMBER = re.compile(r"\s*+[-+]?[\d.,]*([eE][-+]?\d+)?%?\s*")

Column = tuple[str, int]  # a name, and how many columns before it have that name too


@contextmanager
def table_writer(path: Path) -> Iterator["Table"]:
    """Gives a table to `add` records to, and writes it to `path` if the block ends without an error."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        raise UserError(f"{path}: --output must name a .csv, .tsv or .jsonl file, such as summaries.csv")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        spool = tempfile.TemporaryFile(dir=path.parent)  # noqa: SIM115 (the caller's errors are not the disk's)
    with spool:
        table = Table(path, spool)
        yield table
        table.write()


class Table:
    """Rows with their summaries. They wait on disk, because the last one may still bring a new column."""

    def __init__(self, path: Path, spool: IO[bytes]) -> None:
        self._path, self._spool = path, spool
        self._columns: dict[Column, None] = {}  # in the order of their first appearance
        self._size = self._skipped = 0

    def add(self, record: Record, summary: str) -> None:
        seen: Counter[str] = Counter()
        cells = {}
        for name, value in record.row or ([] if record.problem else [("text", record.article)]):
            cells[name, seen[name]] = value
            seen[name] += 1
        self._columns |= dict.fromkeys(cells)
        self._size += 1
        self._skipped += bool(record.problem)
        with writing_to(self._path):
            pickle.dump((cells, summary, record.problem), self._spool)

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
            if self._path.suffix.lower() == ".jsonl":
                file.writelines(map(_json_line, self._rows(added)))
            else:
                self._write_cells(file, added)

    def _rows(self, added: list[Column]) -> Iterator[dict[Column, object]]:
        self._spool.seek(0)
        for _ in range(self._size):
            cells, *results = pickle.load(self._spool)
            yield cells | dict(zip(added, results, strict=False))

    def _write_cells(self, file: IO[bytes], added: list[Column]) -> None:
        """Writes for a spreadsheet: with a byte-order mark, no formula, and no cell that is too long."""
        lengths = dict.fromkeys([*self._columns, *added], 1)  # in cells
        for row in self._rows(added):
            for column, value in row.items():
                lengths[column] = max(lengths[column], len(_pieces(value)))
        overflow = [(column, part) for column, length in lengths.items() for part in range(1, length)]
        places = [(column, 0) for column in lengths] + overflow
        header = [f"{name} (part {part + 1})" if part else name for (name, _), part in places]
        split = ({column: _pieces(value) for column, value in row.items()} for row in self._rows(added))
        body = (["".join(row.get(column, [])[part : part + 1]) for column, part in places] for row in split)
        text = io.TextIOWrapper(file, "utf-8-sig", errors="replace", newline="")
        # Quoted, a cell stays whole in a spreadsheet that splits at semicolons too.
        writer = csv.writer(
            text, "excel-tab" if self._path.suffix.lower() == ".tsv" else "excel", quoting=csv.QUOTE_ALL
        )
        formulas = 0
        for cells in chain([header], body):
            risky = [bool(_FORMULA.match(cell)) and not _NUMBER.fullmatch(cell) for cell in cells]
            formulas += sum(risky)
            writer.writerow(["'" * is_risky + cell for cell, is_risky in zip(cells, risky, strict=True)])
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


def _free_name(wanted: list[str], taken: Collection[str]) -> str:
    numbered = (f"{wanted[-1]}_{number}" for number in count(2))
    return next(name for name in chain(wanted, numbered) if name not in taken)


def _plain(value: object) -> object:
    """Turns NaN, which JSON lacks and pandas writes for an empty cell, into None."""
    return None if isinstance(value, float) and math.isnan(value) else value


def _json_line(row: dict[Column, object]) -> bytes:
    names = {name for name, _ in row}
    values: dict[str, object] = {}
    for (name, earlier), value in row.items():
        values[_free_name([name], names | values.keys()) if earlier else name] = _plain(value)
    return json.dumps(values, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n"


def _pieces(value: object) -> list[str]:
    """Spells a value as the text of one cell, or of several if it is too long for one."""
    if isinstance(value, list | dict | bool):
        value = json.dumps(value, ensure_ascii=False, default=str)
    text = "" if _plain(value) is None else str(value)
    units = len(text.encode("utf-16-le", "replace")) // 2
    step = _MAX_CELL if units <= max(_MAX_CELL, len(text)) else _MAX_CELL // 2  # an emoji takes two units
    return [text[start : start + step] for start in range(0, len(text), step)]
