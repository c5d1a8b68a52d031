"""Takes the prose out of HTML, Markdown, Word and RTF documents.

Prose is paragraphs parted by blank lines. A heading or a list item is a paragraph of its own. As in plain
text, an item starts with "- " and a block quotation with "> ", since neither may be true on its own. Code,
tables, captions, footnotes and a page's navigation are left out. Markdown and Word go by way of HTML.
Each library is imported on first use, so that plain text does not wait for it.
"""

import io
import re
from collections.abc import Callable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, AnyStr

from pgbidir.errors import UserError
from pgbidir.text.readers.records import MAX_DOCUMENT, MAX_RECORD, BadRecord, too_large
from pgbidir.text.readers.sources import Source, library_errors, unpacked_size

if TYPE_CHECKING:
    from lxml.html import HtmlElement

FRONT_MATTER = re.compile(
    r"\A(?:---|\+\+\+)[ \t]*\r?\n\s*(?:#.*\n)*[\w\"-]+ *[:=](?s:.*?)\n(?:---|\+\+\+|\.\.\.)\s"
)

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = frozenset(
    "p div li ul ol dl dt dd blockquote section article main header footer nav aside form fieldset address "  # noqa: SIM905
    "details summary center hr pre table tr td th figure figcaption caption body".split()
).union(_HEADINGS)
_NEVER_PROSE = frozenset(
    "title script style noscript template svg canvas iframe object video audio button select textarea "  # noqa: SIM905
    "math dialog nav footer pre figcaption caption del s strike rt rp".split()
)
_NEVER_PROSE_ROLES = ("navigation", "contentinfo", "search", "dialog", "doc-noteref", "doc-endnotes")
# The words by which a class, id, role or tag marks what stands around an article.
_SURROUNDINGS = re.compile(
    r"(?<![a-z])(nav|navbar|navigation|navbox|menu|breadcrumbs?|toc|sidebar|aside|complementary|footer|banner"
    r"|masthead|form|figure|cookies?|consent|comments?|share|social|related|newsletter|ads?|advert(isement)?"
    r"|promo|byline|caption|footnotes?|references|infobox|admonition-title)(?![a-z])"
)
_HIDDEN = re.compile(r"display:\s*none|visibility:\s*hidden")
_LAYOUT_CELL = 500  # characters: a table with no header and a cell this long lays out a page
_WORD_STYLES = """
p[style-name='Caption'] => figcaption:fresh
p[style-name^='toc '] => nav:fresh
p[style-name^='Code'] => pre:fresh
p[style-name='Source Code'] => pre:fresh
p[style-name='HTML Preformatted'] => pre:fresh
"""


def read_markup(content: AnyStr, name: str, to_prose: Callable[[AnyStr], str]) -> str:
    """Applies `to_prose`, and reports a document that is too large, too deeply nested or without prose."""
    try:
        prose = to_prose(content) if content else ""
    except RecursionError:
        raise BadRecord(name, "its markup is nested too deeply: save it as plain text") from None
    except OverflowError:
        raise too_large(name, "split the document") from None
    if content and not prose.strip():
        cure = "give the text as a .txt file (a scan needs OCR first)"
        raise BadRecord(name, f"no prose is left without its pictures, tables, code and navigation: {cure}")
    return prose


def read_document(source: Source, to_prose: Callable[[bytes], str]) -> str:
    """Applies `to_prose`, which needs the `documents` extra, to a file's bytes."""
    data = source.stream.read(MAX_DOCUMENT + 1)
    if len(data) > MAX_DOCUMENT:
        raise UserError(f"{source.name}: over the limit of {MAX_DOCUMENT:,} bytes: save it without pictures")
    cure = "save it again without a password, or as text"
    with library_errors(source.name, "'pgbidir[documents]'", "damaged or locked", cure):
        return read_markup(data, source.name, to_prose)


def markdown_prose(text: str) -> str:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.admon import admon_plugin
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.tasklists import tasklists_plugin

    # Past `maxNesting` the parser drops text in silence, so Python's recursion limit is to come first.
    parser = MarkdownIt("commonmark", {"maxNesting": 10_000}).enable(["table", "strikethrough"])
    parser.use(admon_plugin).use(footnote_plugin).use(tasklists_plugin)
    parser.add_render_rule("html_inline", _render_tag)
    # A no-break space is easily typed after a "#", and would leave the mark in the prose.
    html = parser.render(FRONT_MATTER.sub("", text.replace("\xa0", " ") + "\n"))
    # GitHub's "> [!NOTE]" is the writer's own text.
    return html_prose(re.sub(r"(?s)<blockquote>\n<p>\[![A-Z]+\](.*?)</blockquote>", r"<p>\1", html))


def _render_tag(_renderer: object, tokens: Sequence[Any], index: int, *_: object) -> str:
    """Keeps a tag that its paragraph never closes as text: it is a word, as in "Type <name>"."""
    tag: str = tokens[index].content
    opening = re.fullmatch(r"<(?!w?br>)(\w+)>", tag, re.IGNORECASE)
    is_word = opening and not any(
        token.content == f"</{opening[1]}>" for token in tokens[index : index + 200]
    )
    return escape(tag) if is_word else tag


def docx_prose(data: bytes) -> str:
    import mammoth

    if unpacked_size(io.BytesIO(data)) > MAX_RECORD:
        raise OverflowError
    html = mammoth.convert_to_html(io.BytesIO(data), style_map=_WORD_STYLES, convert_image=lambda _: []).value
    return html_prose(html)


def rtf_prose(data: bytes) -> str:
    from striprtf.striprtf import rtf_to_text

    # striprtf gives a line for each paragraph, and ends each cell of a table with "|".
    lines = map(str.strip, rtf_to_text(data.decode("cp1252", "replace")).split("\n"))
    text = "\n\n".join(line for line in lines if line and not line.endswith("|"))
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # RTF spells emoji in halves


def html_prose(html: str) -> str:
    import lxml.html

    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    # libxml2 ends the page at these tags, where a browser reads on.
    html = re.sub(r"(?i)</(body|html)\s*>", "", html)
    page = lxml.html.document_fromstring(f"<html><body>{html}".encode(errors="replace"), parser)
    if parser.error_log.filter_from_fatals():
        raise RecursionError
    _remove(page, _is_never_prose)
    page = _main_part(page)
    half = _size(page) / 2  # a wrapper of the whole article may be called "with-sidebar"
    _remove(page, lambda element: _is_surrounding(element) and _size(element) < half)
    return "\n\n".join(_paragraphs(page))


def _size(element: "HtmlElement") -> int:
    return len("".join(element.text_content().split()))


def _remove(page: "HtmlElement", unwanted: Callable[["HtmlElement"], bool]) -> None:
    """Empties elements but leaves them in place, so that a block still parts the text around it."""
    for element in [element for element in page.iterdescendants() if unwanted(element)]:
        element.clear(keep_tail=True)


def _is_never_prose(element: "HtmlElement") -> bool:
    if element.tag == "table" and element.get("role") != "presentation":
        has_header = element.xpath("caption | thead | tr/th | tbody/tr/th")
        return bool(has_header) or all(_size(cell) < _LAYOUT_CELL for cell in element.iter("td"))
    is_note_mark = element.tag == "sup" and element.find(".//a") is not None
    is_anchor = element.tag == "a" and element.text_content().strip() in ("¶", "#", "§", "edit")
    is_undone = element.tag == "li" and element.xpath("(. | p)/input[@type='checkbox'][not(@checked)]")
    is_hidden = "hidden" in element.attrib or _HIDDEN.search(element.get("style", ""))
    return (
        element.tag in _NEVER_PROSE
        or element.get("role") in _NEVER_PROSE_ROLES
        or element.get("id", "").startswith(("footnote-", "endnote-"))
        or bool(is_note_mark or is_anchor or is_undone or (is_hidden and element.tag != "body"))
    )


def _main_part(page: "HtmlElement") -> "HtmlElement":
    """Narrows the page to its <main>, and that to its <article>, where one holds most of the text."""
    for path, share in ((".//main | .//*[@role='main']", 0.2), (".//article", 0.6)):
        parts = page.xpath(path)
        if len(parts) == 1 and _size(parts[0]) > share * _size(page):
            page = parts[0]
    return page


def _is_surrounding(element: "HtmlElement") -> bool:
    if element.tag not in _BLOCKS or element.tag in _HEADINGS:
        return False
    if element.tag == "header":
        return not element.xpath("ancestor::article | ancestor::main | ancestor::section")
    # A manual's sections have their titles as ids, such as "cookies".
    is_section = element.tag == "section" or "section" in element.classes
    own_id = "" if is_section else element.get("id", "")
    names = [element.tag, element.get("class", ""), element.get("role", ""), own_id]
    return bool(_SURROUNDINGS.search(" ".join(names).lower()))


def _paragraphs(page: "HtmlElement") -> list[str]:
    """Gives the text between the edges of blocks, without the runs of links that are menus."""
    from lxml.etree import iterwalk

    paragraphs: list[str] = []
    pieces: list[str] = []
    unlinked, open_links = False, 0  # whether the paragraph has a word outside of links
    open_quotes, open_items = 0, 0
    for event, element in iterwalk(page, events=("start", "end")):
        starts = event == "start"
        if element.tag in _BLOCKS or element is page:
            text = "".join(pieces).strip()
            if unlinked or text.endswith((".", "!", "?")) or (element.tag in _HEADINGS and not starts):
                for part in filter(None, map(str.strip, re.split(r"\n\s*\n", text))):
                    paragraphs.append(
                        re.sub("(?m)^", "> ", part) if open_quotes else "- " * bool(open_items) + part
                    )
            pieces, unlinked = [], False
            open_quotes += (element.tag == "blockquote") * (1 if starts else -1)
            open_items += (element.tag == "li") * (1 if starts else -1)
        if element.tag == "a" and "href" in element.attrib:
            open_links += 1 if starts else -1
        text = re.sub(r"[ \t\r\n\f]+", " ", (element.text if starts else element.tail) or "")
        if element.tag == "q":
            text = '"' + text
        elif starts and element.tag == "br":
            text = "\n"
        elif starts and element.tag == "sup" and re.match(r"[-−]?\d", text):
            # 10<sup>6</sup> is not 106, and a number after a stop marks a note.
            sign = " " if (element.tail or "").startswith(("/", "⁄")) else "^"  # or it is a fraction's top
            text = "" if "".join(pieces[-3:]).endswith((".", ",")) else sign + text
        elif starts and element.tag == "math":
            text = "[formula]"  # without its layout, a half reads as 12
        pieces.append(text)
        unlinked = unlinked or (not open_links and any(map(str.isalnum, text)))
    tidied = (re.sub(" ?\n ?", "\n", re.sub(" +", " ", text)).strip() for text in paragraphs)
    return [text for text in tidied if text]
