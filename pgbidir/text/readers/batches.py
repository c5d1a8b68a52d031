"""A stream of records, a few at a time."""

from collections.abc import Iterable, Iterator

from pgbidir.text.readers.records import Record

_FULL = 4_000_000  # characters, so that a run of huge articles is not held all at once


def in_batches(records: Iterable[Record], size: int) -> Iterator[list[Record]]:
    """Lists of at most `size`. If reading fails, the records before the failure still come first."""
    batch: list[Record] = []
    characters = 0
    try:
        for record in records:
            batch.append(record)
            characters += len(record.article)
            if len(batch) == size or characters >= _FULL:
                yield batch
                batch, characters = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
