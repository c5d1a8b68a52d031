"""Takes the prose out of a PDF, which marks no paragraphs: they are told from places and type sizes."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from statistics import median, mode
from typing import Any, NamedTuple

from pgbidir.text.readers.records import MAX_RECORD

_MARGIN = 0.1  # the share of a page's height, at its top and its foot, where running heads stand
_CELL_WORDS = 5  # the most words in a line of a table's cell
_CAPTION = re.compile(r"(Figure|Fig\.|Table|Listing|Exhibit) [A-Z]?\d+(\.\d+)?([:.]| [-–—]| [A-Z])")
_PAGE_NUMBER = re.compile(r"\W*(page )?\d+( ?(of|/) ?\d+)?\W*", re.IGNORECASE)
_CONTENTS_LINE = re.compile(r"(\. ?){6}\s*\w+$")
_ENDED = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
_BULLET = re.compile(r"[•◦▪‣●\uf0b7]\s*")
_NO_CHARACTER = re.compile(r"\(cid:\d+\)")  # how pdfminer spells a glyph that the font does not name


class _Style(NamedTuple):
    size: int
    bold: bool
    monospaced: bool


@dataclass
class _Block:
    """Neighbouring lines in one style."""

    lines: list[str]
    widths: list[float]
    style: _Style
    in_margin: bool

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def pdf_prose(data: bytes) -> str:
    """Gives the paragraphs, parted by blank lines. Their line ends and hyphens stay as they are printed."""
    from pdfminer.high_level import extract_pages
    from pdfminer.layout import LAParams

    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of faults in colours and fonts
    blocks: list[_Block] = []
    styles: Counter[_Style] = Counter()
    for page in extract_pages(io.BytesIO(data), laparams=LAParams(all_texts=True)):
        for block in _blocks_of(page):
            blocks.append(block)
            styles[block.style] += len(block.text)
        if styles.total() > MAX_RECORD:
            raise OverflowError
    if not blocks:
        return ""
    body = styles.most_common(1)[0][0]
    return _joined(_without_page_furniture(blocks, body), body)


def _blocks_of(page: Any) -> Iterator[_Block]:
    from pdfminer.layout import LTFigure, LTTextBoxHorizontal

    # A figure's text is its labels, unless the whole page is drawn as one figure.
    in_figures = [item for figure in page if isinstance(figure, LTFigure) for item in figure]
    own, drawn = (
        [item for item in items if isinstance(item, LTTextBoxHorizontal)] for items in (page, in_figures)
    )
    boxes = own or drawn
    narrow = [box for box in boxes if all(len(line.get_text().split()) <= _CELL_WORDS for line in box)]
    for box in boxes:
        is_cell = box in narrow and any(other is not box and box.is_voverlap(other) for other in narrow)
        if is_cell and not _ENDED.search(box.get_text().strip()):
            continue
        in_margin = box.y1 < _MARGIN * page.height or box.y0 > (1 - _MARGIN) * page.height
        for style, group in groupby(_styled_lines(box), itemgetter(0)):
            lines = [line for _, line in group]
            yield _Block(list(map(_text_of, lines)), [line.width for line in lines], style, in_margin)


def _styled_lines(box: Any) -> Iterator[tuple[_Style, Any]]:
    """Pairs lines with their styles. Inside a sentence, a line in code's type is still part of it."""
    unfinished = None
    for line in box:
        if (text := _text_of(line)) and not _CONTENTS_LINE.search(text):
            style = _style_of(line)
            style = unfinished if unfinished and style.monospaced else style
            unfinished = None if _ENDED.search(text) else style
            yield style, line


def _text_of(line: Any) -> str:
    return " ".join(_NO_CHARACTER.sub("", line.get_text()).split())


def _style_of(line: Any) -> _Style:
    glyphs = [glyph for glyph in line if hasattr(glyph, "fontname") and glyph.get_text().strip()]
    fonts = {str(glyph.fontname).lower() for glyph in glyphs}
    return _Style(
        round(mode(glyph.size for glyph in glyphs)),
        all(re.search("bold|black|cmbx|-medi", font) for font in fonts),
        all(re.search("courier|mono|consol|menlo|cmtt", font) for font in fonts),
    )


def _without_page_furniture(blocks: list[_Block], body: _Style) -> Iterator[_Block]:
    """Leaves out running heads, page numbers, captions, code and small print."""
    in_margins = Counter(re.sub(r"\d+", "", block.text) for block in blocks if block.in_margin)
    for block in blocks:
        is_running = block.in_margin and in_margins[re.sub(r"\d+", "", block.text)] > 1
        is_code = block.style.monospaced and not body.monospaced
        is_small = block.style.size < 0.8 * body.size
        is_label = _PAGE_NUMBER.fullmatch(block.text) or _CAPTION.match(block.text)
        if not (is_running or is_code or is_small or is_label):
            yield block


def _joined(blocks: Iterator[_Block], body: _Style) -> str:
    """Joins the blocks, mending each sentence that a column, a page or a footnote has broken."""
    paragraphs: list[list[str]] = []
    unfinished: list[str] = []  # the last paragraph of body text, if it stops in mid-sentence
    kept, full_line = list(blocks), False
    usual_width = median([width for block in kept if block.style == body for width in block.widths] or [0])
    for block in kept:
        goes_on = unfinished and block.style == body and (full_line or block.text[0].islower())
        if not goes_on:
            paragraphs.append([])
        paragraph = unfinished if goes_on else paragraphs[-1]
        paragraph += [
            _BULLET.sub("\n- ", line, count=1) if _BULLET.match(line) else line for line in block.lines
        ]
        if block.style == body:
            unfinished = [] if _ENDED.search(block.text) else paragraph
            full_line = block.widths[-1] > 0.85 * usual_width
        elif block.style.size >= body.size:
            unfinished = []  # a heading
    return re.sub(r"\n{3,}", "\n\n", "\n\n".join(map("\n".join, paragraphs)))
