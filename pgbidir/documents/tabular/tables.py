"""Reads CSV and TSV, as programs and spreadsheets write them."""

import csv
import io
import logging
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, pairwise, product
from typing import Any

from pgbidir.documents.decoding import Text
from pgbidir.documents.fields import ARTICLE_NAMES, PROSE_WORDS, count_words
from pgbidir.documents.records import MAX_RECORD, BadRecord, Rows, convert_each, field_key, too_large
from pgbidir.documents.tabular.headers import HEADER_LINES, NAME_THE_COLUMNS, NO_HEADER, Header, likeliest
from pgbidir.errors import UserError
from pgbidir.text.rewrites import ASCII_SPACE

_SINGLE_QUOTED = re.compile(r"'[^']*'[,;|\t\r\n]")
_OTHER_DELIMITER = re.compile(r'"?\w+"?([^\w"\'\\\r\n])"?\w')
_OPEN_QUOTE = re.compile(r'^"[^"\n]*$', re.MULTILINE)
# A line with no quote at its start and no tab, whose commas end words or stand in numbers.
_PROSE_COMMAS = re.compile(r"""(?!")(?:[^,\t]++|,["'”’]?\s|(?<=\d),\d)*+""")

_split = partial(csv.reader, skipinitialspace=True)

log = logging.getLogger(__name__)


def _find_header(text: Text, names: Collection[str]) -> Header | None:
    # The csv module has only this process-wide limit, of 128 KB by default.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    lines = ["", *io.StringIO(text.head, newline="")]

    def rows_from(line: int, delimiter: str) -> Any:
        quote = "'" if _SINGLE_QUOTED.match(lines[line]) else '"'
        return _split(islice(lines, line, None), delimiter=delimiter, quotechar=quote)

    def candidates(numbers: Iterable[int]) -> Iterator[Header]:
        for line, delimiter in product(numbers, "\t,;|" if text.source.suffix == ".tsv" else ",\t;|"):
            above, is_lone_name = lines[line - 1], field_key(lines[line].strip()) in names
            set_off = not above.strip(",;|" + ASCII_SPACE) or (is_lone_name and delimiter in above)
            yield Header(line, rows_from(line, delimiter), names, set_off, delimiter)

    top = range(1, len(lines))[:HEADER_LINES]
    first = next((header for header in candidates(top) if header.known), None)
    # A program may part cells with any other character, which a first line of bare names then shows.
    other = text.source.suffix == ".csv" and _OTHER_DELIMITER.match(text.head)
    if other and not (first and first.line == 1):
        header = Header(1, rows_from(1, other[1]), names, True, other[1])
        if header.known and header.fits:
            return header
    if not first:
        return None
    # A line inside a quoted text is no header, however much it looks like one.
    rows = rows_from(first.line, first.delimiter)
    starts = [first.line, *(first.line + rows.line_num for _ in islice(rows, HEADER_LINES))]
    return likeliest(candidates(line for line in starts if line in top))


def looks_like_table(text: Text, names: Collection[str], asked: Collection[str]) -> bool:
    """Tells whether a file with no table's suffix starts like one, as Excel's "Unicode Text" does.

    `asked` are those of the `names` that the user gave.
    """
    lines = text.head.splitlines()[:HEADER_LINES]
    tabbed = (pair for pair in pairwise(lines) if all("\t" in line.strip() for line in pair))
    in_doubt = any(count_words(above) < 2 * PROSE_WORDS <= count_words(line) for above, line in tabbed)
    if header := _find_header(text, names):
        width = len(header.columns)
        is_named = header.above_text and any(name in asked for name in header.known)
        below_titles = all(count_words(line) < 2 * PROSE_WORDS for line in lines[: header.line])
        # Commas stand in prose too, so one row of them shows nothing.
        has_rows = len(header.below) > (header.delimiter != "\t") and header.fits
        if is_named or (header.line == 1 < len(header.known)) or (width > 1 and below_titles and has_rows):
            return True
        in_doubt |= below_titles and header.above_text and header.columns[0] in ARTICLE_NAMES
    if in_doubt:
        log.warning(f"{text.name} is read as plain text: if it is a table, name a column with --source_field")
    return False


def table_rows(text: Text, names: Collection[str]) -> Rows:
    header = _find_header(text, names)
    lines = list(islice(io.StringIO(text.head, newline=""), header.line if header else 1))
    if lines and not lines[-1].endswith(("\r", "\n")):  # a wide table's header outruns the head
        _lengthen_head(text)
        header = _find_header(text, names)
    if header:
        yield from header.read(f"{text.name}:{header.line}", _Splitter(text, header).rows())
    elif start := text.head.lstrip(ASCII_SPACE)[:80].splitlines():
        raise UserError(f"{text.name}:1: {NO_HEADER} (the file starts {start[0]!r}): {NAME_THE_COLUMNS}")


def _lengthen_head(text: Text) -> None:
    """Reads on until the head's last line has ended."""
    chunks, size = list(islice(text.chunks, 1)), 0
    for chunk in text.chunks:
        chunks.append(chunk)
        if (size := size + len(chunk)) > MAX_RECORD:
            raise too_large(f"{text.name}:1")
        if "\n" in chunk or "\r" in chunk:
            break
    text.head = "".join(chunks)
    text.chunks = chain([text.head], text.chunks)


def _dialect(start: list[str], header: Header, name: str) -> tuple[dict[str, Any], bool]:
    """Tells how a table is quoted from its first lines, and whether they show that its quotes are just text.

    Excel's way stands unless backslashes or single quotes split more rows well, or as many while
    explaining a quote that Excel would not have written.
    """
    head, edges = "".join(start), re.escape(header.delimiter + "\r\n")
    usual = {"delimiter": header.delimiter, "quotechar": '"', "strict": True}
    escaped, single = usual | {"escapechar": "\\"}, usual | {"quotechar": "'"}

    def has_lone_quote(dialect: dict[str, Any]) -> bool:
        """Looks for a quote inside a cell, where quoting would have doubled or escaped it."""
        quote, escape = dialect["quotechar"], re.escape(dialect.get("escapechar", ""))
        return bool(re.search(f"[^{edges}{quote}{escape} ] *{quote}[^{edges}{quote}]", head))

    def sound_lines(dialect: dict[str, Any]) -> int:
        reader, sound = _split(start, **dialect), False
        with suppress(csv.Error):
            sound = all(len(row) in (0, len(header.columns)) for row in reader)
        return reader.line_num + sound

    unquoted = sound_lines(usual | {"quoting": csv.QUOTE_NONE}) if header.delimiter == "\t" else 0
    fits = [(max(sound_lines(usual), unquoted), False, usual)]
    if {*re.findall(r"(?s)\\(.)", head)} <= {*'"\\\r\n,', header.delimiter} and not has_lone_quote(escaped):
        fits.append((sound_lines(escaped), bool(re.search(rf'\\"[^"{edges}]', head)), escaped))
    if re.search(f"[{edges}]'", head) and not has_lone_quote(single):
        fits.append((sound_lines(single), "''" in head and has_lone_quote(usual), single))
    dialect = single if _SINGLE_QUOTED.match(head) else max(fits, key=lambda fit: fit[:2])[2]
    if dialect is not usual:
        log.info("%s: cells are read as quoted with %s", name, "'" if dialect is single else "backslashes")
    return dialect, has_lone_quote(dialect)


class _Splitter:
    """Splits the lines below a header into rows. In many TSV files quotes are text, and must join no rows."""

    def __init__(self, text: Text, header: Header) -> None:
        self._text, self._width, self._delimiter = text, len(header.columns), header.delimiter
        start = list(io.StringIO(text.head, newline=""))[header.line - 1 :]
        self._dialect, self._unquoted = _dialect(start, header, text.name)
        self._ending = start[0][len(start[0].rstrip("\r\n")) :]
        self._quoted = start[0].startswith(('"', "'")) or re.search(r'[^\t\r\n]""|""[^\t\r\n]', text.head)
        self._open_quotes = len(_OPEN_QUOTE.findall(text.head))
        self._is_padded = f"{header.delimiter} " in start[0]  # as in "id, text"
        self._lines = islice(text.ended_lines(""), header.line, None)
        self._returned: deque[tuple[int, str]] = deque()  # lines to be read again
        self._warned = False

    def rows(self) -> Iterator[tuple[str, list[str]] | BadRecord]:
        return convert_each(self._row, iter(self._next_line, None))

    def _next_line(self) -> tuple[int, str] | None:
        return self._returned.popleft() if self._returned else next(self._lines, None)

    def _row(self, first: tuple[int, str]) -> tuple[str, list[str]]:
        place, taken = f"{self._text.name}:{first[0]}", [first]

        def lines() -> Iterator[str]:
            yield first[1]
            size = len(first[1])
            # A quote that opens among returned lines would fail as the one before it did, so it joins none.
            for numbered in () if self._returned else self._lines:
                taken.append(numbered)
                size += max(len(numbered[1]), 32)  # short lines cost more memory than their characters
                if size > MAX_RECORD:
                    raise too_large(place, "look for a quote that is never closed")
                yield numbered[1]

        try:
            cells = next(_split(lines(), **self._dialect))
            are_text = self._quotes_are_text([line for _, line in taken], len(cells), place)
        except csv.Error as error:
            if not (are_text := self._delimiter == "\t"):
                cure = 'close each quoted text, and write a quote inside one as ""'
                raise BadRecord(place, f"the quotes do not pair up ({error}): {cure}") from None
        if are_text:
            cells = first[1].rstrip("\r\n").split("\t")
            self._returned.extendleft(reversed(taken[1:]))
        elif self._width == len(taken) == 1 < len(cells) and _PROSE_COMMAS.fullmatch(first[1]):
            cells = [first[1].rstrip("\r\n")]  # where ";" parts cells, a comma needs no quotes
        elif not self._is_padded:
            cells = self._with_spaces([line for _, line in taken], cells)
        self._text.checked("".join(cells), first[0])
        return place, cells if first[1].strip(ASCII_SPACE) else []

    def _with_spaces(self, lines: list[str], cells: list[str]) -> list[str]:
        """Gives back the spaces that cells start with, unless they stand before an opening quote."""
        with suppress(csv.Error):
            spaced = next(csv.reader(lines, **self._dialect))
            if [cell.lstrip(" ") for cell in spaced] == [cell.lstrip(" ") for cell in cells]:
                return spaced
        return cells

    def _quotes_are_text(self, lines: list[str], cells: int, place: str) -> bool:
        """Tells whether the lines that quotes would make one row of `cells` cells are each a TSV row."""
        is_tsv = self._delimiter == "\t"
        if any(line.strip() and line.count(self._delimiter) != self._width - 1 for line in lines):
            return False
        if is_tsv and (self._unquoted or cells < self._width):
            return bool(lines[0].strip())
        # Spreadsheets and the csv module end a row with CR LF, and a line inside a cell with LF.
        ends_differ = any(line[len(line.rstrip("\r\n")) :] != self._ending for line in lines[:-1])
        has_paragraphs = self._width == 1 and not all(map(str.strip, lines))
        if len(lines) == 1 or self._quoted or ends_differ or has_paragraphs or '""' in "".join(lines):
            return False
        are_rows = is_tsv and (self._width > 1 or self._open_quotes < 2)
        if not self._warned:
            as_rows = "each read as a row: if they are one text, use CSV"
            as_one = "read as one row: if each is a row, remove the quote or quote each cell"
            log.warning(f"{place}: a quote spans {len(lines)} lines, {as_rows if are_rows else as_one}")
        self._warned = True
        return are_rows
