"""Reads an e-mail under its subject. Older mail becomes quotation, and a signature back matter."""

import codecs
import email
import email.policy
import re
from collections.abc import Iterator
from dataclasses import replace
from email.message import EmailMessage
from typing import Any

from pgbidir.documents.decoding import clean, encoding_of
from pgbidir.documents.document import Block, Document
from pgbidir.documents.records import BadRecord
from pgbidir.text.marks import ATTRIBUTION, MAIL_HEADER, OLDER_MAIL, SIGNATURE, padded

_STUB = 200  # bytes: plain text this short may only say "view this in a browser"
_OLDER = re.compile(
    rf"{OLDER_MAIL}|\n\\?From: .*(\n{MAIL_HEADER}.*){{2}}"
)  # Outlook quotes under its headers
_FORWARD = re.compile(r"(?i)\s*(\[[^\]]*\] *)?fwd?:")
_FORWARD_HEADER = re.compile(
    rf"(?im)^(?:> )?(?:-+ ?(?:Forwarded|Original) message ?-+|Begin forwarded message:|{MAIL_HEADER}.*)$"
)


def read(data: bytes, name: str = "", encoding: str = "") -> Document:
    # RFC 2045 lets a relay pad lines, and Python then misses the "=" by which quoted-printable joins two.
    data = re.sub(rb"=[ \t]*(\r\n?|\n)", b"=\n", data.removeprefix(codecs.BOM_UTF8))
    message = email.message_from_bytes(data, policy=email.policy.default)
    if not message.keys():
        raise BadRecord(name, "this is no e-mail inside, since it has no headers: rename it to .txt")
    subject = str(message.get("Subject", ""))
    text = padded("\n\n".join(_text(part, name, encoding) for part in _bodies(message)))
    if _FORWARD.match(subject):  # it is sent for the sake of the older mail
        text = re.sub("(?m)^> ?", "", _FORWARD_HEADER.sub("", text))
    elif older := _OLDER.search(text):
        text = text[: older.start()] + "\n" + text[older.start() :].replace("\n", "\n> ")
    text = re.sub(ATTRIBUTION, lambda line: line[0].replace("\n", "\n> "), text)
    blocks: list[Block] = []
    for number, piece in enumerate(re.split(f"({SIGNATURE})", text)):
        if number % 2:
            blocks.append(Block("back matter", piece.lstrip("\n-_")))
        else:
            body = Document.parse(piece)
            blocks += [Block("heading", body.title), *map(_without_speaker, body.blocks)]
    return Document(subject, blocks)


def _without_speaker(block: Block) -> Block:
    """A message has one writer, so its "Note: ..." is no turn."""
    return replace(block, kind="paragraph") if block.kind == "turn" else block


def _bodies(part: Any) -> Iterator[EmailMessage]:
    """Yields the parts that a mail program shows as the message, one of each set of alternatives."""
    if part.get_content_subtype() in ("alternative", "related"):
        plain, html = part.get_body(["plain"]), part.get_body(["html"])
        is_stub = plain is None or len(plain.get_payload(decode=True) or b"") < _STUB
        yield from (one for one in [html if is_stub and html is not None else plain] if one is not None)
    elif part.is_multipart() and not part.is_attachment():
        for child in part.get_payload():
            yield from _bodies(child)
    elif part.get_content_type() in ("text/plain", "text/html") and not part.is_attachment():
        yield part


def _text(part: Any, name: str, encoding: str) -> str:
    """Decodes a body, and spells it as a document."""
    data, declared = part.get_payload(decode=True), part.get_content_charset("").removeprefix("us-ascii")
    if encoding or not declared.startswith(("utf-16", "utf-32", "utf-7")):  # no page can declare these
        declared = encoding_of(data, name, encoding, declared)
    text = clean(data.decode(declared, "replace"))
    if part.get_content_subtype() == "html":
        from pgbidir.documents.prose import markup  # plain mail does not wait for lxml

        page = markup.parsed(re.sub(r"(?i)<table\b", "<table role=presentation", text))  # they lay mail out
        spelling = str(Document("", [found.block for found in markup.blocks(markup.shown(page))]))
        return re.sub(r"\n--\n+", "\n-- \n", spelling)
    if str(part.get_param("format")).lower() == "flowed":  # RFC 3676: a line that ends in a space goes on
        space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?m)^(?!>|-- $)(.*) \n(?=[^>\n]) ?", rf"\1{space}", text)
    return text
