"""Reads a web page's article. trafilatura says which blocks are the article, and `markup` spells them.

trafilatura's own text will not do: it drops words inside a sentence for their tags, as a date in <time>.
"""

import re
import warnings
from collections import Counter
from copy import deepcopy

from lxml.html import HtmlElement

from pgbidir.documents.document import Block, Document
from pgbidir.documents.prose import markup
from pgbidir.documents.prose.blocks import ENDED, assembled
from pgbidir.documents.prose.markup import Found
from pgbidir.text.tokenizer import ngrams

with warnings.catch_warnings(action="ignore"):  # of a library that only its downloader needs
    import trafilatura

_RUN = 3  # words in the runs by which a block is found in trafilatura's text
_REPEATED = 100  # characters: a longer block that comes again is a copy for another size of screen
_CALL = re.compile(  # with a link in it, a block that starts so sends the reader elsewhere
    r"(?i)\W*((read|see) (more|also|next)|also (on|read)|related|more|watch|tags)( \S+)?:"
    r"|\W*(follow\b.{0,60}\bon (twitter|facebook|instagram)"
    r"|(sign up|subscribe)\b.{0,60}\bnewsletter|click here)"
)
_LEAST = 250  # characters: where trafilatura finds fewer, it guesses
_FURNITURE = re.compile(
    r"(?i)((site|page|main|left|right|top)[-_]?)?(comments?|respond|footer|header|aside|sidebar|nav|menu|related|ads?"
    r"|promo|newsletter|cookies?|consent|share|social)([-_]?(\d+|area|bar|banner|box|list|links|notice|posts))?"
)


def read(html: str, name: str = "") -> Document:
    page = markup.parsed(html)
    titles = [*page.xpath("//meta[@property='og:title']/@content"), *page.xpath("//title/text()")[:1]]
    found = list(markup.blocks(markup.shown(page)))
    title = _title(found, titles)
    blocks = [block for block in _article(page, found) if block.text != title]
    while blocks and blocks[-1].level:  # it stood over a list of links
        blocks.pop()
    return assembled(blocks, title if blocks else "")


def _article(page: HtmlElement, found: list[Found]) -> list[Block]:
    """Returns the blocks that trafilatura takes, and those among them that it wrongly skips."""
    places = [_place(one.element) for one in found]
    taken = _taken(page, found)
    sizes: Counter[object] = Counter()
    for number in taken:
        sizes[places[number]] += len(found[number].block.text)
    # It drops a paragraph for a word in an id, and may stop at a break in the article.
    usual = {place for place, size in sizes.items() if size > 0.3 * sizes.total()}
    inside = range(min(taken, default=0), max(taken, default=0))
    blocks, seen = [], set()
    for number, (block, _, linked) in enumerate(found):
        if block.kind in ("quotation", "heading"):
            is_skipped = number in inside and (block.kind == "quotation" or number + 1 in taken)
        else:
            is_skipped = places[number] in usual and bool(ENDED.search(block.text))
        is_teaser = linked and (_CALL.match(block.text) or (block.level and linked > 0.8 * len(block.text)))
        if (number in taken or is_skipped) and not is_teaser and block.text not in seen:
            blocks.append(block)
            seen.add(block.text if len(block.text) > _REPEATED else "")
    return blocks


def _taken(page: HtmlElement, found: list[Found]) -> set[int]:
    """Returns the numbers of the article's blocks, by trafilatura, or on a small page by its tags."""
    copy = deepcopy(page)
    for element in copy.xpath("//p//button | //p//time | //p//label"):
        element.tag = "span"
    article = trafilatura.extract(copy, include_comments=False, favor_precision=True) or ""
    if len(article) < 2 * _LEAST:  # it may have taken a notice, and left the article for its class's name
        wider = trafilatura.extract(copy, include_comments=False) or ""
        article = wider if len(wider) > 4 * max(len(article), _LEAST) else article
    if len(article) < _LEAST:
        parts = page.xpath("//article") or page.xpath("//main") or [page]
        inside = {element for part in parts for element in part.iter()}
        inside -= {element for part in filter(_is_furniture, page.iter()) for element in part.iter()}
        return {number for number, one in enumerate(found) if one.element in inside and not _is_menu(one)}
    lines, runs = set(map(_words, article.split("\n"))), set(ngrams(_words(article), _RUN))

    def is_taken(words: tuple[str, ...]) -> bool:
        own = list(ngrams(words, _RUN))
        return words in lines or sum(run in runs for run in own) > 0.7 * len(own)

    return {number for number, one in enumerate(found) if is_taken(_words(one.block.text))}


def _is_menu(found: Found) -> bool:
    return found.linked > len(found.block.text) / 2 and not ENDED.search(found.block.text)


def _place(element: HtmlElement) -> tuple[tuple[str, str, bool], ...]:
    """Describes where an element stands, alike for all the paragraphs of an article."""
    return tuple(
        (one.tag, one.get("class", ""), _is_furniture(one)) for one in (element, *element.iterancestors())
    )


def _is_furniture(element: HtmlElement) -> bool:
    names = [element.tag, element.get("id", ""), *element.get("class", "").split()]
    # A manual's sections have their titles as ids, such as "cookies".
    return element.tag not in ("section", "body") and any(map(_FURNITURE.fullmatch, names))


def _title(found: list[Found], titles: list[str]) -> str:
    """Takes the longest heading that the page's own title repeats, or its only <h1>, or else that title."""
    # A site's name stands beside the title, and is shorter.
    own = max(re.split(r" [|–—·»-] ", titles[0]), key=len) if titles else ""
    named, headings = " ".join(_words(" ".join(titles))), [one for one in found if one.block.level]
    tops = [one.block.text for one in headings if one.element.tag == "h1"]
    texts = [one.block.text for one in headings if 2 * len(one.block.text) > len(own)]
    repeated = [text for text in texts if " ".join(_words(text)) in named]
    return max(repeated, key=len, default="" if tops[1:] else "".join(tops)) or own


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text.lower()))
