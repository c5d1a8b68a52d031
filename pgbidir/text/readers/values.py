"""From a field's value to clean text: lists, sentence tags, and characters that later code cannot take."""

import math
import re

from pgbidir.text.readers.decoding import SURROGATE
from pgbidir.text.readers.records import MAX_RECORD, BadRecord, too_large
from pgbidir.text.rewrites import ASCII_SPACE

_TAGGED = re.compile(r"\A<([st])>|</([st])>\Z")


def clean(text: str) -> str:
    """Text that UTF-8 can encode and C strings can hold, with LF line ends and no blanks around it."""
    if not text.isascii():
        text = SURROGATE.sub("\ufffd", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", " ").strip(ASCII_SPACE)


def _filled_lines(text: str) -> list[str]:
    return [stripped for line in text.split("\n") if (stripped := line.strip(ASCII_SPACE))]


def as_article(value: object, place: str, field: str) -> str:
    text = "\n".join(_sentences(value, place, field))
    if len(text) > MAX_RECORD:
        raise too_large(place)
    return text


def as_summary(value: object, place: str, field: str) -> str:
    """One sentence a line, without tags."""
    return "\n".join(line for text in _sentences(value, place, field) for line in _filled_lines(_untag(text)))


def _untag(text: str) -> str:
    """A tag marks sentences only if the text starts or ends with one: elsewhere `<s>` is a word."""
    if "<" in text and (tag := _TAGGED.search(text)):
        return re.sub(f"</?{tag[1] or tag[2]}>", "\n", text)
    return text


def _sentences(value: object, place: str, field: str) -> list[str]:
    """A list holds sentences, and a list inside it the parts of one line."""
    sentences = []
    for item in value if isinstance(value, list) else [value]:
        parts = item if isinstance(item, list) else [item]
        sentences.append(clean(" ".join(_string(part, place, field) for part in parts)))
    return [sentence for sentence in sentences if sentence]


def _string(value: object, place: str, field: str) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""  # how pandas writes an empty cell
    kinds = {
        dict: "an object",
        list: "lists nested three deep",
        bool: "true or false",
        bytes: "bytes that are not UTF-8 text",
    }
    kind = "a number" if type(value) in (int, float) else kinds.get(type(value), type(value).__name__)
    raise BadRecord(place, f"field {field!r} holds {kind}: it must be text, or a list of texts")
