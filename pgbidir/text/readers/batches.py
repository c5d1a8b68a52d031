"""A stream of records, a few at a time."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import TypeVar

T = TypeVar("T")

_FULL = 4_000_000  # characters, so that a run of huge articles is not held all at once


def in_batches(
    records: Iterable[T], size: int, article_of: Callable[[T], str] = attrgetter("article")
) -> Iterator[list[T]]:
    """Lists of at most `size`. If reading fails, the records before the failure still come first."""
    batch: list[T] = []
    characters = 0
    try:
        for record in records:
            batch.append(record)
            characters += len(article_of(record))
            if len(batch) == size or characters >= _FULL:
                yield batch
                batch, characters = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
