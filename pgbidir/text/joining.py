"""The detokenizer's tables: what it notes in an article, and how it joins the words of a summary."""

from pgbidir.text import english
from pgbidir.text.rewrites import (
    ALNUM,
    CLEAN,
    DASH,
    GLUE,
    LETTER,
    NO_BREAK_SPACE,
    OPENER,
    Rewrite,
    Table,
    any_case,
    any_of,
)
from pgbidir.text.styles import BRACKETS

_CAPITAL = "[A-ZÀ-ÖØ-ÞΆ-ΫЀ-Я]"
_SMALL = "[a-zß-öø-ÿά-ώа-џ]"
_FUNCTION_WORD = any_of(english.FUNCTION_WORDS.title().split())  # "Who", but not "WHO"

# A heading has no full stop, but the paragraph after it starts a sentence all the same.
MARK_PARAGRAPHS: Table = (Rewrite("\n[ \t\r]*\n", " | "),)

_BREAK = """(?:[.:|•)—–"'‘“”’]|[!?]+|--|``?|'')"""
# Puts OPENER before each piece of an article that may owe its capital to its place.
MARK_OPENERS: Table = (
    Rewrite(rf"((?:^|[ {GLUE}]{_BREAK}) (?:[(\[] )?{GLUE}?)({_CAPITAL}(?:{_SMALL}|-)* )", rf"\1{OPENER}\2"),
    # Before another capital it is the first part of a name: "Ada Lovelace", but not "But Ada".
    Rewrite(f"{OPENER}({_FUNCTION_WORD} )", rf"{OPENER}{OPENER}\1"),
    Rewrite(f"([^{OPENER}]){OPENER}([^ {OPENER}]+ {_CAPITAL}[^ ])", r"\1\2"),
)
# In an article that is already tokenized every hyphen stands free, so dashes count only in cased text.
IS_CASED = "[^A-Z]*[A-Z](?s:.*)"
MARK_DASHES: Table = (Rewrite(f" - ([^{GLUE}])", rf" {DASH} \1"),)

# Patterns for a whole marked piece.
IS_GLUED = f"{GLUE}.*"
IS_OPENER = f"{GLUE}?{OPENER}.*"
IS_SHOUTED = f"{GLUE}?[A-Z][A-Z]+"
NEEDS_CONTEXT = f"{GLUE}?(?:{DASH}|{_FUNCTION_WORD}|{OPENER}.*)"
NOTHING = " "  # no piece holds a space
UNMARK: Table = (Rewrite(f"[{GLUE}{OPENER}]", ""),)

# A model's words may hold anything, even the characters that serve as marks.
CLEAN_TOKEN: Table = (*CLEAN, Rewrite("[ \n]+", NO_BREAK_SPACE))

_BRACKETS: Table = tuple(Rewrite(any_case(name), bracket) for name, bracket in BRACKETS.items())

_FRAME = r"""[`'"‘’“”()\[\]]"""
# Puts OPENER before each letter to raise.
_CAPITALS: Table = (
    Rewrite(rf"((?:^|[ {GLUE}]\.) +(?:(?:{GLUE}?{_FRAME}+ +)+{GLUE}?)?)({LETTER})", rf"\1{OPENER}\2"),
    # Not after a closing quote: "Why?" he asked.
    Rewrite(rf"([ {GLUE}][!?]+ [ {GLUE}`‘“(\[]*)({LETTER})", rf"\1{OPENER}\2"),
    # iPhone and bbc.com stay as they are.
    Rewrite(rf"{OPENER}([a-z][a-z0-9]*(?:[A-Z@]|://|\.[a-z][a-z]))", r"\1"),
    Rewrite(rf" ({any_of(english.NAMES.split())})\b", rf" {OPENER}\1"),
    Rewrite(" i ", " I "),
    Rewrite(rf" {OPENER}?u\.([skn])\.\B", rf" U.{OPENER}\1."),
)

# While they still stand apart: glued, `' ''` and `'' '` look alike.
_DOUBLE_QUOTES: Table = (Rewrite("`` ", "“ "), Rewrite("'' ", "” "))
_GLUE_PIECES: Table = (Rewrite(f" {GLUE}", ""),)

_CLITICS: Table = (
    Rewrite(rf" ([nN]['’][tT]|['’]{any_case('s m d re ve ll')})\b", r"\1"),
    Rewrite(r"\b(?:([Gg]on|[Ww]an) (na)|([Gg]ot) (ta))\b", r"\1\2\3\4"),
)

# Straight quotes are paired from the left. After a plural, a single one is more likely a possessive.
_PAIR_QUOTES: Table = (
    Rewrite(f'([.,:!?])"([A-Za-z{OPENER}])', r'\1 "\2'),
    Rewrite(r'([ (\[])" ?((?:[^" ]| [^"])*) ?"', r'\1"\2"'),
    Rewrite(r"((?:^|[^s]|\b(?:is|was|as|has|his|its|says)) )' ((?:[^' ]|'[A-Za-z]| [^'])*) ?'\B", r"\1'\2'"),
)

_QUOTES: Table = (
    Rewrite("“ ", "“"),
    Rewrite("[`‘] ?", "‘"),
    Rewrite(" ”", "”"),
    Rewrite(""" (['’"])([ "”])""", r"\1\2"),
    Rewrite("[“”]", '"'),
    Rewrite("[‘’]", "'"),
)

_PUNCTUATION: Table = (
    Rewrite(r" ([,;:!?%)\]}])\B", r"\1"),
    Rewrite(r" \.([^.A-Za-z0-9])", r".\1"),
    Rewrite(r"([A-Za-z]\.)\.([^.])", r"\1\2"),  # an abbreviation's full stop serves the sentence too
    Rewrite(r"([(\[{¿¡]) ", r"\1"),
    Rewrite(r"([$£€¥#]) (\.?[0-9])", r"\1\2"),
)

_HYPHENS: Table = (
    Rewrite(f"({ALNUM}|[.%]) ?- ", r"\1-"),
    Rewrite(f" -({LETTER})", r"-\1"),
    Rewrite("([0-9]) -([0-9])", r"\1-\2"),
    Rewrite(f"({LETTER}) / ", r"\1/"),
)

_POUNDS: Table = (Rewrite(" # ([0-9])", r" £\1"),)
_FINISH: Table = (Rewrite(DASH, "-"), Rewrite(f"[ {NO_BREAK_SPACE}]+", " "))

JOIN: dict[str, Table] = {
    "ptb": (
        *_BRACKETS, *_CAPITALS, *_DOUBLE_QUOTES, *_GLUE_PIECES, *_POUNDS, *_CLITICS,
        *_QUOTES, *_PUNCTUATION, *_FINISH,
    ),
    "split_hyphens": (
        *_CAPITALS, *_DOUBLE_QUOTES, *_GLUE_PIECES, *_CLITICS, *_PAIR_QUOTES,
        *_QUOTES, *_PUNCTUATION, *_HYPHENS, *_FINISH,
    ),
    "whitespace": (*_BRACKETS, *_DOUBLE_QUOTES, *_CLITICS, *_PAIR_QUOTES, *_QUOTES, *_PUNCTUATION, *_FINISH),
    "characters": (*_GLUE_PIECES, *_FINISH),
}  # fmt: skip
