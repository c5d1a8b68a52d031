"""Tells a source's format, and starts its reader."""

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path

from pgbidir.config import ReadConfig
from pgbidir.documents import plain
from pgbidir.documents.decoding import Text
from pgbidir.documents.fields import USUAL_NAMES, asked_names
from pgbidir.documents.prose import rows as documents
from pgbidir.documents.records import Rows
from pgbidir.documents.sources import Source, open_source
from pgbidir.documents.tabular import tables
from pgbidir.documents.tabular.binary import bin_rows
from pgbidir.documents.tabular.json_files import json_rows
from pgbidir.documents.tabular.parquet import parquet_rows
from pgbidir.documents.tabular.sheets import sheet_rows
from pgbidir.errors import UserError

log = logging.getLogger(__name__)


Format = Enum("Format", "BIN PARQUET SHEETS JSON TABLE STORY PLAIN HTML MARKDOWN DOCX RTF PDF MAIL MAILBOX")

# Each has a module of its name in `pgbidir.documents.prose`.
_MARKUP = (Format.HTML, Format.MARKDOWN)
_BINARY_DOCUMENTS = (Format.DOCX, Format.RTF, Format.PDF)
DOCUMENTS = (*_MARKUP, *_BINARY_DOCUMENTS, Format.MAIL, Format.MAILBOX)
ONE_TEXT = (Format.PLAIN, *DOCUMENTS)  # the formats that have no fields
TABLES = (Format.TABLE, Format.SHEETS, Format.PARQUET)

_SUFFIXES = {
    ".bin": Format.BIN,
    ".parquet": Format.PARQUET,
    ".story": Format.STORY,
    ".eml": Format.MAIL,
    ".mbox": Format.MAILBOX,
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], Format.JSON),
    **dict.fromkeys([".csv", ".tsv"], Format.TABLE),
    **dict.fromkeys([".html", ".htm", ".xhtml"], Format.HTML),
    **dict.fromkeys([".md", ".markdown", ".mdown", ".mdx", ".qmd", ".rmd"], Format.MARKDOWN),
}
_OTHER_MARKUP = (".tex", ".rst", ".adoc", ".org", ".xml", ".fodt", ".mht", ".mhtml", ".srt", ".vtt")
_SIGNATURES = {
    rb".{4}\x00{4}\n": Format.BIN,  # a length below 4 GB, then the tag of `features`
    rb"PAR1\x15": Format.PARQUET,
    rb"\s*%PDF-": Format.PDF,
    rb"\{\\rtf": Format.RTF,
    rb"(?=PK\x03\x04).*PK\x03\x04.{26}word/": Format.DOCX,
    rb"(?=PK\x03\x04).*PK\x03\x04.{26}xl/(workbook|worksheets/\w+)\.xml": Format.SHEETS,
}
_ZIPPED = {".docx": Format.DOCX, ".xlsx": Format.SHEETS, ".xlsm": Format.SHEETS}
_OFFICE = {
    ".xlsb .xls .ods .numbers": "a spreadsheet of another kind: save it as .xlsx, or as CSV (UTF-8)",
    ".doc .odt .pages .wps": "a word processor's own file: save it as .docx or text",
    ".docx .xlsx .xlsm": "an Office file with a password, or of an older kind: save it again as new",
    ".pptx .ppt .odp .key": "a slide deck: export its outline as text",
    ".epub": "an e-book: convert it to HTML or text, as pandoc does",
}
_UNREADABLE = {
    rb"BZh\d1AY&SY|\xfd7zXZ\x00|\x28\xb5\x2f\xfd": "compressed, but not with gzip: unpack it first",
    rb"\x1f\x8b\x08": "gzipped twice: unpack it first",
    rb".{257}ustar(\x0000|  \x00)": "a tar archive: unpack it first",
    rb"version https://git-lfs": "a Git LFS pointer, not the data: run git lfs pull",
}
# Two NULs in the first eight bytes, and no byte-order mark: a .bin file whose reader will report the damage.
_DAMAGED_BIN = re.compile(rb"(?s)(?!\xff\xfe|\xfe\xff|\0\0\xfe\xff).{0,6}\0\0")
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', re.ASCII)
HTML_START = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*+"
    r"(<!doctype html|<(html|head|body|meta)[\s>]"
    r"|<(?P<tag>p|div|h[1-6]|article|main|section)[\s>].*</(?P=tag)>)",
    re.IGNORECASE | re.DOTALL,
)
_MARKDOWN_START = re.compile(r"(---|\+\+\+)\s*\n[\w\"-]+ *[:=]|\s*#{1,6} [^\W\d].*\n\s*\n")
_MAIL_START = re.compile(rb"(?i)([\w-]+:.*\n([ \t].*\n)*)*?(Received|Message-ID|MIME-Version): ")
_HIGHLIGHT_LINE = re.compile(rf"^{plain.HIGHLIGHT}[ \t\r]*$", re.MULTILINE)
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a]")


@contextmanager
def open_rows(
    path: Path | None, config: ReadConfig, *fields: str, by_line: bool
) -> Iterator[tuple[Format, Rows]]:
    """Gives a file's format and its rows. None is stdin.

    `fields` are the values of flags that name fields, the main one first. With `by_line`, each line of plain
    text is a row, so that none is markup.
    """
    names, asked = USUAL_NAMES.union(*map(asked_names, fields)), asked_names(fields[0])
    with open_source(path) as source:
        form = _declared_format(source, config, by_line)
        if form is Format.BIN:
            yield form, bin_rows(source)
        elif form is Format.PARQUET:
            yield form, parquet_rows(source)
        elif form is Format.SHEETS:
            yield form, sheet_rows(source, names, asked)
        elif form in _BINARY_DOCUMENTS:
            yield form, documents.binary_rows(source, form.name.lower())
        elif form in (Format.MAIL, Format.MAILBOX):
            yield form, documents.mail_rows(source, config.encoding, form is Format.MAILBOX)
        else:
            text = Text(source, config.encoding)
            form = form or _format_by_content(text, names, asked, not (by_line or config.tokenized))
            yield form, _text_rows(text, form, names, config.tokenized, by_line)


def _declared_format(source: Source, config: ReadConfig, by_line: bool) -> Format | None:
    """Tells the format by the file's signature, or else by its suffix."""
    head, suffix = source.head, source.suffix
    for signature, form in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return form
    if suffix == ".pdf" and b"%PDF-" in head[:1024]:  # a printer's messages may come first
        return Format.PDF
    if head.startswith(b"PK\x03\x04") and suffix in _ZIPPED:
        return _ZIPPED[suffix]
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        known = (problem for suffixes, problem in _OFFICE.items() if suffix in suffixes.split())
        problem = next(known, "a zip archive or an Office file: unpack it, or save it as CSV, .docx or text")
        raise UserError(f"{source.name}: this is {problem}")
    for signature, problem in _UNREADABLE.items():
        if re.match(signature, head, re.DOTALL):
            raise UserError(f"{source.name}: this is {problem}")
    if suffix in (".pdf", ".docx") and head:
        raise UserError(f"{source.name}: this is no {suffix} file inside: copy it again, or rename it")
    if suffix in _SUFFIXES and not (by_line and _SUFFIXES[suffix] in _MARKUP):
        return _SUFFIXES[suffix]
    if suffix != ".txt" and not by_line and (documents.MAILBOX_LINE.match(head) or _MAIL_START.match(head)):
        return Format.MAILBOX if head.startswith(b"From ") else Format.MAIL
    return Format.BIN if _DAMAGED_BIN.match(head) and suffix != ".txt" and not config.encoding else None


def _format_by_content(text: Text, names: Collection[str], asked: list[str], may_be_markup: bool) -> Format:
    head, suffix = text.head, text.source.suffix
    if _JSON_START.match(head):
        return Format.JSON
    if may_be_markup and HTML_START.match(head):
        return Format.HTML
    if may_be_markup and not suffix and _MARKDOWN_START.match(head):
        return Format.MARKDOWN
    if suffix != ".txt" and _HIGHLIGHT_LINE.search(head):
        return Format.STORY
    if tables.looks_like_table(text, names, asked):
        return Format.TABLE
    if len(_CONTROL.findall(head)) > 2 + len(head) / 25:
        raise UserError(f"{text.name}: this is not text, nor a known format: save it as text or JSON Lines")
    if suffix in _OTHER_MARKUP:
        log.warning("%s is read with its markup: convert it to Markdown or text, as pandoc does", text.name)
    return Format.PLAIN


def _text_rows(text: Text, form: Format, names: Collection[str], tokenized: bool, by_line: bool) -> Rows:
    if form in _MARKUP:
        return documents.markup_rows(text, form.name.lower())
    if form is Format.JSON:
        return json_rows(text, names)
    if form is Format.TABLE:
        return tables.table_rows(text, names)
    if form is Format.STORY:
        return plain.story_rows(text, tokenized)
    return plain.line_rows(text) if by_line else plain.file_rows(text.source, text.whole)
