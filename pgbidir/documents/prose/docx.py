"""Reads a Word file, by way of HTML. What mammoth would misread is first put in terms that it knows."""

import io
import zipfile

import mammoth
from lxml import etree

from pgbidir.documents.document import Document
from pgbidir.documents.prose import markup
from pgbidir.documents.records import MAX_RECORD
from pgbidir.documents.sources import unpacked_size

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Subtitle'] => h2:fresh
p[style-name='Quote'] => blockquote:fresh
p[style-name='Quotations'] => blockquote:fresh
p[style-name='Block Text'] => blockquote:fresh
p[style-name='Bibliography'] => div.footnotes:fresh
p[style-name='Signature'] => div.footnotes:fresh
p[style-name='Caption'] => figcaption:fresh
p[style-name^='toc '] => nav:fresh
p[style-name^='Code'] => pre:fresh
p[style-name='Source Code'] => pre:fresh
p[style-name='HTML Preformatted'] => pre:fresh
"""
_UNSEEN = etree.XPath(
    "*[local-name()='rPr']/*[local-name()='vanish' or local-name()='dstrike' or local-name()='strike']"
)
# How an equation's parts are written on one line, by the element that holds them.
_LINEAR = {"f": "{}/{}", "sSup": "{}^{}", "sSub": "{}_{}", "d": "({})"}


def read(data: bytes, name: str = "") -> Document:
    if unpacked_size(io.BytesIO(data)) > MAX_RECORD:
        raise OverflowError
    mended, parser = io.BytesIO(), etree.XMLParser(resolve_entities=False, huge_tree=True)
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(mended, "w") as new:
        parts = {part: old.read(part) for part in old.namelist() if "/media/" not in part}
        styles = etree.fromstring(parts.get("word/styles.xml", b"<none/>"), parser)
        unseen = {_attribute(style, "styleId") for style in styles.iter("{*}style") if _is_unseen(style)}
        for part, content in parts.items():
            if part.startswith("word/document"):
                content = etree.tostring(_as_shown(etree.fromstring(content, parser), unseen))
            new.writestr(part, content)
    return markup.whole(mammoth.convert_to_html(mended, style_map=_STYLES, convert_image=lambda _: []).value)


def _as_shown(document: etree._Element, unseen_styles: set[str]) -> etree._Element:
    word = f"{{{etree.QName(document).namespace}}}"
    for equation in list(document.iter("{*}oMath")):
        text = _linear(equation)
        equation.clear()
        equation.tag = word + "r"
        etree.SubElement(equation, word + "t").text = text
    etree.strip_tags(document, word + "fldSimple", word + "dir", word + "bdo", "{*}oMathPara")
    for line_end in document.iter(word + "cr", word + "br", word + "ptab"):
        line_end.clear()  # mammoth drops a page break, and joins the words around it
        line_end.tag = word + "br"
    for run in list(document.iter(word + "r")):
        styles = [*run.iterfind("{*}rPr/{*}rStyle"), *run.getparent()[0].iterfind("{*}pStyle")]
        if _is_unseen(run, any(_attribute(style, "val") in unseen_styles for style in styles)):
            run.clear()
    return document


def _is_unseen(element: etree._Element, by_style: bool = False) -> bool:
    """Tells whether a run or a style is hidden or struck out. Its own setting beats its style's."""
    settings = [_attribute(one, "val") not in ("0", "false", "off") for one in _UNSEEN(element)]
    return any(settings) if settings else by_style


def _attribute(element: etree._Element, name: str) -> str:
    return element.get(f"{{{etree.QName(element).namespace}}}{name}", "")


def _linear(element: etree._Element) -> str:
    """Writes a part of an equation on one line. Sums, roots and matrices become "[formula]"."""
    tag = etree.QName(element).localname
    if tag in ("r", "del"):
        return "".join(text.text or "" for text in element.iterfind("{*}t"))
    parts = [_linear(child) for child in element if not str(child.tag).endswith("Pr")]
    if tag in ("oMath", "e", "num", "den", "sup", "sub", "ins"):
        text = "".join(parts)
        return text if tag in ("oMath", "e", "ins") or text.lstrip("-−").isalnum() else f"({text})"
    if tag in _LINEAR and len(parts) == _LINEAR[tag].count("{}"):
        return _LINEAR[tag].format(*parts)
    return "[formula]" if parts else ""  # a bookmark has none
