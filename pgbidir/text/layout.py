"""Undoes the layout of raw text: ligatures, padding, wrapped lines and words, bullets.

What is left is one line, in which notes stand for the breaks that mean something.
`export/graph_prose.py` does the same inside a graph.
"""

import itertools
import unicodedata

from pgbidir.text import english
from pgbidir.text.marks import (
    ESCAPE,
    HEADING_MARK,
    MAIL_HEADER,
    NOTE_ESCAPES,
    QUOTATION_MARK,
    own_words,
    padded,
)
from pgbidir.text.rewrites import (
    CLEAN,
    LETTER,
    ONE_SPACE,
    SEPARATOR,
    WHOLE_MATCH,
    Cued,
    Rewrite,
    Table,
    any_of,
    compiled,
    rewrite,
)

PARAGRAPH = "\x05"  # a paragraph, a heading or a row ends here
ITEM = "\x06"  # a list item starts here
ASIDE = "\x07"  # the rest of this paragraph is not the writer's prose
HYPHEN = "\x08"  # a hyphen at a line's end, which may or may not belong to its word
FENCE = "\x12"  # a block of code starts or ends here
# The notes by which a sentence tells where it stands, once the breaks have gone.
OPENS, LISTED, HEADING = "\x14", "\x15", "\x16"  # first in a paragraph; first in an item; a marked heading
_WRAP = "\x0e"  # this line goes on from the one before


def one_of(words: str) -> str:
    """Returns a pattern for these words in any case. It compiles several times faster than `any_case`'s."""
    return f"(?i:{'|'.join(words.replace('.', '[.]').split())})"


OPENING_WORD = any_of(word.capitalize() for word in f"{english.FUNCTION_WORDS} {english.OPENERS}".split())

_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
_BASE64_LINE = "\n[A-Za-z0-9+/]{60,}=*"

CHARACTERS: Table = (
    Rewrite("\r\n", "\n"),
    Cued("[\r\f\v\x85\u2028]", "\n", *"\r\f\v\x85\u2028"),
    Rewrite("\u2029", "\n\n"),
    Rewrite("\xad\n([^\n])", r"\1"),  # a blank line stays, as the text's last break must
    Cued(r"\n[^\n\t ][^\n\t]{0,80}\t[^\n\t]{0,80}\t[^\n]*", f"\n{WHOLE_MATCH}\n", "\t"),  # a table's row
    *CLEAN,
    Rewrite(SEPARATOR, " "),
    *(Rewrite(ligature, letters) for ligature, letters in _LIGATURES.items()),
    Cued("([ \n])[!-~]{200,}", r"\1", r"(?s)\A(?:.{100})*?[!-~]{100}"),  # it looks at every 100th place
    ONE_SPACE,
    Rewrite(" \n", "\n"),
    Rewrite("\n ", "\n"),
    Rewrite(f"{_BASE64_LINE}(?:{_BASE64_LINE})+(?:\n[A-Za-z0-9+/]*=+)?", "\n"),
    Cued("[-‐]\n((?:and|or) )", r"- \1", "\n(?:and|or) "),  # pre- and post-war
    Cued("([0-9][-–])\n([0-9])", r"\1\2", "\n[0-9]"),
    Cued(f"[-‐]\n({LETTER})", rf"{HYPHEN}\1", "-\n", "‐\n"),
    Cued(f"([ \n]){HYPHEN}", "\\1-\n", HYPHEN),
    Cued(f"{HYPHEN}({one_of(english.WORD_ENDINGS)}[^A-Za-z])", r"\1", HYPHEN),
)
# These tell whether a `HYPHEN` stays, from the word before it, the hyphen, and the word after it.
WORD_BEFORE = "[A-Za-z0-9-]{0,40}"
WORD_AFTER = "[A-Za-z-]{0,40}"
KEEPS_HYPHEN = any_of(
    [
        "[^-]*-[^-]*-.*",  # state-of-the-art
        ".*[0-9]-.*",
        f"(?i:re)-{one_of('sign cover creat form leas sent count serv')}.*",  # another word without it
        ".*[a-z]-[A-Z].*",
        f"{one_of(english.COMPOUND_STARTS)}-.*",
        f".*-{one_of(english.COMPOUND_ENDS)}",
    ]
)
NOT_IN_COMPOUND = "[^A-Za-z-]+"

_BREAK = f"[\n{PARAGRAPH}{ITEM}]"
_IN_LINE = f"[^\n{PARAGRAPH}{ITEM}]"
_UNDECIDED = f"[^\n{PARAGRAPH}{ITEM}{_WRAP}]"  # the first character of a line that may not be wrapped
_BULLET = r"(?:[-*+–•◦▪‣·●■] |[•◦▪‣●■]|[0-9]{1,2}(?:\.[0-9]{1,2})*[.)] |\(?(?:[a-z]|[ivx]{2,4}|[0-9])\) )"
_ALONE = any_of(
    [
        HEADING_MARK,
        ">",
        r"[^\n|]{0,80}\|[^\n|]{0,80}\|",
        MAIL_HEADER,
    ]
)
_DATE_AND_TIME = r"(?:[0-9][0-9./-]{4,9},? )?[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?(?: ?(?i:[ap]m))?"
# Without brackets or a dash, a time is a chat's only before a name of one word: prose may wrap before a time.
_CHAT_TURN = any_of(
    [
        rf"(?:\[{_DATE_AND_TIME}\]|{_DATE_AND_TIME} -) [^\n:]{{1,40}}: ",
        rf"\[?{_DATE_AND_TIME}\]? (?:<[^\n >]{{1,40}}>|{LETTER}[^\n :]{{0,39}}:) ",
    ]
)
_TITLE_CASE = f"(?:[A-Z][^ \n{PARAGRAPH}]* (?:[a-z]{{1,4}} ){{0,2}}){{2,20}}[A-Z][a-z]+"
# A line of at most the first length was not wrapped if the next has the second: a word more had room.
_WIDTHS = ((45, 62), (55, 72), (69, 90), (100, 130))

LINES: Table = (
    *NOTE_ESCAPES,
    Rewrite("\n(>[^\n]{300,})", f"\n\n{ASIDE}\\1\n"),
    # A break in mid-sentence, as at a page's end.
    Cued(f"( {any_of(english.DANGLING.split())})\n\n+([a-z]|[0-9]+ )", "\\1\n\\2", "\n\n[a-z0-9]"),
    Rewrite("\n[-=_*~#+|: ]{3,}\n", "\n\n"),  # a rule, or a heading's underline
    Rewrite(f"\n({_ALONE}[^\n]{{0,300}})\n", f"\n\n{ASIDE}\\1\n\n"),
    Rewrite(f"\n({_ALONE}[^\n]{{0,300}})\n", f"\n\n{ASIDE}\\1\n\n"),  # the lines that the first pass skipped
    Rewrite(f"\n{ASIDE}{HEADING_MARK}", f"\n{ASIDE}{HEADING}"),
    Cued(
        "([.!?]\n)([A-Z][^ \n:]{0,30}(?: [A-Z][^ \n:]{0,30}){0,2}: )",
        "\\1\n\\2",
        "\n[A-Z][^\n:]{0,92}: ",
    ),  # a turn
    Cued(f"\n({ASIDE}?)(?:{HEADING_MARK}|{QUOTATION_MARK})", "\n\\1", *"#>"),
    Rewrite("\n(?:Hi|Hello|Dear|Hey)[^\n,]{0,40},\n", f"{WHOLE_MATCH}\n"),
    Rewrite(f"\n{_CHAT_TURN}", f"\n{WHOLE_MATCH}"),
    Rewrite("\n```[^\n`]*", f"\n\n{FENCE}\n"),
    Rewrite("\n\n+", PARAGRAPH),
    # A number or a dash that a wrap has put first in its line is no bullet.
    Cued(f"({_BREAK}[A-Za-z]{_IN_LINE}{{55,}}[a-z]\n)([0-9–-])", rf"\1{_WRAP}\2", "\n"),
    Cued(f"{_BREAK}{_BULLET}", ITEM, *(f"{start}{_BULLET}" for start in ("\n", PARAGRAPH, ITEM))),
    # Lines that are surely wrapped. After a full stop, the rules for sentences decide.
    Rewrite("\n([a-zà-öø-ÿа-я])", f"\n{_WRAP}\\1"),
    Cued(f"( {any_of(english.DANGLING.split())}\n)({_UNDECIDED})", rf"\1{_WRAP}\2", "\n"),
    Cued(f"([.!?][\"'’”)]?\n)({_UNDECIDED})", rf"\1{_WRAP}\2", "\n"),
    # Lines that surely are not.
    Cued(f"\n([\"“‘']?{OPENING_WORD}[ ,])", rf"{PARAGRAPH}\1", "\n"),
    Cued(f"({PARAGRAPH}{_TITLE_CASE})\n([A-Z])", rf"\1{PARAGRAPH}\2", "\n"),
    *(
        Cued(
            f"({_BREAK}{_IN_LINE}{{1,{short}}})\n({_UNDECIDED}{_IN_LINE}{{{long}}})",
            rf"\1{PARAGRAPH}\2",
            "\n",
        )
        for short, long in _WIDTHS
    ),
    Rewrite(f"\n({_UNDECIDED}{_IN_LINE}{{200}})", rf"{PARAGRAPH}\1"),
    # A headline above lines that are each a sentence.
    Cued(
        f"({PARAGRAPH}[^\n{PARAGRAPH}.,]+)\n([A-Z]{_IN_LINE}{{40,}}[.]\n{_WRAP}[A-Z])",
        rf"\1{PARAGRAPH}\2",
        "\n",
    ),
    # Of the rest, a line is wrapped if it is full, or stands in a narrow column, or ends in mid-clause.
    Cued(f"({_IN_LINE}{{45}})\n", f"\\1{_WRAP}\n", "\n"),
    Cued(f"({_BREAK}{_IN_LINE}{{20,44}})(\n{_IN_LINE}{{1,44}}\n{_WRAP}[a-z])", rf"\1{_WRAP}\2", "\n"),
    Rewrite(f"(\n{_WRAP}[a-z]{_IN_LINE}{{20,}})", rf"\1{_WRAP}"),
    Cued(f",\n|{_WRAP}{_WRAP}*\n{_WRAP}?|\n{_WRAP}", f"{WHOLE_MATCH}{HYPHEN}", "\n"),
    Rewrite(_WRAP, ""),
    Rewrite(f"\n{HYPHEN}", " "),
    Rewrite("\n", PARAGRAPH),
    Rewrite(ESCAPE, ""),
)

# Text that was scraped or copied may have no space after its stops. Before a word such as "The" one is
# always put back. Before any other it may be a name such as os.Path, unless two stops in a row lack theirs.
_STOP = "[.!?][”)]?"
_CAPITALISED = "“?(?:[A-Z][a-z]+|[AI])[ ,'’]"
LACKS_SPACES = f"[.!?]{_CAPITALISED}[^.!?{PARAGRAPH}]{{30,400}}{_STOP}{_CAPITALISED}"
_UNSPACED = "[.!?][”)]?“?[A-Z][a-z ,]"
SPACE_BEFORE_OPENING: Table = (Cued(f"([^ .]{_STOP})(“?{OPENING_WORD}[ ,])", r"\1 \2", _UNSPACED),)
SPACE_BEFORE_CAPITAL: Table = (Rewrite(f"( [^ .@/]{{2,30}}{_STOP})({_CAPITALISED})", r"\1 \2"),)


def unwrap(text: str) -> str:
    """Turns raw text into one plain line, with a `PARAGRAPH` or an `ITEM` at each real break.

    Back matter and marks are gone from it, and so is what the text quotes, if it has words of its own.
    """
    text = rewrite(own_words(padded(unicodedata.normalize("NFC", text))), CHARACTERS)
    text = rewrite(join_words(text) if HYPHEN in text else text, LINES)
    lacks_spaces = compiled(LACKS_SPACES).search(text)
    return rewrite(rewrite(text, SPACE_BEFORE_CAPITAL) if lacks_spaces else text, SPACE_BEFORE_OPENING)


def join_words(text: str) -> str:
    """Drops each `HYPHEN`, unless the word looks like a compound or the text spells it as one elsewhere."""
    spelled = set(compiled(NOT_IN_COMPOUND).sub(" ", text).lower().split())
    parts = text.split(HYPHEN)
    joined = parts[:1]
    for before, after in itertools.pairwise(parts):
        word = f"{_start(WORD_BEFORE, before[:-41:-1])[::-1]}-{_start(WORD_AFTER, after)}"
        kept = word.lower() in spelled or compiled(KEEPS_HYPHEN).fullmatch(word)
        joined += ["-" if kept else "", after]
    return "".join(joined)


def _start(pattern: str, text: str) -> str:
    match = compiled(pattern).match(text)
    return match[0] if match else ""
