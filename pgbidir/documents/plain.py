"""Reads text with no fields: one text a file, one text a line, and CNN/Daily Mail's `.story` files."""

from collections.abc import Callable

from pgbidir.documents.decoding import Text
from pgbidir.documents.records import Row, Rows, convert_each
from pgbidir.documents.sources import Source, without_gz
from pgbidir.text.rewrites import ASCII_SPACE

HIGHLIGHT = "@highlight"

# The 2017 rule, which saw Penn Treebank tokens.
_TOKENIZED_ENDS = ".!?'`\"’”)"
# The same rule for text that is yet to be tokenized: every quotation mark and "…" will become one of the
# above, but ")" will become "-rrb-", which got a full stop.
_RAW_ENDS = ".!?'`\"‘’“”«»…。！？"


def line_rows(text: Text) -> Rows:
    def row(numbered: tuple[int, str]) -> Row:
        place = f"{text.name}:{numbered[0]}"
        return Row(place, [("name", place), ("text", text.checked(numbered[1], numbered[0]))])

    return convert_each(row, text.lines())


def file_rows(source: Source, read: Callable[[], str]) -> Rows:
    """Gives the one row of a file that holds one text, which `read` returns."""
    stem = without_gz(source.path).stem
    return convert_each(lambda name: Row(name, [("name", name), ("text", read())], stem), [source.name])


def story_rows(text: Text, tokenized: bool) -> Rows:
    return convert_each(lambda text: _story(text, tokenized), [text])


def _story(text: Text, tokenized: bool) -> Row:
    parts: dict[str, list[str]] = {"id": [without_gz(text.source.path).stem], "article": [], "highlights": []}
    part = parts["article"]
    # A no-break space that ends a raw line is in no token.
    ends, blanks = (_TOKENIZED_ENDS, ASCII_SPACE) if tokenized else (_RAW_ENDS, ASCII_SPACE + "\xa0")
    for line in (line.strip(blanks) for line in text.whole().split("\n")):
        if line.lower().startswith(HIGHLIGHT):
            part = parts["highlights"]
        elif line:
            part.append(line if line[-1] in ends else line + " .")
    return Row(text.name, [(name, "\n".join(lines)) for name, lines in parts.items()])
