"""Finds the lines of a PDF among the glyphs that PDFium reports, in the order in which they are drawn."""

import ctypes
import logging
import math
import re
import threading
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from itertools import chain, groupby, pairwise
from statistics import mode
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from pgbidir.documents.prose.blocks import BULLET, raised
from pgbidir.documents.records import MAX_RECORD

log = logging.getLogger(__name__)

_ONE_AT_A_TIME = threading.Lock()  # PDFium must not run in two threads
_LABEL = re.compile(rf"{BULLET.pattern}|[-–o]|\(?[\d.]+[.)]")  # of a list's item
_STAMP = 200  # characters: a page with fewer, and a large picture, is a scan
# Accents that are drawn as glyphs of their own, and the combining ones that they stand for.
_ACCENTS = {
    **{accent: unicodedata.normalize("NFKD", accent)[-1] for accent in "´˜¯˘˙¨˚˝¸˛"},
    **{"`": "\u0300", "ˆ": "\u0302", "^": "\u0302", "~": "\u0303", "ˇ": "\u030c"},
}


class Style(NamedTuple):
    size: float  # in points
    bold: bool
    monospaced: bool


class Glyph(NamedTuple):
    text: str  # with a space before it, if it starts a word
    left: float
    right: float
    y: float  # of its baseline, from the foot of the page
    style: Style


class Line(NamedTuple):
    text: str
    left: float
    right: float
    y: float
    style: Style
    page: int
    height: float  # as a share of the page's

    @property
    def width(self) -> float:
        return self.right - self.left


def read_lines(data: bytes, name: str) -> list[Line]:
    """Returns the lines of all pages, and warns of the pages that are pictures of text."""
    lines: list[Line] = []
    scans, size = [], 0
    with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(data)) as document:
        for number, page in enumerate(document, 1):
            with closing(page):
                glyphs, turn = _glyphs(page)
                box = page.get_bbox()
                foot, top = sorted((complex(*corner) * turn).imag for corner in (box[:2], box[2:]))
                lines += _lines(glyphs, number, foot, top)
                scans += [number] if len(glyphs) < _STAMP and _is_picture(page, bool(glyphs)) else []
            if (size := size + len(glyphs)) > MAX_RECORD:
                raise OverflowError
    if scans and lines:
        pages = f"page{'s' * (len(scans) > 1)} {', '.join(map(str, scans[:20]))}{', ...' * (len(scans) > 20)}"
        log.warning(f"{name}: only a picture is on {pages}, which is not read: a scan needs OCR first")
    return lines


def _is_picture(page: pypdfium2.PdfPage, has_text: bool) -> bool:
    bounds = [image.get_bounds() for image in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])]
    area = sum((right - left) * (top - foot) for left, foot, right, top in bounds)
    return area > has_text * math.prod(page.get_size()) / 3


def _glyphs(page: pypdfium2.PdfPage) -> tuple[list[Glyph], complex]:
    """Returns the glyphs that run in the page's main direction, and the turn that has set them upright.

    Points are complex numbers here, so that to turn one is to multiply it.
    """
    text = page.get_textpage()
    by_turn: dict[complex, list[Glyph]] = defaultdict(list)
    box, matrix, font = pdfium.FS_RECTF(), pdfium.FS_MATRIX(), ctypes.create_string_buffer(256)
    x, y, space = ctypes.c_double(), ctypes.c_double(), ""
    for index in range(text.count_chars()):
        character = chr(min(pdfium.FPDFText_GetUnicode(text, index), 0x10FFFF))
        if character in "\x02\ufffe\xad" and pdfium.FPDFText_IsHyphen(text, index):
            character = "-"
        elif character.isspace() or character < " ":
            space = " " if character in " \t\xa0" else space
            continue
        pdfium.FPDFText_GetLooseCharBox(text, index, box)
        pdfium.FPDFText_GetCharOrigin(text, index, x, y)
        pdfium.FPDFText_GetMatrix(text, index, matrix)
        pdfium.FPDFText_GetFontInfo(text, index, font, len(font), None)
        style = _style(font.value, pdfium.FPDFText_GetFontSize(text, index) * math.hypot(matrix.c, matrix.d))
        turn = 1j ** (-round(math.atan2(matrix.b, matrix.a) / math.pi * 8) % 16 / 4)  # in sixteenths
        origin = complex(x.value, y.value) * turn
        right = max((complex(box.left, box.bottom) * turn).real, (complex(box.right, box.top) * turn).real)
        by_turn[turn].append(Glyph(space + character, origin.real, right, origin.imag, style))
        space = ""
    turn = max(by_turn, key=lambda turn: len(by_turn[turn]), default=1)
    return by_turn[turn], turn


@lru_cache
def _style(font: bytes, size: float) -> Style:
    return Style(
        max(round(abs(size) * 2) / 2, 0.5),
        bool(re.search(rb"(?i)bold|black|cmbx|-medi\b|-mediital", font)),
        bool(re.search(rb"(?i)courier|mono(?!type)|nimbusmon|consol|menlo|cmtt", font)),
    )


def _lines(glyphs: list[Glyph], page: int, foot: float, top: float) -> Iterator[Line]:
    runs = _with_initials(list(_drawn_first(_runs(_with_accents(glyphs)))))
    usual = mode([glyph.style.size for glyph in glyphs] or [0])
    # A footnote starts with its mark, in small print.
    notes = {re.split(r"\D", _spelled(run))[0] for run in runs if run[0].style.size < usual}
    for run in runs:
        styles = [glyph.style for glyph in run if glyph.text[-1].isalnum()] or [run[0].style]
        size, y = mode(style.size for style in styles), mode(glyph.y for glyph in run)
        style = Style(size, all(one.bold for one in styles), all(one.monospaced for one in styles))
        if text := _text(run, y, size, notes):
            yield Line(text, run[0].left, run[-1].right, y, style, page, (y - foot) / (top - foot or 1))


def _spelled(glyphs: list[Glyph]) -> str:
    return "".join(glyph.text for glyph in glyphs).strip()


def _with_accents(glyphs: list[Glyph]) -> list[Glyph]:
    """Puts each accent that is drawn apart on the letter that it stands over."""
    for place, accent in [pair for pair in enumerate(glyphs) if pair[1].text[-1] in _ACCENTS]:
        middle = (accent.left + accent.right) / 2
        for near in range(max(place - 100, 0), min(place + 100, len(glyphs))):
            text, left, right, y, style = glyphs[near]
            is_letter = text[-1:].isalpha() and text[-1] not in _ACCENTS
            if is_letter and left < middle < right and abs(y - accent.y) < style.size / 2:
                text = accent.text[:-1] + text.strip() if near == place + 1 else text  # it has the space
                text = unicodedata.normalize("NFC", text.replace("ı", "i") + _ACCENTS[accent.text[-1]])
                glyphs[near], glyphs[place] = glyphs[near]._replace(text=text), accent._replace(text="")
                break
    return [glyph for glyph in glyphs if glyph.text]


def _runs(glyphs: list[Glyph]) -> Iterator[list[Glyph]]:
    """Cuts the glyphs where the baseline changes by more than a superscript's, and between columns."""
    rows: list[list[list[Glyph]]] = [[[glyph]] for glyph in glyphs[:1]]
    for last, glyph in pairwise(glyphs):
        run, (small, large) = rows[-1][-1], sorted([glyph.style.size, last.style.size])
        gap = max(glyph.left - last.right, last.left - glyph.right)
        if abs(glyph.y - last.y) >= min(0.7 * large, 1.1 * small):
            rows.append([[glyph]])
        elif gap > 2 * large and not _LABEL.fullmatch(_spelled(run[:8])):
            rows[-1].append([glyph._replace(text=" " + glyph.text)])
        else:
            run.append(glyph._replace(text=" " + glyph.text) if gap > 0.2 * large else glyph)
    for place, row in enumerate(rows):
        # One row alone with a gap after each word is a justified line.
        is_alone = sum(len(other) > 1 for other in rows[max(place - 1, 0) : place + 2]) == 1
        is_line = is_alone and not any(" " in _spelled(run) for run in row)
        yield from [list(chain.from_iterable(row))] if is_line else row


def _drawn_first(runs: Iterable[list[Glyph]]) -> Iterator[list[Glyph]]:
    """Leaves out the runs that are drawn over themselves, for bold or a shadow. PDFium misses some."""
    seen: set[tuple[str, int, int]] = set()
    for run in runs:
        places = [(glyph.text[-1], round(glyph.left), round(glyph.y)) for glyph in run]
        if not all(
            any((text, x + i, y + j) in seen for i in (-1, 0, 1) for j in (-1, 0, 1)) for text, x, y in places
        ):
            seen.update(places)
            yield run


def _with_initials(runs: list[list[Glyph]]) -> list[list[Glyph]]:
    """Puts each drop cap before the top line beside it."""
    words = Counter(re.findall(r"\w+", " ".join(map(_spelled, runs)).lower()))
    for place, (cap, *rest) in enumerate(runs):
        letter, size = cap.text.strip(), cap.style.size
        if rest or not letter.isupper():
            continue
        smaller = (
            run for run in runs[max(place - 5, 0) : place + 5] if run and run[0].style.size < size / 1.8
        )
        beside = [run for run in smaller if abs(run[0].left - cap.right) < size > abs(run[0].y - cap.y)]
        if run := max(beside, key=lambda run: run[0].y, default=None):
            word = re.split(r"\W", _spelled(run).lower())[0]
            # "A" and "I" are words too. They are taken for one if the page has the next word elsewhere.
            is_word = letter in "AI" and words[word] > 1 and word[1:] and not words[letter.lower() + word]
            run[0] = run[0]._replace(text=letter + " " * bool(is_word) + run[0].text.strip(), left=cap.left)
            runs[place] = []
    return list(filter(None, runs))


def _text(run: list[Glyph], y: float, size: float, notes: Collection[str]) -> str:
    """Spells a line whose baseline is at `y`, without the marks of notes."""
    groups = groupby(run, lambda glyph: glyph.y > y + 0.15 * size and glyph.style.size < 0.9 * size)
    pieces = [(is_raised, "".join(glyph.text for glyph in group)) for is_raised, group in groups]
    text = ""
    for (is_raised, piece), (_, after) in zip(pieces, [*pieces[1:], (False, "")], strict=True):
        text += raised(text, piece, after, piece.strip() in notes) if is_raised and text else piece
    return " ".join(text.split()).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
