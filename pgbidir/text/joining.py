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
    capitalised,
)

_CAPITAL = "[A-ZÀ-ÖØ-ÞΆ-ΫЀ-Я]"
_SMALL = "[a-zß-öø-ÿά-ώа-џ]"
_FUNCTION_WORD = capitalised(english.FUNCTION_WORDS)

# A line that starts after a heading starts a sentence too; a wrapped line does not.
HEADINGS: Table = (Rewrite("\r?\n[ \t\r]*\n", " | "),)

# Puts OPENER before each piece of an article that may owe its capital to its place.
MARK_OPENERS: Table = (
    Rewrite(
        rf"""((?:^|[ {GLUE}](?:[.!?:|•)—–]|[!?]+|--|``?|["'‘“”’]|''))(?: {GLUE}?[(\[])? {GLUE}?)"""
        f"({_CAPITAL}(?:{_SMALL}|-)* )",
        rf"\1{OPENER}\2",
    ),
    # Before another capital it is the first part of a name, as in "Ada Lovelace" but not "But Ada".
    Rewrite(f"{OPENER}({_FUNCTION_WORD} )", rf"{OPENER}{OPENER}\1"),
    Rewrite(f"{OPENER}([^ {OPENER}]+ {_CAPITAL}[^ ])", r"\1"),
)
MARK_DASHES: Table = (Rewrite(" - ", f" {DASH} "),)

# Forms that are copied only when a neighbour matches as well.
NEEDS_CONTEXT = f"{GLUE}?(?:{DASH}|{_FUNCTION_WORD}|{OPENER}.*)"
IS_OPENER = f"{GLUE}?{OPENER}.*"
IS_SHOUTED = f"{GLUE}?[A-Z]{{2,}}"
IS_GLUED = f"{GLUE}.*"
UNMARK: Table = (Rewrite(f"[{GLUE}{OPENER}]", ""),)

# A model's words may hold anything, the notes' own characters included.
CLEAN_TOKEN: Table = (*CLEAN, Rewrite("[ \n]+", NO_BREAK_SPACE))

_BRACKETS: Table = tuple(
    Rewrite(any_case(f"-{name}-"), bracket)
    for name, bracket in zip(["lrb", "rrb", "lsb", "rsb", "lcb", "rcb"], "()[]{}", strict=True)
)

_QUOTE_OR_BRACKET = r"""[ `'"‘’“”()\[\]]"""
_LOWER_WORD = f"({_SMALL}(?:{_SMALL}|[0-9])*[^A-Za-z0-9.@]|{_SMALL}+\\. )"
# Puts OPENER before the letters to raise. "iPhone" and "bbc.com" stay, and so does `"Why?" he asked`.
_MARK_SENTENCES: Table = (
    Rewrite(f"((?:^|\\. \\.|\\.\\.\\. \\.| \\.){_QUOTE_OR_BRACKET}*){_LOWER_WORD}", rf"\1{OPENER}\2"),
    Rewrite(rf"([!?] [ `‘“(\[]*){_LOWER_WORD}", rf"\1{OPENER}\2"),
)

_CLITICS: Table = (
    Rewrite(f" ([nN]['’][tT]|['’]{any_case('s m d re ve ll')})\\b", r"\1"),
    Rewrite(r"\b([Gg]on|[Ww]an) na\b", r"\1na"),
    Rewrite(r"\b([Gg]ot) ta\b", r"\1ta"),
)

_QUOTES: Table = (
    # Straight quotes are paired from the left.
    Rewrite(r'([ (\[])" ?((?:[^" ]| [^"])*) ?"', r'\1"\2"'),
    Rewrite(r"([ (\[])' ((?:[^' ]|'[A-Za-z]| [^'])*) ?'\B", r"\1'\2'"),
    Rewrite("(?:``|“) ?", "“"),
    Rewrite("[`‘] ?", "‘"),
    Rewrite(" ?(?:''|”)", '"'),
    Rewrite(" ['’] ", "' "),
    Rewrite(' " ', '" '),
    Rewrite("“", '"'),
    Rewrite("[‘’]", "'"),
)

_PUNCTUATION: Table = (
    Rewrite(r"([^.])\. \. ", r"\1. "),
    Rewrite(r" ([,;:!?%)\]}]+|\.\B)", r"\1"),
    Rewrite(r"([(\[{¿¡]) ", r"\1"),
    Rewrite(r"([$£€¥#]) (\.?[0-9])", r"\1\2"),
)

_TRIM: Table = (Rewrite(f"[ {NO_BREAK_SPACE}]+", " "),)
_POUNDS: Table = (Rewrite(" # ([0-9])", r" £\1"),)
_HYPHENS: Table = (
    Rewrite(f"({ALNUM}|[.%]) ?- ?", r"\1-"),
    Rewrite(f"({ALNUM}) ?- ?", r"\1-"),
    Rewrite(f"({LETTER}) / ", r"\1/"),
    Rewrite(DASH, "-"),
)

JOIN: dict[str, Table] = {
    "ptb": (*_BRACKETS, *_MARK_SENTENCES, *_POUNDS, *_CLITICS, *_QUOTES, *_PUNCTUATION, *_TRIM),
    "split_hyphens": (*_MARK_SENTENCES, *_CLITICS, *_QUOTES, *_PUNCTUATION, *_HYPHENS, *_TRIM),
    "whitespace": (*_BRACKETS, *_CLITICS, *_QUOTES, *_PUNCTUATION, *_TRIM),
    "characters": _TRIM,
}
