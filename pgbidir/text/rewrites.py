"""Ordered tables of rewrites, in the dialect that Python's `re` and TensorFlow's RE2 read alike.

A pattern has no look-around, no back-reference and no `$`, and never matches the empty string. Its classes
are spelled out; `\\b` and `\\B` know only ASCII letters. A repeat that can run far and then fail has a
bound, so that no table takes quadratic time. In a replacement, a backslash only refers to a group: RE2 has no
other escapes there, so a line feed is written as itself.
"""

import functools
import re
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from typing import NamedTuple, Self

# Rewrites leave notes for later ones as control characters, which `CLEAN` first takes out of the text.
GLUE = "\x1f"  # no space stood before this token
OPENER = "\x1e"  # this word opens a sentence
DOT = "\x1d"  # a full stop that belongs to its word
DASH = "\x1c"  # a hyphen with a space on each side
# Parts sentences while they are tokenized together. It has to be visible, or the tokenizer would drop it.
SEPARATOR = "\u241e"

# In a replacement. RE2 is much faster when it need not find where a group matched.
WHOLE_MATCH = r"\g<0>"

NO_BREAK_SPACE = "\xa0"
# str.strip() and str.split() would also take a no-break space, which is part of a token.
ASCII_SPACE = " \t\n\r\f\v"

# Letters are whatever is no punctuation or symbol: the two engines share no Unicode properties.
_SYMBOLS = (
    r"\x00-/:-@\[-`{-\xa9\xab-\xb4\xb6-\xb9\xbb-\xbf×÷"
    "\u02d8-\u02dd\u060c\u061b\u061f\u06d4\u0964\u0965\u2000-\u2bff\u3000-\u3004\u3008-\u3020"
    "\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65\uffe0-\uffee\U0001f000-\U0001faff"
)
ALNUM = f"[^{_SYMBOLS}]"
LETTER = f"[^0-9{_SYMBOLS}]"


class Rewrite(NamedTuple):
    pattern: str
    replacement: str


class Cued(Rewrite):
    """A rewrite that is skipped unless the text has one of its cues: patterns, of which each match holds one.

    Most rewrites have nothing to do in most texts, and Python finds a pattern that starts with a fixed
    character many times faster than any other. The export ignores cues, so they may look around.
    """

    cues: tuple[str, ...]

    def __new__(cls, pattern: str, replacement: str, *cues: str) -> Self:
        rule = super().__new__(cls, pattern, replacement)
        rule.cues = cues
        return rule


Table = tuple[Rewrite, ...]


# Noncharacters are here because TensorFlow cannot encode them.
_UNUSED = "\ufdd0-\ufdef\ufffe\uffff\U0001fffe\U0001ffff\U0002fffe\U0002ffff\U0003fffe-\U0010ffff"
_BLANKS = (
    r"\x00-\x09\x0b-\x1f\x7f-\xa0"
    "\u1680\u2000-\u200b\u200e\u200f\u2028-\u202f\u205f-\u206f\u3000\ufeff\ufffc\ufffd"
)

# A terminal's codes for colours and the cursor, for links and titles, and for character sets.
WITHOUT_TERMINAL_CODES = Cued(
    "\x1b(?:\\[[0-?]{0,60}[@-~]|\\][^\x07\x1b\n]*(?:\x07|\x1b\\\\)|\\([AB0])", "", "\x1b"
)
# Leaves visible text, spaces and line feeds.
CLEAN: Table = (
    WITHOUT_TERMINAL_CODES,
    Cued("[\xad\ufe0e\ufe0f]", "", *"\xad\ufe0e\ufe0f"),
    Cued(f"[{_BLANKS}{_UNUSED}]", " ", f"[^ -~\n¡-ÿ‐-‧{SEPARATOR}]"),  # a smaller class is found sooner
    # RE2 may let the long s and the Kelvin sign match [sS] and [kK], which Python never does.
    Rewrite("\u017f", "s"),
    Rewrite("\u212a", "K"),
)
ONE_SPACE = Cued("  +", " ", "  ")


def rewrite(text: str, table: Table) -> str:
    """Applies each of the table's rewrites in turn, wherever it matches."""
    for step in _steps(table):
        text = step(text)
    return text


@functools.cache
def _steps(table: Table) -> list[Callable[[str], str]]:
    return [_if_cued(rule) if isinstance(rule, Cued) else _substitution(*rule) for rule in table]


def _if_cued(rule: Cued) -> Callable[[str], str]:
    """Returns the rule as a function that compiles its pattern only once some text has a cue."""
    literals = [cue for cue in rule.cues if _is_literal(cue)]
    searches = [compiled(cue).search for cue in rule.cues if cue not in literals]

    def step(text: str) -> str:
        is_cued = any(map(text.__contains__, literals)) or any(search(text) for search in searches)
        return _substitution(*rule)(text) if is_cued else text

    return step


@functools.cache
def _substitution(pattern: str, replacement: str) -> Callable[[str], str]:
    """Returns the quickest equal of `re.sub`, which in Python 3.11 runs Python code for each match."""
    if _is_literal(pattern) and _is_literal(replacement):
        # Python rules out one character ten times as fast as `replace` finds nothing to do.
        return lambda text: text.replace(pattern, replacement) if pattern[0] in text else text
    pieces = re.split(r"(\\g<0>|\\[1-9](?![0-9]))", replacement)  # texts, with a group between each two
    if len(pieces) == 1 or "\\" in "".join(pieces[::2]):
        return functools.partial(compiled(pattern).sub, replacement)
    whole = WHOLE_MATCH in pieces
    regex = compiled(f"({pattern})" if whole else pattern)
    columns = [
        (1 if piece == WHOLE_MATCH else int(piece[1]) + whole) if place % 2 else piece
        for place, piece in enumerate(pieces)
        if piece
    ]

    def substitute(text: str) -> str:
        *parts, rest = regex.split(text)  # for each match, the text before it and then its groups
        if not parts:
            return text
        rows = (
            repeat(one) if isinstance(one, str) else parts[one :: regex.groups + 1] for one in (0, *columns)
        )
        return "".join(filter(None, chain.from_iterable(zip(*rows, strict=False)))) + rest

    return substitute


@functools.cache
def _is_literal(pattern: str) -> bool:
    return not {*pattern} & {*r"\.^$*+?{}[]|()"}


@functools.cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Returns the pattern with the flag `re.ASCII`, under which it means what it does in RE2."""
    return re.compile(pattern, re.ASCII)


def any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(words)})"


def any_case(words: str) -> str:
    """Returns a pattern for these words in either case."""
    return _tree(words.split())


def capitalised(words: str) -> str:
    """Returns a pattern for these words with a capital first letter."""
    return _tree([word.capitalize() for word in words.split()])


def stop_after(words: str) -> str:
    """Returns a cue for the full stop after one of these words. Each look-behind needs a fixed width."""
    listed = words.split()
    widths = (any_of(word for word in listed if len(word) == width) for width in {*map(len, listed)})
    return r"\." + any_of(rf"(?<= (?i:{alike})\.)" for alike in widths)


def _tree(words: list[str]) -> str:
    """Words that start alike share a branch, since Python tries branches one by one. Longest first."""
    branches = [
        (f"[{first}{first.upper()}]" if first.islower() else re.escape(first))
        + _tree([word[1:] for word in words if word.startswith(first)])
        for first in dict.fromkeys(word[0] for word in words if word)
    ]
    if not branches:
        return ""
    if "" in words:
        return any_of(branches) + "?"
    return any_of(branches) if len(branches) > 1 else branches[0]


def lower(text: str) -> str:
    """Lowers each character alone, whereas `str.lower` reads a sigma's neighbours and makes two of İ."""
    return text.replace("Σ", "σ").replace("İ", "i").lower()


def upper(character: str) -> str:
    """Returns the capital that starts a word, where that is a single character."""
    capital = character.title()
    return capital if len(capital) == 1 else character
