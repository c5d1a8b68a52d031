"""Records, the limits on their size, and how a stream of them is batched and gets past a bad one."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from pgbidir.config import ReadConfig
from pgbidir.errors import UserError

T = TypeVar("T")
U = TypeVar("U")

MAX_RECORD = 32_000_000  # characters of text, or bytes of a .bin record
MAX_DOCUMENT = 256_000_000  # bytes of a .docx, PDF or RTF file, or of an .xlsx file's XML
MAX_NESTING = 64
MAX_BLANK_LINES = 100_000
_SAMPLE_ROWS = 20
_FULL_BATCH = 4_000_000  # characters, so that a run of huge articles is not held all at once

Columns = tuple[tuple[str, object], ...]  # names and values as the file has them; a table may repeat a name

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Record:
    article: str
    references: tuple[str, ...]  # one sentence a line, where the file marks sentences
    place: str  # for messages: "file:line" or the like
    tokenized: bool
    name: str = ""  # a story file's stem, or the id field
    # By kind, as the file has them. They are checked only if a model reads them.
    tags: Mapping[str, object] = field(default_factory=dict, compare=False)
    row: Columns = field(default=(), compare=False, repr=False)  # for writing the record out again
    problem: str = field(default="", compare=False)  # why a skipped record could not be read
    query: str = ""  # what its summary is to answer, from --query_field


def names_of(records: Sequence[Record]) -> list[str]:
    """Names the records of one summary: by their own names if those differ, or else by place or number."""
    names_differ = len({record.name for record in records}) == len(records)
    return [
        record.name * names_differ or record.place or str(number) for number, record in enumerate(records)
    ]


class Row:
    """A record as its format holds it, before its fields have a meaning."""

    def __init__(self, place: str, columns: Iterable[tuple[str, object]], name: str = "") -> None:
        self.place, self.columns, self.name = place, tuple(columns), name
        self.fields = {field_key(key): value for key, value in self.columns if key}

    def is_ambiguous(self, name: str) -> bool:
        """Tells whether two fields have this name, and different values."""
        if len(self.fields) == len(self.columns):
            return False
        values = [value for key, value in self.columns if key and field_key(key) == name]
        return values.count(values[-1]) < len(values)


class BadRecord(UserError):
    """One unreadable record, after which reading can go on.

    Readers yield it in the record's place, since raising would end them.
    """

    def __init__(self, place: str, problem: str, row: Columns = ()) -> None:
        super().__init__(place, problem)
        self.place, self.row = place, row
        self.fields: dict[str, object] = {}  # as a Row has

    def __str__(self) -> str:
        return ": ".join(self.args)


Rows = Iterator[Row | BadRecord]


def field_key(name: str) -> str:
    """Gives the spelling under which `Article Text` and `article_text` are one field."""
    return name.strip(" \t\ufeff\xa0").lower().replace(" ", "_").replace("-", "_")


def listed(names: Iterable[str]) -> str:
    """Shortens names to fit a one-line message, however many and long they are."""
    shown = [repr(name[:30]) for name in names]
    return ", ".join(shown[:10] + ["..."] * (len(shown) > 10)) or "no fields"


def too_large(place: str, cure: str = "split it into smaller records") -> UserError:
    """Makes the error for a record over the limit. It cannot be skipped: a gzip bomb may never end."""
    return UserError(f"{place}: the record is over the limit of {MAX_RECORD:,} characters: {cure}")


def convert_each(convert: Callable[[T], U], items: Iterable[T | BadRecord]) -> Iterator[U | BadRecord]:
    """Converts each item. A BadRecord, whether it comes in or is raised, is yielded in the item's place."""
    for item in items:
        try:
            yield item if isinstance(item, BadRecord) else convert(item)
        except BadRecord as bad:
            bad.row = item.columns if isinstance(item, Row) else bad.row
            yield bad


def skip_or_refuse(bad: BadRecord, config: ReadConfig) -> None:
    if not config.skip_bad_records:
        raise UserError(f"{bad} (--skip_bad_records passes over such records)") from None
    log.warning("Skipped %s", bad)


def settle(
    items: Iterable[T | BadRecord], name: str, config: ReadConfig, empty: Callable[[BadRecord], T]
) -> Iterator[T]:
    """Stops at a bad record, or puts `empty(record)` in its place, so that outputs stay aligned."""
    first_bad, any_good = None, False
    for item in items:
        if not isinstance(item, BadRecord):
            any_good = True
            yield item
        else:
            skip_or_refuse(item, config)
            first_bad = first_bad or item
            yield empty(item)
    if first_bad and not any_good:
        raise UserError(f"{first_bad} (no other record could be read either)")
    if not any_good:
        log.warning("%s holds no records", name)


def in_batches(
    records: Iterable[T], size: int, article_of: Callable[[T], str] = attrgetter("article")
) -> Iterator[list[T]]:
    """Yields lists of at most `size`. If reading fails, the records before the failure are yielded first."""
    batch: list[T] = []
    characters = 0
    try:
        for record in records:
            batch.append(record)
            characters += len(article_of(record))
            if len(batch) == size or characters >= _FULL_BATCH:
                yield batch
                batch, characters = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def sampled(rows: Rows, path: Path | None) -> tuple[list[Row], Rows]:
    """Gives a file's first sound rows, which show what its fields hold, and all of its rows again."""

    def longest_text(row: Row | BadRecord) -> str:
        return max((value for value in row.fields.values() if isinstance(value, str)), key=len, default="")

    # Whoever writes to stdin may be waiting for the first answer.
    batches = in_batches(rows, _SAMPLE_ROWS if path else 1, longest_text)
    first = next(batches, [])
    return [row for row in first if isinstance(row, Row)], chain(first, chain.from_iterable(batches))
