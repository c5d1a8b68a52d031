"""Reads a PDF. It marks no paragraphs, so they are told from the places and type of its lines."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from pgbidir.documents.document import Block, Document, Kind
from pgbidir.documents.prose.blocks import BULLET, ENDED, assembled
from pgbidir.documents.prose.pdf_lines import Line, Style, read_lines
from pgbidir.text.layout import HYPHEN, join_words

_MARGIN = 0.1  # the share of a page's height, at its top and its foot, where running heads stand
_CELL_WORDS = 5  # the most words in a line of a table's cell
_HEADING_WORDS = 25
_CAPTION = re.compile(r"(Figure|Fig\.|Table|Listing|Exhibit) [A-Z]?\d+(\.\d+)?([:.]| [-–—]| [A-Z])")
_PAGE_NUMBER = re.compile(r"\W*(page )?\d+( ?(of|/) ?\d+)?[^\w.]*", re.IGNORECASE)
_CONTENTS_LINE = re.compile(r"(\. ?){6}\s*\w+$")
_FIGURE = re.compile(r"\W?[\d.,/]*\d[%)]?")
_NUMBERED = re.compile(r"\(?\d{1,2}[.)] ")
_NOTE = re.compile(r"\d{1,3} ?[A-Zh“\"]|[*∗†‡]")

Box = list[Line]  # lines that stand one under the other, in one style


def read(data: bytes, name: str = "") -> Document:
    lines = list(_without_furniture(read_lines(data, name)))
    if not lines:
        return Document()
    styles: Counter[Style] = Counter()
    for line in lines:
        styles[line.style] += len(line.text)
    body = styles.most_common(1)[0][0]
    paragraphs = _paragraphs(_prose(_boxes(lines, body), body), body)
    headings = [box[0] for box in paragraphs if _kind(box, body) == "heading"]
    opening = [line for line in headings if line.page == lines[0].page and line.style.size > body.size]
    top = max(opening, key=lambda line: line.style.size, default=None)
    sizes = sorted({line.style.size for line in headings if line is not top}, reverse=True)
    blocks, title = [], ""
    for box, text in zip(paragraphs, join_words("\0".join(map(_text, paragraphs))).split("\0"), strict=False):
        kind = _kind(box, body)
        if box[0] is top:
            title = text
        elif kind != "back matter" or ENDED.search(text):  # other small print is a label or a stamp
            blocks.append(Block(kind, text, sizes.index(box[0].style.size) + 2 if kind == "heading" else 0))
    return assembled(blocks, title)


def _without_furniture(lines: Sequence[Line]) -> Iterator[Line]:
    """Leaves out running heads, page numbers, tables of contents and rows of figures."""

    def as_head(line: Line) -> tuple[str, float]:
        return re.sub(r"\d+", "", line.text), line.style.size

    heads = Counter(as_head(line) for line in lines if not _MARGIN < line.height < 1 - _MARGIN)
    for line in lines:
        in_margin, words = not _MARGIN < line.height < 1 - _MARGIN, line.text.split()
        is_running = in_margin and (heads[as_head(line)] > 1 or _PAGE_NUMBER.fullmatch(line.text))
        is_figures = sum(bool(_FIGURE.fullmatch(word)) for word in words) > max(3, 0.6 * len(words))
        if not (
            is_running or (is_figures and not ENDED.search(line.text)) or _CONTENTS_LINE.search(line.text)
        ):
            yield line


def _prose(boxes: Sequence[Box], body: Style) -> list[Box]:
    """Leaves out code, captions and a table's cells, which are short and stand beside each other."""

    def may_be_cell(box: Box) -> bool:
        is_short = all(len(line.text.split()) <= _CELL_WORDS for line in box)
        return is_short and box[0].style.size <= body.size and not ENDED.search(box[-1].text)

    rows = Counter((line.page, round(line.y)) for box in filter(may_be_cell, boxes) for line in box)
    return [
        box
        for box in boxes
        if not (may_be_cell(box) and any(rows[line.page, round(line.y)] > 1 for line in box))
        and not _CAPTION.match(box[0].text)
        and box[0].style.monospaced <= body.monospaced
    ]


def _boxes(lines: Sequence[Line], body: Style) -> list[Box]:
    """Groups lines into paragraphs, or the parts of them that stand in one column."""
    prose = [line for line in lines if line.style == body and len(line.text.split()) > _CELL_WORDS]
    drops = [above.y - line.y for above, line in pairwise(prose)]
    spacing = median([drop / body.size for drop in drops if 0.8 < drop / body.size < 2.6] or [1.2])
    boxes: list[Box] = []
    for line in lines:
        # Columns may be drawn a row at a time, so the line above is not always the one before.
        box = next((box for box in reversed(boxes[-3:]) if _goes_under(box, line, spacing, body)), None)
        if box:
            box.append(line)
        elif not _PAGE_NUMBER.fullmatch(line.text):
            boxes.append([line])
    return boxes


def _goes_under(box: Box, line: Line, spacing: float, body: Style) -> bool:
    above, size = box[-1], box[0].style.size
    spacing = max(spacing, 1.8 if size > 1.2 * body.size else 1.2)  # a title's lines may stand far apart
    is_near = 0 < above.y - line.y < 1.25 * spacing * size and above.page == line.page
    overlaps = line.left < above.right and above.left < line.right
    if not ENDED.search(above.text):  # inside a sentence, a line in code's type is still part of it
        fits = line.style == box[0].style or (line.style.size == size and line.text[0].islower())
        return is_near and overlaps and (fits or (line.style.monospaced and len(above.text) > 30))
    starts_anew = line.left > above.left + 0.5 * size or above.right < line.right - 8 * size
    return is_near and overlaps and line.style == box[0].style and not starts_anew


def _kind(box: Box, body: Style) -> Kind:
    first, words = box[0], sum(len(line.text.split()) for line in box)
    is_stamp = first.height < _MARGIN and box[-1].page == first.page and not ENDED.search(box[-1].text)
    is_note = _NOTE.match(first.text) and first.height < 0.6
    if is_stamp or first.style.size < (0.95 if is_note else 0.8) * body.size:
        return "back matter"
    stands_out = first.style.size > (0.95 if first.style.bold > body.bold else 1.08) * body.size
    is_sentence = box[-1].text.endswith((".", ",")) or first.text[0].islower()
    return "heading" if stands_out and words <= _HEADING_WORDS and not is_sentence else "paragraph"


def _paragraphs(boxes: Sequence[Box], body: Style) -> list[Box]:
    """Joins the boxes of each sentence that a column, a page or a footnote has broken."""
    paragraphs: list[Box] = []
    unfinished: Box = []  # the last paragraph of body text, if it stops in mid-sentence
    width = median([line.width for box in boxes for line in box if line.style == body] or [0])
    for box in boxes:
        first = box[0]
        is_cut = bool(unfinished) and unfinished[-1].width > 0.85 * width
        is_wide = max(line.width for line in box) > 0.85 * width  # or it may be a part of a figure
        goes_on = (first.text[0].islower() or (is_cut and is_wide)) and not BULLET.match(first.text)
        if first.style == body and unfinished and goes_on:
            unfinished += box
        else:
            paragraphs.append(list(box))
            if first.style == body and (is_wide or not is_cut):
                unfinished = paragraphs[-1]
            elif _kind(box, body) == "heading":
                unfinished = []
        if unfinished and ENDED.search(unfinished[-1].text):
            unfinished = []
    return paragraphs


def _text(box: Box) -> str:
    """Undoes a paragraph's wrapping. A line that stops well short of the others keeps its end."""
    full, pieces = 0.75 * max(line.width for line in box), [box[0].text]
    for above, line in pairwise(box):
        is_wrapped = (above.width > full or line.text[0].islower()) and not BULLET.match(line.text)
        is_wrapped = is_wrapped and not _NUMBERED.match(line.text)
        pieces += ["\n" if not is_wrapped or re.search(r"\w[-‐–]$", above.text) else " ", line.text]
    text = re.sub(r"[-‐]\n(?=[^\W\d])(?!(and|or) )", HYPHEN, "".join(pieces))
    return re.sub(r"(?<=\w[-‐–])\n(?!(and|or) )", "", text)
