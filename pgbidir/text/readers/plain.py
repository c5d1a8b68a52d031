"""Reads text with no fields: one text a file, one text a line, and CNN/Daily Mail's `.story` files."""

from collections.abc import Callable, Iterator

from pgbidir.text.readers.decoding import SURROGATE, Text, clean, require_decoded
from pgbidir.text.readers.records import BadRecord, Row, convert_each
from pgbidir.text.readers.sources import Source
from pgbidir.text.rewrites import ASCII_SPACE

HIGHLIGHT = "@highlight"

# The 2017 rule, which saw Penn Treebank tokens.
_TOKENIZED_ENDS = ".!?'`\"’”)"
# The same rule for text that is yet to be tokenized: every quotation mark and "…" will become one of the
# above, but ")" will become "-rrb-", which got a full stop.
_RAW_ENDS = ".!?'`\"‘’“”«»…。！？"


def line_rows(text: Text) -> Iterator[Row | BadRecord]:
    def row(numbered: tuple[int, str]) -> Row:
        place = f"{text.name}:{numbered[0]}"
        require_decoded(numbered[1], place)
        return Row(place, [("name", place), ("text", numbered[1])])

    return convert_each(row, text.lines())


def file_rows(source: Source, read: Callable[[], str]) -> Iterator[Row | BadRecord]:
    """Gives the one row of a file that holds one text, which `read` returns."""
    return convert_each(
        lambda name: Row(name, [("name", name), ("text", read())], source.stem), [source.name]
    )


def story_rows(text: Text, tokenized: bool) -> Iterator[Row | BadRecord]:
    def row(text: Text) -> Row:
        article, highlights = _split_story(whole_text(text), tokenized)
        return Row(text.name, [("id", text.source.stem), ("article", article), ("highlights", highlights)])

    return convert_each(row, [text])


def whole_text(text: Text) -> str:
    content = text.whole()
    if not content.isascii() and (mark := SURROGATE.search(content)):
        line = content.count("\n", 0, mark.start()) + 1
        require_decoded(mark[0], f"{text.name}:{line}")
    return clean(content)


def _split_story(content: str, tokenized: bool) -> tuple[str, str]:
    article: list[str] = []
    highlights: list[str] = []
    part = article
    # A no-break space that ends a raw line is in no token.
    ends, blanks = (_TOKENIZED_ENDS, ASCII_SPACE) if tokenized else (_RAW_ENDS, ASCII_SPACE + "\xa0")
    for line in (line.strip(blanks) for line in content.split("\n")):
        if line.lower().startswith(HIGHLIGHT):
            part = highlights
        elif line:
            part.append(line if line[-1] in ends else line + " .")
    return "\n".join(article), "\n".join(highlights)
