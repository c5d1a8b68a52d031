"""`pgbidir.Document`: a title and blocks, and their one spelling as plain text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from pgbidir.errors import UserError
from pgbidir.text.marks import ESCAPABLE, MARK, NO_MARK, SPEAKER

Kind = Literal["heading", "paragraph", "item", "turn", "quotation", "back matter"]

_MARKS = {"heading": "# ", "paragraph": "", "item": "- ", "turn": "", "quotation": "> ", "back matter": "% "}
_KINDS: dict[str, Kind] = {"#": "heading", "-": "item", ">": "quotation", "%": "back matter"}
_LINE = re.compile(rf"(?P<mark>(?!{NO_MARK}){MARK}|)(?P<escape>\\(?={ESCAPABLE})|)(?P<text>.*)", re.DOTALL)
STARTS_TURN = re.compile(SPEAKER).match


@dataclass(frozen=True)
class Block:
    """A part of a `Document`.

    Attributes:
        kind: What part it is. Back matter is a bibliography, a footnote or a signature.
        text: Its lines, without blank ones or spare spaces. A turn's text is `Speaker: what is said`.
        level: From 2 to 6 for a heading, since the title is 1. For other kinds, 0.
    """

    kind: Kind
    text: str
    level: int = 0

    def __post_init__(self) -> None:
        is_heading = self.kind == "heading"
        lines = filter(None, (" ".join(line.split()) for line in self.text.splitlines()))
        object.__setattr__(self, "text", (" " if is_heading else "\n").join(lines))
        object.__setattr__(self, "level", min(max(self.level, 2), 6) if is_heading else 0)
        if self.kind not in _MARKS:
            raise UserError(f"{self.kind!r} is no kind of block: give one of {', '.join(_MARKS)}")
        if self.kind == "turn" and not STARTS_TURN(self.text):
            raise UserError(
                f"the turn {self.text[:30]!r} has no speaker: write it as 'Ana Roe: what she says'"
            )

    @property
    def speaker(self) -> str:
        """Who speaks, if this is a turn."""
        return self.text.partition(": ")[0] if self.kind == "turn" else ""

    def __str__(self) -> str:
        first, *rest = self.text.split("\n")
        mark = "#" * self.level + " " if self.level else _MARKS[self.kind]
        lines = [_spelled(mark * (self.kind == "quotation"), line) for line in rest]
        return "\n".join([first if self.kind == "turn" else _spelled(mark, first), *lines])


@dataclass(frozen=True)
class Document:
    r"""A title and blocks. `str` spells it as plain text, and `Document.parse` reads that back.

    Blank lines part the blocks. "# " stands before the title, "## " to "###### " before a heading, "- "
    before an item, "> " before each line of a quotation and "% " before back matter. A turn starts with its
    speaker and a colon. A backslash stands before text that only looks like one of these.

    Attributes:
        name: Where `pgbidir.read` found it: a record's id, a file's stem, or a file and a line.

    Example:
        >>> str(Document("Pier shut", [Block("item", "It rots.")]))
        '# Pier shut\n\n- It rots.'
    """

    title: str = ""
    blocks: Sequence[Block] = ()
    name: str = field(default="", compare=False)
    _parsed_from: str = field(default="", init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "title", " ".join(self.title.split()))
        object.__setattr__(self, "blocks", tuple(block for block in self.blocks if block.text))

    def __str__(self) -> str:
        title = [_spelled("# ", self.title)] if self.title else []
        return self._parsed_from or "\n\n".join([*title, *map(str, self.blocks)])

    @classmethod
    def parse(cls, text: str, name: str = "") -> Self:
        """Reads any text as a document. Its `str` is that very text, so a model reads both alike."""
        parts: list[tuple[Kind, list[str], int]] = []
        above: Kind | None = None  # the kind of the line above, unless that is blank
        for line in text.splitlines():
            kind, words, level = _read_line(line)
            if above and kind == "back matter":
                kind, words = "paragraph", line
            goes_on = above == kind == "quotation" or (kind == "paragraph" and above != "quotation")
            if above and above != "heading" and goes_on:
                parts[-1][1].append(words)
            else:
                parts.append((kind, [words], level))
            above = parts[-1][0] if words.strip() else None
        parts = [part for part in parts if part[1][0].strip()]
        title = parts.pop(0)[1][0] if parts and parts[0][2] == 1 else ""
        document = cls(title, [Block(kind, "\n".join(lines), level) for kind, lines, level in parts], name)
        object.__setattr__(document, "_parsed_from", text)
        return document


def _read_line(line: str) -> tuple[Kind, str, int]:
    """Returns the kind of block that a line would start, its text, and its level as a heading."""
    mark, escape, text = _LINE.findall(line)[0]
    is_turn = not escape and STARTS_TURN(" ".join(text.split()))
    return _KINDS.get(mark[:1], "turn" if is_turn else "paragraph"), text, mark.count("#")


def _spelled(mark: str, text: str) -> str:
    """Puts a mark before a line's text, with a backslash if the line would be read as something else."""
    kind, read, _ = _read_line(mark + text)
    return mark + ("" if read == text and kind != "turn" else "\\") + text
