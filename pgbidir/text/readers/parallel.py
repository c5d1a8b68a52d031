"""Walks several files in step."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from pgbidir.errors import UserError
from pgbidir.text.readers.records import BadRecord


def in_step(
    columns: Sequence[Iterable[Any]], names: Sequence[str], is_blank: Callable[[Any], bool]
) -> Iterator[tuple[Any, ...] | BadRecord]:
    """`zip`, for columns that must be equally long, but for blank lines at the end of some."""
    matched = 0
    for items in zip_longest(*columns):
        ended = [name for name, item in zip(names, items, strict=True) if item is None]
        if not ended:
            matched += 1
            yield next((item for item in items if isinstance(item, BadRecord)), items)
            continue
        for name, item in zip(names, items, strict=True):
            if item is not None and (isinstance(item, BadRecord) or not is_blank(item)):
                raise UserError(
                    f"{ended[0]}: ends after {matched:,} texts, but {name} goes on: parallel files need the "
                    "same number of texts, in the same order"
                )
