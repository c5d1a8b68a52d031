"""Ordered tables of rewrites, in the dialect that Python's `re` and TensorFlow's RE2 read alike.

A pattern has no look-around, no back-reference and no `$`, and never matches the empty string. Its classes
are spelled out; `\\b` and `\\B` know only ASCII letters. A repeat that can run far and then fail has a
bound, so that no table takes quadratic time.
"""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple

# Rewrites leave notes for later ones as control characters, which `CLEAN` first takes out of the text.
GLUE = "\x1f"  # no space stood before this token
OPENER = "\x1e"  # this word opens a sentence
DOT = "\x1d"  # a full stop that belongs to its word
DASH = "\x1c"  # a hyphen with a space on each side

NO_BREAK_SPACE = "\xa0"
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


Table = tuple[Rewrite, ...]

_NONCHARACTERS = "\ufdd0-\ufdef" + "".join(
    f"{chr(plane + 0xFFFE)}{chr(plane + 0xFFFF)}" for plane in range(0, 0x110000, 0x10000)
)
_BLANKS = (
    r"\x00-\x09\x0b-\x1f\x7f-\xa0"
    "\u1680\u2000-\u200b\u200e\u200f\u2028-\u202f\u205f-\u206f\u3000\ufeff\ufffc\ufffd"
)

# Leaves visible text, spaces and line feeds.
CLEAN: Table = (
    Rewrite("[\xad\ufe0e\ufe0f]", ""),
    Rewrite(f"[{_BLANKS}{_NONCHARACTERS}]", " "),
)


def rewrite(text: str, table: Table) -> str:
    for pattern, replacement in table:
        text = compiled(pattern).sub(replacement, text)
    return text


@functools.cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def any_of(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(words)})"


def any_case(words: str) -> str:
    """A pattern for these words in either case. RE2's `(?i)` would take the Kelvin sign for a k as well."""
    return any_of(re.sub("[a-z]", lambda c: f"[{c[0]}{c[0].upper()}]", word) for word in words.split())


def capitalised(words: str) -> str:
    """A pattern for these words with a capital first letter."""
    return any_of(
        word[0].upper() + any_case(word[1:]) if word[1:] else word.upper() for word in words.split()
    )


def lower(text: str) -> str:
    """Lower case, one character at a time. `str.lower` reads a sigma's neighbours and makes two of İ."""
    return text.replace("Σ", "σ").replace("İ", "i").lower()


def upper(character: str) -> str:
    """The capital that starts a word, where that is a single character."""
    capital = character.title()
    return capital if len(capital) == 1 else character
