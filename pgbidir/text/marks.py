"""The marks by which plain text spells a document's structure, and tables that act on them.

`documents/document.py` describes the spelling. The export runs the same tables, so they keep to the dialect
of `rewrites`. Each takes a text that `padded` has put between blank lines.
"""

from pgbidir.text.rewrites import (
    ASCII_SPACE,
    LETTER,
    WITHOUT_TERMINAL_CODES,
    Cued,
    Table,
    any_of,
    compiled,
    rewrite,
)

HEADING_MARK = "#{1,6} "
QUOTATION_MARK = ">[> ]*"
MARK = any_of([HEADING_MARK, QUOTATION_MARK, "[-%] "])
NO_MARK = "(?:[#%] of |>[0-9=.$£€])"  # "% of voters" and ">5 mg" are words
_LATER_NAME = "(?:[^ \n:(a-z][^ \n:]{0,30}|of|the|van|von|der?|da|di|al|bin)"
SPEAKER = f"{LETTER}[^ \n:]{{0,30}}(?: {_LATER_NAME}){{0,4}}(?: \\([^\n:]{{1,120}}\\))?: "
# A backslash before one of these, where a line's text starts, says that it is only text.
ESCAPABLE = rf"\\*(?:{MARK}|of |{SPEAKER})"
ESCAPE = "\x13"  # the note that stands for such a backslash while marks are read

_ESCAPE_WORDS = Cued(f"\n({NO_MARK})", "\n\\\\\\1", "\n[#%>]")
NOTE_ESCAPES: Table = (_ESCAPE_WORDS, Cued(rf"(\n{MARK}?)\\({ESCAPABLE})", rf"\1{ESCAPE}\2", r"\\"))

_BLANK_LINE = "\n[ \t]*\n"
_REST_OF_BLOCK = "[^\n]*(?:\n[ \t]*[^\n \t][^\n]*)*"
# Unlike the other marks, "% " counts only at the start of a block: text may wrap between "50" and "%".
WITHOUT_BACK_MATTER: Table = (_ESCAPE_WORDS, Cued(f"{_BLANK_LINE}% {_REST_OF_BLOCK}", "", "\n% "))
WITHOUT_MARKS: Table = (
    WITHOUT_TERMINAL_CODES,
    *NOTE_ESCAPES,
    Cued(f"\n(?:{HEADING_MARK}|{QUOTATION_MARK}|- )|({_BLANK_LINE})% ", "\n\\1", "\n[-#%>]"),
    Cued(ESCAPE, "", ESCAPE),
)
WITHOUT_TITLE: Table = (Cued(f"^\n+(?:{HEADING_MARK}[^\n]*\n+)+([^\n#])", "\n\n\\1", "\n#"),)

# How mail programs lay out a reply. An escape may stand before a header, which looks like a speaker.
MAIL_HEADER = r"\\?(?:From|To|Cc|Bcc|Subject|Date|Sent): "
OLDER_MAIL = "\n--+ ?Original Message ?--+"
_IN_SENTENCE = "(?:[^\n.]|\\.[^ \n]| [A-Z]\\. )"
ATTRIBUTION = (  # "On Monday, Bo <bo@example.org> wrote:"
    f"\nOn {_IN_SENTENCE}{{0,80}}(?:[a-z0-9]@|[0-9]:[0-9][0-9])"
    f"{_IN_SENTENCE}{{0,100}}(?:\n{_IN_SENTENCE}{{0,80}})?wrote:"
)
SIGNATURE = any_of(
    [
        "\n-- \n(?:[^\n>][^\n]{0,100}\n){1,8}",
        "\n[-_]{20,}\n(?:[^\n]{1,100}\n)?[^\n]{0,40}(?:[Tt]o unsubscribe|mailing list\n)" + _REST_OF_BLOCK,
    ]
)
WITHOUT_QUOTED: Table = (
    Cued(f"^\n(?:\n{MAIL_HEADER}[^\n]*){{2,}}", "\n", f"^\n\n{MAIL_HEADER}"),
    Cued(f"{OLDER_MAIL}(?s:.*)", "\n\n", "Original Message"),
    Cued(ATTRIBUTION, "\n", "wrote:"),
    Cued(SIGNATURE, "\n\n", "\n[-_][-_]"),
    Cued("(?:\n>[^\n]*)+", "\n", "\n>"),
)
OWN_LINE = "\n[^\n#][^\n]*[^\n :] ?\n"  # neither a heading, nor "She wrote:"


def padded(text: str) -> str:
    return f"\n\n{text}\n\n"


def own_words(text: str) -> str:
    """Drops a padded text's back matter, and also what it quotes, unless that is all it has to say."""
    text = rewrite(text, WITHOUT_BACK_MATTER)
    own = rewrite(text, WITHOUT_QUOTED)
    return own if own == text or compiled(OWN_LINE).search(own) else text


def without_marks(text: str, first: Table = ()) -> str:
    """Returns a text's words without their marks, once the table `first` has dropped some of its blocks."""
    return rewrite(padded(text), first + WITHOUT_MARKS).strip(ASCII_SPACE)
