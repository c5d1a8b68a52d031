"""Finds the line that names a table's columns, in a text file or a sheet, and names the cells below it."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice, repeat
from operator import attrgetter

from pgbidir.documents.fields import PROSE_WORDS, count_words, is_wordless
from pgbidir.documents.records import BadRecord, Row, Rows, field_key, listed
from pgbidir.errors import UserError
from pgbidir.text.rewrites import ASCII_SPACE

HEADER_LINES = 20  # how far down a header may stand
NO_HEADER = "no header with a known column name"
NAME_THE_COLUMNS = (
    "add one such as article,summary, or name the columns with --source_field and --target_field"
)

log = logging.getLogger(__name__)


class Header:
    """A line that may be the header.

    `rows` start with it, `names` are the fields to look for, and `set_off` says that the line above it is
    blank or of another shape. A sheet has no `delimiter`.
    """

    def __init__(
        self, line: int, rows: Iterator[list[str]], names: Collection[str], set_off: bool, delimiter: str = ""
    ) -> None:
        self.line, self.delimiter, self.titles = line, delimiter, next(rows)
        self.columns = list(map(field_key, self.titles))
        self._last_named = max((number for number, name in enumerate(self.columns, 1) if name), default=0)
        self.known = [column for column in self.columns if column in names]
        self.below = list(islice(filter(any, rows), 3)) if self.known or len(self.columns) > 1 else []
        # Even unknown names show that a note above them, such as "Source,Reuters", is no header.
        above_numbers = any(map(_names_numbers, zip(self.titles, *self.below, strict=False)))
        self.is_possible = bool(self.known) or ((set_off or above_numbers) and len(self.columns) > 1)
        first_row = zip(self.columns, self.below[0] if self.below else (), strict=False)
        any_column = above_numbers or not self.known
        words = [count_words(cell) for name, cell in first_row if any_column or name in names]
        self.above_text = max(words, default=0) >= PROSE_WORDS and (set_off or len(self.columns) > 1)
        only_names = not any(title.isdigit() or count_words(title) >= PROSE_WORDS for title in self.titles)
        several = len(self.known) > 1
        self.likelihood = only_names and several, only_names and self.above_text, several

    @property
    def fits(self) -> bool:
        """Tells whether the rows below are all as wide."""
        return {*map(len, self.below)} == {len(self.columns)}

    def read(self, place: str, rows: Iterable[tuple[str, list[str]] | BadRecord]) -> Rows:
        """Names the cells of the rows below the header at `place`. Each row comes with its own place."""
        if twice := [name for name, times in Counter(self.known).items() if times > 1]:
            raise UserError(f"{place}: two columns are called {twice[0]!r}: rename one")
        if self.line > 1:
            log.info("%s: read as the header (%s), without what is above it", place, listed(self.titles))
        for row in rows:
            if isinstance(row, BadRecord):
                yield row
            elif self._is_data(row[1]):
                yield self._row(*row)

    def _is_data(self, cells: list[str]) -> bool:
        if not any(cell.strip(ASCII_SPACE) for cell in cells):
            return len(cells) == len(self.columns) == 1  # "" is how one column spells an empty text
        if cells == ["```"]:
            return False  # it closes a table that was pasted from Markdown
        # Files joined with `cat` repeat their header.
        return field_key(cells[0][:100]) != self.columns[0] or list(map(field_key, cells)) != self.columns

    def _row(self, place: str, cells: list[str]) -> Row | BadRecord:
        named, width = tuple(zip(chain(self.titles, repeat("")), cells, strict=False)), len(self.columns)
        surplus = tuple(pair for pair in named[width:] if pair[1].strip(ASCII_SPACE))
        # A sheet's cells cannot have slipped into other columns.
        if self.delimiter and (surplus or len(cells) < self._last_named):
            cure = f"put double quotes around a text that holds {self.delimiter!r} or a line break"
            return BadRecord(place, f"{len(cells)} cells where the header has {width}: {cure}", named)
        return Row(place, named[:width] + surplus)


def _names_numbers(column: Sequence[str]) -> bool:
    """Tells whether a word stands above numbers, dates or links, as "Day" does in a header."""
    return column[0].replace(" ", "").isalpha() and len(column) > 2 and is_wordless(column[1:])


def likeliest(lines: Iterable[Header]) -> Header | None:
    """Chooses the header among a table's first lines. There is none unless one has a known name."""
    from_known = dropwhile(lambda line: not line.known, lines)
    return max((line for line in from_known if line.is_possible), key=attrgetter("likelihood"), default=None)
