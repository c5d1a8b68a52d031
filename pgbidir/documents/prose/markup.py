"""Turns HTML into blocks, as a browser shows it. Pages, mail, Markdown, Word and RTF all come this way.

Code, tables of data, captions and what is hidden or struck out are left out.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import lxml.html
from lxml.etree import iterwalk
from lxml.html import HtmlElement

from pgbidir.documents.document import Block, Document, Kind
from pgbidir.documents.prose.blocks import assembled, raised
from pgbidir.text.rewrites import WITHOUT_TERMINAL_CODES, rewrite

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = frozenset(
    "p div li ul ol dl dt dd blockquote section article main header footer nav aside form fieldset address "  # noqa: SIM905
    "details summary center hr pre table tr td th figure figcaption caption body".split()
).union(_HEADINGS)
_NEVER_PROSE = frozenset(
    "title script style noscript template svg canvas iframe object video audio select textarea "  # noqa: SIM905
    "dialog nav pre figcaption caption del s strike rt rp annotation".split()
)
_UNSEEN_STYLE = re.compile(
    r"(?i)display:\s*none|visibility:\s*hidden|line-through|mso-hide:\s*all"
    r"|clip:\s*rect\([01](px)?[ ,]+[01]|clip-path:\s*inset\((50|100)%|(left|text-indent):\s*-\d{4}"
)
_UNSEEN_CLASS = re.compile(
    r"(?i)(?<!not-)\bsr-only|visually-?hidden|screen-?reader|show-for-sr|element-invisible|offscreen"
    r"|tooltip-?(text|content)|rollover-block|mw-editsection|headerlink|footnote-backref|admonition-title"
)
_BACK_MATTER = re.compile(
    r"(^| )(doc-(endnotes|footnote|bibliography)|(foot|end)notes?(-\d+)?|gmail_signature|moz-signature)( |$)"
)
_LONGEST_HINT = 1000  # characters: a longer element with such a class, as "has-offscreen-menu", is seen
_LAYOUT_CELL = 500  # characters: a table with no header and a cell this long lays out a page


class Found(NamedTuple):
    block: Block
    element: HtmlElement  # the one that it stands in
    linked: int  # how many of its characters are in links


def whole(html: str, title: str = "") -> Document:
    """Reads a text that is all its author's. Its title is the given one, or an opening top heading."""
    found = list(blocks(shown(parsed(html))))
    if found and found[0].element.tag == "h1" and title in ("", found[0].block.text):
        title = found.pop(0).block.text
    return assembled((one.block for one in found), title)


def parsed(html: str) -> HtmlElement:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # libxml2 ends the page at these tags, where a browser reads on.
    html = re.sub(r"(?i)</(body|html)\s*>", "", rewrite(html, (WITHOUT_TERMINAL_CODES,)))
    html = re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", html)  # lxml refuses them in a text
    page = lxml.html.document_fromstring(f"<html><body>{html}".encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        raise RecursionError
    return page


def shown(page: HtmlElement) -> HtmlElement:
    """Empties the elements that are no prose. They stay, so that a block still parts the text around it."""
    for element in [element for element in page.body.iterdescendants() if _is_never_prose(element)]:
        element.clear(keep_tail=True)
    return page


def _is_never_prose(element: HtmlElement) -> bool:
    if element.tag == "table" and element.get("role") != "presentation":
        rows = [[len(cell.text_content().strip()) for cell in row] for row in element.xpath("tr | */tr")]
        has_columns = any(sum(map(bool, row)) > 1 for row in rows)
        has_header = element.xpath("caption | thead | tr/th | tbody/tr/th")
        return bool(has_header) or (has_columns and all(size < _LAYOUT_CELL for row in rows for size in row))
    if element.tag == "a" and "#" in element.get("href", "") and not (element.text or "").strip("¶#§↑ "):
        # A note's mark, or the sign that ends a heading. The "§" of "§ 12" is neither.
        return element.find("sup") is not None or not (len(element) or (element.tail or "").strip())
    return bool(
        element.tag in _NEVER_PROSE
        or (element.tag == "sup" and element.find(".//a") is not None)  # a note's mark
        or element.get("role") in ("doc-noteref", "tooltip")
        or (element.tag == "li" and element.xpath("(. | p)/input[@type='checkbox'][not(@checked)]"))
        or element.get("hidden", "until-found").lower() != "until-found"
        or _UNSEEN_STYLE.search(element.get("style", ""))
        or (_UNSEEN_CLASS.search(element.get("class", "")) and len(element.text_content()) < _LONGEST_HINT)
    )


def blocks(page: HtmlElement) -> Iterator[Found]:
    """Yields the text between the edges of block elements."""
    around: list[tuple[HtmlElement, Kind, int]] = [(page, "paragraph", 0)]
    pieces: list[str] = []
    linked = open_links = 0
    term = ""
    walk = iterwalk(page, events=("start", "end"))
    for event, element in walk:
        starts = event == "start"
        if element.tag in _BLOCKS:
            parent, kind, level = around[-1]
            for text in filter(str.strip, re.split(r"\n\s*\n", "".join(pieces))):
                # A definition says nothing without its term, so they make one block.
                if parent.xpath(
                    "(self::dt | parent::dt)[following-sibling::*[1][self::dd][normalize-space()]]"
                ):
                    term += re.sub(r"(?<![?!:])$", ":", text.strip()) + " "
                else:
                    yield Found(Block(kind, term + text, level), parent, linked)
                    term = ""
            pieces, linked = [], 0
            if starts:
                around.append((element, *_kind(element, kind, level)))
            else:
                around.pop()
        text = (element.text if starts else element.tail) or ""
        if element.tag == "q":
            text = '"' + text
        elif starts and element.tag == "sup":
            text = raised("".join(pieces[-6:]), element.text_content(), element.tail or "")
            walk.skip_subtree()
        elif starts and element.tag == "math":
            symbols = [symbol for symbol in element.itertext() if symbol.strip()]
            text = "[formula]" if symbols[1:] else "".join(symbols)  # without its layout, a half reads as 12
            walk.skip_subtree()
        pieces.append("\n" if starts and element.tag == "br" else re.sub(r"\s+", " ", text))
        open_links += (element.tag == "a" and "href" in element.attrib) * (1 if starts else -1)
        linked += len(pieces[-1].strip()) if open_links else 0


def _kind(element: HtmlElement, outer: Kind, level: int) -> tuple[Kind, int]:
    """Returns the kind and level of an element's text, given those of the element around it."""
    names = " ".join(element.get(name, "") for name in ("role", "class"))
    if outer in ("quotation", "back matter"):
        return outer, 0
    if element.tag == "blockquote":
        return "quotation", 0
    if _BACK_MATTER.search(f"{names} {element.get('id', '')}" if element.tag == "li" else names):
        return "back matter", 0
    if element.tag in _HEADINGS:
        return "heading", int(element.tag[1])
    return ("item", 0) if element.tag == "li" else (outer, level)
