"""Reads summaries without their articles: predictions, references, and one side of parallel files."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from pgbidir.config import ReadConfig
from pgbidir.documents.fields import LoneSummary
from pgbidir.documents.files import find_inputs, names_folders, split_pattern
from pgbidir.documents.formats import DOCUMENTS, ONE_TEXT, TABLES, Format, open_rows
from pgbidir.documents.records import BadRecord, convert_each, sampled, settle
from pgbidir.documents.sources import without_gz
from pgbidir.errors import UserError
from pgbidir.text.marks import without_marks

Summaries = Iterator[tuple[str, ...] | BadRecord]

_DECODE_FILE = re.compile(r"\d+_(decoded|reference)")


def read_summaries(pattern: str, config: ReadConfig, field: str = "") -> Iterator[tuple[str, ...]]:
    """Yields each example's summaries, one sentence a line. An empty or skipped one is `("",)`."""
    found = settle(summaries_in(pattern, config, field), pattern, config, lambda _: ())
    return (summaries or ("",) for summaries in found)


def summaries_in(pattern: str, config: ReadConfig, field: str) -> Summaries:
    files = find_inputs(pattern)
    if names_folders(pattern):
        folders = split_pattern(pattern)
        columns = [_in_turn(find_inputs(folder), config, field, by_line=False) for folder in folders]
        return _side_by_side(columns, folders)
    if has_file_per_summary(pattern, files):
        return _in_turn(files, config, field, by_line=False)
    if len(files) > 1 and _is_plain(files[0], config):
        columns = [file_summaries(file, config, field, by_line=True) for file in files]
        return _side_by_side(columns, [str(file) for file in files])
    return _in_turn(files, config, field, by_line=True)


def has_file_per_summary(pattern: str, files: Sequence[Path | None]) -> bool:
    return names_folders(pattern) or all(_DECODE_FILE.fullmatch(without_gz(file).stem) for file in files)


def file_summaries(path: Path | None, config: ReadConfig, field: str, *, by_line: bool) -> Summaries:
    with open_rows(path, config, field, by_line=by_line) as (form, rows):
        summary = LoneSummary("text" if form in ONE_TEXT else "" if form is Format.STORY else field)
        if form in TABLES:
            sample, rows = sampled(rows, path)
            summary.say_choice(sample)
        found = convert_each(summary.references, rows)
        yield from (
            convert_each(lambda texts: (*map(without_marks, texts),), found) if form in DOCUMENTS else found
        )


def _is_plain(path: Path | None, config: ReadConfig) -> bool:
    if path is None or not path.is_file():
        return True  # a look into a pipe would use it up
    with open_rows(path, config, "", by_line=True) as (form, _):
        return form is Format.PLAIN


def _in_turn(files: Sequence[Path | None], config: ReadConfig, field: str, *, by_line: bool) -> Summaries:
    return chain.from_iterable(file_summaries(file, config, field, by_line=by_line) for file in files)


def _side_by_side(columns: Sequence[Summaries], names: Sequence[str]) -> Summaries:
    return convert_each(lambda items: sum(items, ()), in_step(columns, names, lambda item: not item))


def in_step(
    columns: Sequence[Iterable[Any]], names: Sequence[str], is_blank: Callable[[Any], bool]
) -> Iterator[tuple[Any, ...] | BadRecord]:
    """Zips parallel files, which must be equally long apart from blank lines at their ends."""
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
