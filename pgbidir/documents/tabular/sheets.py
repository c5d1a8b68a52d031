"""Reads Excel workbooks, through the optional openpyxl. Each cell becomes the text that it shows."""

import logging
import re
import warnings
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

from pgbidir.documents.fields import ARTICLE_NAMES
from pgbidir.documents.records import MAX_DOCUMENT, Rows, listed
from pgbidir.documents.sources import Source, library_errors, unpacked_size
from pgbidir.documents.tabular.headers import HEADER_LINES, NAME_THE_COLUMNS, NO_HEADER, Header, likeliest
from pgbidir.documents.tabular.number_formats import show_number, show_text
from pgbidir.documents.tabular.values import NoValue, Shown
from pgbidir.errors import UserError

# Built-in formats by number, where openpyxl has none or a wrong one. Most are dates and times whose look
# depends on the country of whoever opens the file, and these get ISO 8601's.
_BUILT_IN = {
    **dict.fromkeys([14, *range(27, 32), 36, *range(50, 59), *range(71, 75), 81], "yyyy-mm-dd"),
    **dict.fromkeys([*range(32, 36), 75, 76], "hh:mm:ss"),
    **dict.fromkeys([22, 77], "yyyy-mm-dd hh:mm"),
    44: '"$"#,##0.00;"$"(#,##0.00);"$"-',
    47: "mm:ss.0",
}

log = logging.getLogger(__name__)


def sheet_rows(source: Source, names: Collection[str], asked: Collection[str]) -> Rows:
    """Yields the rows of each visible sheet that has the likeliest sheet's column of articles."""
    cure = "save it again as .xlsx or CSV"
    with source.seekable() as file, library_errors(source.name, "'pgbidir[excel]'", "damaged", cure):
        if unpacked_size(file) > MAX_DOCUMENT:
            raise UserError(f"{source.name}: unpacks to over {MAX_DOCUMENT:,} bytes: save it as CSV")
        sheets = {values.title: (values, formulas) for values, formulas in _load(file)}
        visible = {title: pair for title, pair in sheets.items() if pair[0].sheet_state == "visible"}
        headers = {title: header for title in visible if (header := _header(_cells(*visible[title]), names))}
        if not headers:
            raise UserError(f"{source.name}: {NO_HEADER} in {listed(sheets)}: {NAME_THE_COLUMNS}")
        chosen = _choose(headers, [*asked, *ARTICLE_NAMES])
        if len(sheets) > 1:
            left_out = [title for title in sheets if title not in chosen]
            others = f", not {listed(left_out)}: save one on its own to read it" if left_out else ""
            log.warning("%s: reading the sheet(s) %s%s", source.name, listed(chosen), others)
        for title in chosen:
            place, header = f"{source.name}: sheet {title!r}, row", headers[title]
            rows = ((f"{place} {number}", cells) for number, cells in enumerate(_cells(*sheets[title]), 1))
            padding = [""] * len(header.columns)
            below = islice(rows, header.line, None)
            padded = ((at, cells + padding[len(cells) :]) for at, cells in below if any(cells))
            yield from header.read(f"{place} {header.line}", padded)


def _load(file: IO[bytes]) -> Iterator[tuple[Any, Any]]:
    """Gives each sheet twice, since openpyxl shows either a formula or the value that was saved with it."""
    from openpyxl import load_workbook

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and the like, which it would not save
    load = partial(load_workbook, file, read_only=True, keep_links=False)
    book = load(data_only=True)
    # Dates stay numbers, since openpyxl would turn one that is out of range into an error.
    book._date_formats = set()
    return zip(book.worksheets, load().worksheets, strict=True)


def _cells(values: Any, formulas: Any) -> Iterator[list[str]]:
    """Yields each row up to its last filled cell. Empty cells with a style can reach the sheet's edge."""
    from openpyxl.cell.read_only import EMPTY_CELL

    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state too small a size, which would cut rows off
    for row, typed in zip(values.rows, formulas.values, strict=True):
        texts = ((cell.column, _text(cell, typed[cell.column - 1])) for cell in row if cell is not EMPTY_CELL)
        filled = {column: text for column, text in texts if text or isinstance(text, Shown)}
        yield [filled.get(column, "") for column in range(1, max(filled, default=0) + 1)]


def _text(cell: Any, formula: object) -> str:
    value = cell.value
    if cell.data_type == "e" or (value is None and cell.data_type == "n" and formula):
        return NoValue(value or getattr(formula, "text", formula))  # an array formula is an object
    if value is None or isinstance(value, bool):
        return {None: "", True: "TRUE", False: "FALSE"}[value]
    number_format, epoch = _format_of(cell), cell.parent.parent.epoch
    if isinstance(value, str):
        # Excel spells a control character, such as CR, as _x000D_.
        text = re.sub("_x(00[01][0-9A-F])_", lambda match: chr(int(match[1], 16)), value)
        return show_text(text, number_format)
    if cell.data_type == "d":  # Strict Open XML stores a date as text
        from openpyxl.utils.datetime import to_excel

        if number_format == "General":
            return Shown(str(value).removesuffix(" 00:00:00"))
        value = to_excel(value, epoch)
    return show_number(value, number_format, epoch)


def _format_of(cell: Any) -> str:
    try:
        return _BUILT_IN.get(cell.style_array.numFmtId) or cell.number_format or "General"
    except IndexError:  # some programs name a style that they do not write
        return "General"


def _header(rows: Iterator[list[str]], names: Collection[str]) -> Header | None:
    start = [[], *islice(rows, 2 * HEADER_LINES)]
    lines = range(1, len(start))[:HEADER_LINES]
    return likeliest(Header(line, iter(start[line:]), names, not any(start[line - 1])) for line in lines)


def _choose(headers: dict[str, Header], articles: list[str]) -> list[str]:
    """Lists the sheets that have the best-named column of articles, among the sheets that hold text."""
    titles = [title for title in headers if headers[title].above_text] or list(headers)
    column = next((name for name in articles if any(name in headers[title].known for title in titles)), "")
    return [title for title in headers if column in headers[title].known] or titles[:1]
