"""What all readers do alike: they spell raised text, and make a document of the blocks that they find."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from pgbidir.documents.document import STARTS_TURN, Block, Document
from pgbidir.text.marks import SPEAKER

BULLET = re.compile(r"[•◦▪‣●■\uf0b7\uf0a7]\s*|[-–*·]\s+(?=[^\W\d])")
ENDED = re.compile(r"[.!?:。！？][\"'”’)\]]*$")

_NOTE_MARK = re.compile(r"\[\w[\w ,–-]*\]|[*†‡§]+")
_TAKES_POWER = re.compile(r"(\b10|\b2|(?<![^\W\d])([kcdmµμn]?m|ft|mi|yd|[^\W\d])|\d ?in)$")
_TAKES_NOTE = re.compile(r"([.,;:!?%\"”’]|[^\W\d]{3}|\b(19|20)\d\d)$")
_BIBLIOGRAPHY = re.compile(
    r"(?i)[\d. ]*(references?( list)?|bibliography|(works|literature) cited|(foot|end)notes):?"
)
_CITES = re.compile(r"\b(1[5-9]|20)\d\d[a-z]?\b|https?://|\bdoi\b|^\[\w+\]")


def raised(before: str, text: str, after: str, is_note: bool = False) -> str:
    """Spells a superscript between two texts: 10⁶ is "10^6", 1ˢᵗ is "1st", and a note's mark is nothing.

    `is_note` says that the document has a note with this mark.
    """
    before, mark = before[-8:], text.strip()
    if _NOTE_MARK.fullmatch(mark):
        return ""
    if after.startswith(("/", "⁄")) and before[-1:].isdigit():
        return " " + text  # the top of a fraction
    is_number = re.fullmatch(r"[-−–+]?\d[\d.,– -]*", mark)
    if mark and _TAKES_POWER.search(before) and not re.fullmatch(r"(?i)st|nd|rd|th|tm|e|er|[oa]|\W", mark):
        return "^" + text.lstrip()
    if is_number and (is_note or _TAKES_NOTE.search(before)):
        return ""
    return "^" + text if is_number and before.strip() and not before[-1].isspace() else text


def assembled(blocks: Iterable[Block], title: str = "") -> Document:
    """Makes a document, and finds what authors type by hand: bullets, speakers and a bibliography."""
    found = [block for block in blocks if block.text]
    if not any(block.kind in ("paragraph", "item") and block.text[-1] in ".!?。" for block in found):
        # With no sentence of its own, a document has used quotation only to indent.
        found = [replace(block, kind="paragraph") if block.kind == "quotation" else block for block in found]
    lines = (line for block in found if block.kind == "paragraph" for line in block.text.split("\n"))
    labels = Counter(match[0] for match in map(STARTS_TURN, lines) if match)
    # One "Note:" is no speaker. A conversation has two, and one of them speaks again.
    is_talk = len(labels) > 1 and max(labels.values()) > 1
    typed = [part for block in found for part in _as_typed(block, is_talk)]
    return Document(title, _with_back_matter(typed))


def _as_typed(block: Block, is_talk: bool) -> list[Block]:
    if block.kind != "paragraph":
        return [block]
    starts = f"{BULLET.pattern}|{SPEAKER}" if is_talk else BULLET.pattern
    return [
        Block("item", text[bullet.end() :])
        if (bullet := BULLET.match(text))
        else Block("turn" if is_talk and STARTS_TURN(text) else "paragraph", text)
        for text in re.split(f"\n(?={starts})", block.text)
    ]


def _with_back_matter(blocks: list[Block]) -> list[Block]:
    """Marks each section that is called "References" or the like, if most of it does cite."""
    is_label = [bool(_BIBLIOGRAPHY.fullmatch(block.text)) for block in blocks]
    starts = [place for place, block in enumerate(blocks) if block.level or is_label[place]]
    for start, end in zip(starts, [*starts[1:], len(blocks)], strict=False):
        cites = [bool(_CITES.search(block.text)) for block in blocks[start + 1 : end]]
        if is_label[start] and start and 2 * sum(cites) > len(cites):
            blocks[start:end] = [replace(block, kind="back matter") for block in blocks[start:end]]
    return blocks
