"""What the readers hand on, and the limits that they share."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from pgbidir.config import ReadConfig
from pgbidir.errors import UserError

T = TypeVar("T")
U = TypeVar("U")

MAX_RECORD = 32_000_000  # characters of text, or bytes of a .bin record
MAX_NESTING = 64
MAX_BLANK_LINES = 100_000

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


@dataclass(frozen=True)
class Row:
    """A record as its format holds it, before its fields have a meaning."""

    place: str
    fields: Mapping[str, object]  # by `field_key`


class BadRecord(UserError):
    """One unreadable record, after which reading can go on.

    Readers yield it in the record's place, since raising would end them.
    """

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(place, problem)
        self.place = place

    def __str__(self) -> str:
        return ": ".join(self.args)


def field_key(name: str) -> str:
    """The spelling under which `Article Text` and `article_text` are one field."""
    return name.strip(" \t\ufeff\xa0").lower().replace(" ", "_").replace("-", "_")


def too_large(place: str, cure: str = "split it into smaller records") -> UserError:
    """Never a BadRecord: skipping would mean reading to an end that a gzip bomb does not have."""
    return UserError(f"{place}: the record is over the limit of {MAX_RECORD:,} characters: {cure}")


def convert_each(convert: Callable[[T], U], items: Iterable[T | BadRecord]) -> Iterator[U | BadRecord]:
    """`map`, with bad records, old and new, kept in their places."""
    for item in items:
        try:
            yield item if isinstance(item, BadRecord) else convert(item)
        except BadRecord as bad:
            yield bad


def skip_or_refuse(bad: BadRecord, config: ReadConfig) -> None:
    if not config.skip_bad_records:
        raise UserError(f"{bad} (--skip_bad_records passes over such records)") from None
    log.warning("Skipped %s", bad)


def settle(
    items: Iterable[T | BadRecord], name: str, config: ReadConfig, empty: Callable[[str], T]
) -> Iterator[T]:
    """Stop at a bad record, or skip it by putting `empty(place)` in, so that outputs stay aligned."""
    first_bad, any_good = None, False
    for item in items:
        if not isinstance(item, BadRecord):
            any_good = True
            yield item
        else:
            skip_or_refuse(item, config)
            first_bad = first_bad or item
            yield empty(item.place)
    if first_bad and not any_good:
        raise UserError(f"{first_bad} (no other record could be read either)")
    if not any_good:
        log.warning("%s holds no records", name)
