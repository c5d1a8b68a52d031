"""Tells a source's format, and starts its reader."""

import logging
import re
from collections.abc import Collection, Iterator
from enum import Enum

from pgbidir.config import ReadConfig
from pgbidir.errors import UserError
from pgbidir.text.readers import markup
from pgbidir.text.readers.binary import bin_rows
from pgbidir.text.readers.decoding import Text, clean, marked_encoding
from pgbidir.text.readers.json_files import json_rows
from pgbidir.text.readers.parquet import parquet_rows
from pgbidir.text.readers.pdf import pdf_prose
from pgbidir.text.readers.plain import HIGHLIGHT, file_rows, line_rows, story_rows, whole_text
from pgbidir.text.readers.records import BadRecord, Row
from pgbidir.text.readers.sources import Source
from pgbidir.text.readers.tables import looks_like_table, table_rows

log = logging.getLogger(__name__)


Format = Enum("Format", "BIN PARQUET JSON TABLE STORY PLAIN HTML MARKDOWN DOCX RTF PDF")

_MARKUP = {Format.HTML: markup.html_prose, Format.MARKDOWN: markup.markdown_prose}
_DOCUMENTS = {Format.DOCX: markup.docx_prose, Format.RTF: markup.rtf_prose, Format.PDF: pdf_prose}
ONE_TEXT = (Format.PLAIN, *_MARKUP, *_DOCUMENTS)  # the formats that have no fields

_SUFFIXES = {
    ".bin": Format.BIN,
    ".parquet": Format.PARQUET,
    ".story": Format.STORY,
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], Format.JSON),
    **dict.fromkeys([".csv", ".tsv"], Format.TABLE),
}
_MARKUP_SUFFIXES = {
    **dict.fromkeys([".html", ".htm", ".xhtml"], Format.HTML),
    **dict.fromkeys([".md", ".markdown", ".mdown", ".mdx", ".qmd", ".rmd"], Format.MARKDOWN),
}
_OTHER_MARKUP = (".tex", ".rst", ".adoc", ".org", ".xml", ".fodt", ".eml", ".mht", ".mhtml", ".srt", ".vtt")
_SIGNATURES = {
    rb".{4}\x00{4}\n": Format.BIN,  # a length below 4 GB, then the tag of `features`
    rb"PAR1\x15": Format.PARQUET,
    rb"\s*%PDF-": Format.PDF,
    rb"\{\\rtf": Format.RTF,
    rb"(?=PK\x03\x04).*PK\x03\x04.{26}word/": Format.DOCX,
}
_OFFICE_START = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OFFICE = {
    ".xlsx .xlsm .xlsb .xls .ods .numbers": "a spreadsheet: save it as CSV (UTF-8)",
    ".doc .odt .pages .wps": "a word processor's own file: save it as .docx or text",
    ".docx": "a Word file that is damaged or has a password: save it again without one",
    ".pptx .ppt .odp .key": "a slide deck: export its outline as text",
    ".epub": "an e-book: convert it to HTML or text, as pandoc does",
}
_UNREADABLE = {
    rb"BZh\d1AY&SY|\xfd7zXZ\x00|\x28\xb5\x2f\xfd": "compressed, but not with gzip: unpack it first",
    rb"\x1f\x8b\x08": "gzipped twice: unpack it first",
    rb".{257}ustar(\x0000|  \x00)": "a tar archive: unpack it first",
    rb"version https://git-lfs": "a Git LFS pointer, not the data: run git lfs pull",
}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', re.ASCII)
HTML_START = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*+"
    r"(<!doctype html|<(html|head|body|meta)[\s>]"
    r"|<(?P<tag>p|div|h[1-6]|article|main|section)[\s>].*</(?P=tag)>)",
    re.IGNORECASE | re.DOTALL,
)
_MARKDOWN_START = re.compile(rf"{markup.FRONT_MATTER.pattern}|\s*#{{1,6}} [^\W\d].*\n\s*\n")
_HIGHLIGHT_LINE = re.compile(rf"^{HIGHLIGHT}[ \t\r]*$", re.MULTILINE)
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a]")


def format_of(source: Source, config: ReadConfig, names: Collection[str], *, by_line: bool) -> Format:
    """Tells the format by its signature, else by the suffix, else by how the text starts.

    `names` are the fields to look for. With `by_line`, each line is a text, so that none is markup.
    """
    for signature, form in _SIGNATURES.items():
        if re.match(signature, source.head, re.DOTALL):
            return form
    if source.head.startswith(_OFFICE_START):
        if source.suffix == ".docx" and source.head.startswith(b"PK"):
            return Format.DOCX
        known = (problem for suffixes, problem in _OFFICE.items() if source.suffix in suffixes.split())
        problem = next(known, "a zip archive or an Office file: unpack it, or save it as CSV, .docx or text")
        raise UserError(f"{source.name}: this is {problem}")
    for signature, problem in _UNREADABLE.items():
        if re.match(signature, source.head, re.DOTALL):
            raise UserError(f"{source.name}: this is {problem}")
    if source.suffix in _MARKUP_SUFFIXES and not by_line:
        return _MARKUP_SUFFIXES[source.suffix]
    if source.suffix in (".pdf", ".docx") and source.head:
        raise UserError(f"{source.name}: this is no {source.suffix} file inside: copy it again, or rename it")
    return _SUFFIXES.get(source.suffix) or _format_by_content(source, config, names, by_line)


def _format_by_content(source: Source, config: ReadConfig, names: Collection[str], by_line: bool) -> Format:
    text = Text(source, config.encoding)
    if _JSON_START.match(text.head):
        return Format.JSON
    may_be_markup = not (by_line or config.tokenized)
    if may_be_markup and HTML_START.match(text.head):
        return Format.HTML
    if may_be_markup and not source.suffix and _MARKDOWN_START.match(text.head):
        return Format.MARKDOWN
    if source.suffix != ".txt":
        if b"\0\0" in source.head[:8] and not (marked_encoding(source.head) or config.encoding):
            return Format.BIN  # with a damaged start, which its reader will report
        if _HIGHLIGHT_LINE.search(text.head):
            return Format.STORY
    if looks_like_table(text, names):
        return Format.TABLE
    if len(_CONTROL.findall(text.head)) > 2 + len(text.head) / 25:
        raise UserError(f"{source.name}: this is not text, nor a known format: save it as text or JSON Lines")
    if source.suffix in _OTHER_MARKUP:
        log.warning("%s is read with its markup: convert it to Markdown or text, as pandoc does", source.name)
    return Format.PLAIN


def rows_of(
    source: Source, form: Format, config: ReadConfig, names: Collection[str], *, by_line: bool
) -> Iterator[Row | BadRecord]:
    """Starts the reader of a format. With `by_line`, each line of plain text is a row."""
    if form is Format.BIN:
        return bin_rows(source)
    if form is Format.PARQUET:
        return parquet_rows(source)
    if form in _DOCUMENTS:
        return file_rows(source, lambda: clean(markup.read_document(source, _DOCUMENTS[form])))
    text = Text(source, config.encoding)
    if form in _MARKUP:
        return file_rows(source, lambda: markup.read_markup(whole_text(text), source.name, _MARKUP[form]))
    if form is Format.JSON:
        return json_rows(text, names)
    if form is Format.TABLE:
        return table_rows(text, names)
    if form is Format.STORY:
        return story_rows(text, config.tokenized)
    return line_rows(text) if by_line else file_rows(source, lambda: whole_text(text))
