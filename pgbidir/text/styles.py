"""What each style of tokens is, as tables of rewrites.

`split` turns raw text into pieces with a space between them, and `GLUE` before each that touched the one
before it. `spell` then writes each piece as the model knows it, and never changes their number: that is how
the detokenizer finds the raw form of a token.
"""

from typing import NamedTuple

from pgbidir.text import english
from pgbidir.text.rewrites import (
    ALNUM,
    ASCII_SPACE,
    CLEAN,
    DOT,
    GLUE,
    LETTER,
    NO_BREAK_SPACE,
    ONE_SPACE,
    SEPARATOR,
    WHOLE_MATCH,
    Cued,
    Rewrite,
    Table,
    any_case,
    any_of,
    capitalised,
    stop_after,
)


class Style(NamedTuple):
    split: Table
    spell: Table = ()
    lower_case: bool = False


# By the Penn Treebank's names for them.
BRACKETS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}

_CONTRACTED = any_case("s m d re ve ll")
# Python skips ahead to a pattern's first character only if each branch starts with a literal.
_CLITIC = f"(?:n['’][tT]|N['’][tT]|'{_CONTRACTED}|’{_CONTRACTED})\\b"
_ENDING = f"(?:{any_case(english.ENDINGS)}|{capitalised(english.ENDINGS_IF_CAPITAL)})"
_SENTENCE_START = capitalised(english.FUNCTION_WORDS)
_INITIALS = r"[A-Za-z](?:\.[A-Za-z]){0,15}"
# After a full stop, \B says that no letter or digit follows.
_ABBREVIATION = rf"(?:{_INITIALS}|{any_case(english.TITLES)}|{_ENDING})\.\B"

_PATH = f'[^ {GLUE}"<>|()]*[^ {GLUE}"<>|(){{}}.,!?-]'
_ADDRESS = any_of(
    [
        f"https?://{_PATH}",
        rf"www\.(?:[A-Za-z0-9_-]{{1,40}}\.){{1,4}}[A-Za-z]{{2,4}}\b(?:/{_PATH})?",
        rf"(?:[a-z]{{1,40}}\.){{1,4}}(?:com|net|org|edu)/{_PATH}",
        r"[A-Za-z0-9][A-Za-z0-9._+-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*",
        "@[A-Za-z_][A-Za-z0-9_]*",
        f"#{LETTER}+",
        "</?[A-Za-z][A-Za-z0-9]*/?>",
    ]
)
_WITH_APOSTROPHE = any_of(
    [
        rf"['’](?:{any_case('em till til cause')}|[2-9]0s)\b",
        "['’][0-9][0-9] ",
        r"['’][nN](?:['’]|\b)",
        f"[A-CE-HJKMNP-XZbcgjkmn]['’]{LETTER}{{2,}}",  # N'Diaye
        f"[A-Za-z]{{1,20}}[aeiouyAEIOUY]['’][aeiouA-Z]{LETTER}*",  # ma'am
        any_case("nor'easter s'mores li'l cap'n"),
        any_case("ol dunkin somethin") + r"['’]\B",
        "[yY]['’]",
    ]
)
_SPACED_NUMBER = f"[0-9(+][0-9()+-]{{0,9}}(?:{NO_BREAK_SPACE}[0-9][0-9/-]*)+"
_DECIMAL = "[0-9]*(?:[.,:][0-9]+)+"
_SIGNED = f"[-+](?:{_DECIMAL}|[0-9]+)"
_WITH_SYMBOL = any_of(
    [
        r"[A-Z]{1,20}(?:[&+][A-Z]+)+|[a-z]{1,2}&[a-z]\b",  # AT&T
        r"(?:[A-Z]{1,3}|us|hk|nz|aus?)\$",
        r"[Cc]\+\+|[CF]#|°[CFcf]\b",
        r"[A-Za-z]{1,2}\*{1,4}[a-z]+",  # d**n
        r"(?:Yahoo|yahoo|Jeopardy|jeopardy|E|e)!\B",
        r"(?:[Aa]nti|[Pp]ro)- ",
    ]
)
_DOTTED_WORD = f"{LETTER}{ALNUM}*(?:[.!?]{LETTER}{ALNUM}*)+"  # Amazon.com
_PART = f"(?:[dDoOlL]['’]{ALNUM})?{ALNUM}+"  # O'Brien
_PUNCTUATION = any_of(
    [
        any_case(" ".join(BRACKETS)),
        r"[:;=]-?(?:[()]\B|[DP]\b|-[lr]rb-)",  # smileys
        r"\.{3,}|-+|[?!]+|\*+|_+|#+|@+|''|<<|>>|[`‘’“”]{1,2}",
        f"[^ {GLUE}]",
    ]
)

_SLASH_PART = "[A-Za-z0-9]+(?:-[A-Za-z]+){0,2}"
_PTB_COMPOUND = any_of(
    [
        f"{_SLASH_PART}(?:/{_SLASH_PART}){{1,2}}",  # and/or
        r"[A-Za-z0-9]+[.,][A-Za-z0-9.,]{0,30}(?:-(?:[A-Za-z](?:\.[A-Za-z])+\.|[A-Za-z0-9]+))+",  # U.S.-led
        r"[A-Za-z0-9]+-[A-Za-z](?:\.[A-Za-z])+\.",  # non-U.S.
    ]
)
_PTB_WORD = f"{_PART}(?:[-_‐‑]{_PART})*"

_SPLIT_COMPOUND = any_of(
    [
        r"[0-9]{1,4}(?:-[0-9]{1,2})?(?:/[0-9]{1,4}){1,2}\b",  # 9/11
        "(?:[0-9]{1,3}-)?[0-9]{3}-[0-9]{3}-[0-9]{4}",  # a telephone number
        "-[0-9]+(?:-[A-Za-z0-9]+)+",  # the rest of 4-4-2
        rf"{any_case(english.PREFIXES)}(?:-(?:[A-Za-z](?:\.[A-Za-z])+\.|{ALNUM}+))+",
        rf"[A-Za-z]+-{any_case(english.SUFFIXES)}\b",
    ]
)
_SPLIT_WORD = f"{_PART}(?:_{_PART})*"

# Decisions that depend on what follows are made first, because a token's pattern cannot look ahead.
_PREPARE: Table = (
    *CLEAN,
    Rewrite("&amp;", "&"),
    Cued("&nbsp;|\n", " ", "&nbsp;", "\n"),
    ONE_SPACE,
    Rewrite(r"\. \. \.(?: \.){0,2}", "..."),
    Rewrite(_CLITIC, GLUE + WHOLE_MATCH),
    Cued(r"\b([Cc]an|CAN)(not|NOT)\b", rf"\1{GLUE}\2", "nnot", "NNOT", "nNOT", "Nnot"),
    Cued(
        r"\b(?:([Gg]on|[Ww]an)(na)|([Gg]ot)(ta)|([Gg]im|[Ll]em)(me))\b",
        rf"\1\3\5{GLUE}\2\4\6",
        r"nna\b(?<=[GgWw]....)",
        r"tta\b",
        r"mme\b",
    ),
    Cued(r"( [A-Za-z0-9]+)\.([,;:])", rf"\1{DOT}\2", r"\.[,;:]"),
    Cued(rf"\b({any_case(english.BEFORE_NUMBERS)})\.( ?[0-9])", rf"\1{DOT}\2", r"\.(?<=[A-Za-z].) ?[0-9]"),
    # An abbreviation that ends a sentence is followed by a second full stop; a lone letter gives its own up.
    Cued(
        rf"( {_ENDING}\.)( [A-Z])",
        rf"\1{GLUE}.\2",
        stop_after(f"{english.ENDINGS} {english.ENDINGS_IF_CAPITAL}"),
    ),
    Rewrite(rf"(\.[A-Za-z]\.)( {_SENTENCE_START} )", rf"\1{GLUE}.\2"),
    Cued(rf"( [A-Za-z])(\. {_SENTENCE_START} )", rf"\1{GLUE}\2", r"\.(?<= [A-Za-z].) [A-Z]"),
    # Mixed fractions and telephone numbers are one token.
    Cued(r"( [0-9]{1,4}) ([0-9]{1,4}/[0-9]{1,4})\b", rf"\1{NO_BREAK_SPACE}\2", "/[0-9]"),
    Rewrite(r"( [0-9]{2,4}) ([0-9]{3,4}) ([0-9]{3,5})\b", rf"\1{NO_BREAK_SPACE}\2{NO_BREAK_SPACE}\3"),
    Rewrite(r"( [0-9]{2,4}| \([0-9]{2,3}\)) ([0-9]{3,4}-?[0-9]{3,5})\b", rf"\1{NO_BREAK_SPACE}\2"),
)

# From a GLUE after every token to one before each token that had no space.
_SEPARATE: Table = (
    Rewrite(f"{GLUE}{GLUE}+", GLUE),
    Rewrite(f"{GLUE} ", " "),
    Rewrite(f" [ {GLUE}]+", " "),
    Rewrite(GLUE, f" {GLUE}"),
)

# These three only save time: most of a text is plain words, and is passed over in few matches.
_BEFORE_COMMA = Rewrite(", ", f"{GLUE}, ")  # no longer token ends in a comma
_PLAIN_WORDS = f"(?:[,.] )?(?:[A-Za-z0-9 {GLUE}]*[ {GLUE}](?:, |'s |-- |{SEPARATOR} )?|{SEPARATOR} ){{0,8}}"
_LONE_MARK = f'["){SEPARATOR}]'  # no longer token starts with one


def _split_english(compound: str, word: str) -> Table:
    """Makes a table in which one rewrite finds all tokens: at each place, the first kind that fits."""
    kinds = [
        "[,.] ",  # the commonest, so tried first
        _LONE_MARK,
        _CLITIC,
        f"[A-Za-z0-9]+{DOT}",
        _ADDRESS,
        _SPACED_NUMBER,
        compound,
        _ABBREVIATION,
        _WITH_APOSTROPHE,
        _WITH_SYMBOL,
        _DOTTED_WORD,
        _DECIMAL,
        _SIGNED,
        word,
        _PUNCTUATION,
    ]
    return (
        *_PREPARE,
        _BEFORE_COMMA,
        Rewrite(_PLAIN_WORDS + any_of(kinds), WHOLE_MATCH + GLUE),
        Rewrite(DOT, "."),
        *_SEPARATE,
    )


# A straight quote opens a quotation if a word follows it at once.
_PTB_QUOTES: Table = (
    Rewrite(f'"( {GLUE}[A-Za-z0-9$])', r"``\1"),
    Rewrite(f"([ {GLUE}])'( {GLUE}[A-Za-z](?:[^ ]| {GLUE}))", r"\1`\2"),
    Rewrite('["”»]', "''"),
    Rewrite("[“«„]", "``"),
    Rewrite("[‘‹]", "`"),
    Rewrite("[’›]", "'"),
)

_UNGLUE = Rewrite(GLUE, "")
# A capital sigma that ends a word has a small form of its own.
_FINAL_SIGMA = Cued("([Ά-ώ])Σ ", r"\1ς ", "Σ")

_PTB_SPELLING: Table = (
    *(Rewrite(rf"\{bracket}", name) for name, bracket in BRACKETS.items()),
    Rewrite("[–—―]", "--"),
    Rewrite(f"([ {GLUE}])-{{3,4}} ", r"\1-- "),
    Rewrite(r"\.\.\.\.+", "..."),
    Rewrite("…", "..."),
    Rewrite("£", "#"),
    Rewrite("[€¤]", "$"),
    Rewrite("¢", "cents"),
    Rewrite("¼", "1/4"),
    Rewrite("½", "1/2"),
    Rewrite("¾", "3/4"),
    _FINAL_SIGMA,
    _UNGLUE,
)

STYLES = {
    "ptb": Style((*_split_english(_PTB_COMPOUND, _PTB_WORD), *_PTB_QUOTES), _PTB_SPELLING, lower_case=True),
    "split_hyphens": Style(
        _split_english(_SPLIT_COMPOUND, _SPLIT_WORD), (_FINAL_SIGMA, _UNGLUE), lower_case=True
    ),
    "whitespace": Style((Rewrite(f"[{ASCII_SPACE}]", " "),)),
    "characters": Style(
        (*CLEAN, Rewrite("\n", " "), Rewrite("[^ ]", WHOLE_MATCH + GLUE), *_SEPARATE), (_UNGLUE,)
    ),
}
