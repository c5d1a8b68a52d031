"""Raw text to tokens. `export/graph_text.py` does the same inside a graph."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pgbidir.special import SPECIAL_WORDS
from pgbidir.text.rewrites import ASCII_SPACE, GLUE, lower, rewrite
from pgbidir.text.styles import STYLES

_TOKEN = re.compile(f"[^{ASCII_SPACE}]+")
_SAMPLE = 200_000  # tokens that `guess_style` looks at


def window(limit: int) -> int:
    """Returns how many characters are read to find `limit` tokens. English needs about five for each."""
    return 24 * limit + 2048


def split_tokens(text: str, limit: int | None = None) -> list[str]:
    """Returns the tokens of text that is already split. Only ASCII white space parts them."""
    if limit is not None and len(text) > window(limit):
        return [match[0] for match in itertools.islice(_TOKEN.finditer(text), limit)]
    if text.isprintable():  # so that a space is its only white space
        return text.split()[:limit]
    for space in ASCII_SPACE[1:]:
        text = text.replace(space, " ")
    return list(filter(None, text.split(" ")))[:limit]


def tokenize(text: str, style: str, limit: int | None = None) -> list[str]:
    """Splits raw text into tokens. A limit takes so many from the first `window(limit)` characters."""
    start = text if limit is None else text[: window(limit)]
    return split_tokens(spell(split_pieces(start, style), style), limit)


def ngrams(tokens: Sequence, n: int) -> Iterator[tuple]:
    """Yields each run of `n` words or ids, in order."""
    return zip(*(tokens[start:] for start in range(n)), strict=False)


def cased_tokens(text: str, style: str, limit: int) -> list[str]:
    """Returns `tokenize`'s tokens, spelled as the text has them."""
    pieces = split_tokens(split_pieces(text[: window(limit)], style), limit)
    return [piece.removeprefix(GLUE) or piece for piece in pieces]


def split_pieces(text: str, style: str) -> str:
    # The margins spare the rewrites a special case at each end.
    return rewrite(f" {text} ", STYLES[style].split)


def spell(pieces: str, style: str) -> str:
    text = rewrite(pieces, STYLES[style].spell)
    return lower(text) if STYLES[style].lower_case else text


def guess_style(tokens: Iterable[str]) -> str:
    """Returns the style that running tokens, or the words of a vocabulary, are in. Without evidence, ptb."""
    counts = Counter(token for token in itertools.islice(tokens, _SAMPLE) if token not in _PLACEHOLDERS)
    words = {word: count for word, count in counts.items() if any(map(str.isalpha, word))}
    if not words:
        return "ptb"
    if _are_characters(words):
        return "characters"
    if sum(word != word.lower() for word in words) > 0.02 * len(words):
        return "whitespace"
    return "split_hyphens" if _splits_hyphens(counts) else "ptb"


# Capitals that say nothing about the case of the text.
_PLACEHOLDERS = {*SPECIAL_WORDS, "UNK", "<UNK>", "-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"}
_TREEBANK_MARKS = ("``", "-lrb-", "-rrb-", "-lsb-", "-rsb-")
_PLAIN_MARKS = ('"', "(", ")", "[", "]", "‘", "’", "“", "”", "’s")


def _are_characters(words: dict[str, int]) -> bool:
    # A handful of ASCII letters is more likely a toy corpus than a script.
    single = sum(len(word) == 1 for word in words)
    return single >= 0.95 * len(words) and not all(map(str.isascii, words))


def _splits_hyphens(counts: Counter[str]) -> bool:
    """Tells whether free hyphens and untouched brackets outweigh ptb's own compounds and marks."""
    compounds = sum(
        count
        for word, count in counts.items()
        if re.fullmatch("[a-z0-9]+(-[a-z]+)+", word) and len(tokenize(word, "split_hyphens")) > 1
    )
    treebank = compounds + sum(counts[mark] for mark in _TREEBANK_MARKS)
    plain = counts["-"] + sum(counts[mark] for mark in _PLAIN_MARKS)
    return counts["-"] > 0 and plain > treebank
