"""What ROUGE does not show: how long, how repetitive and how extractive summaries are."""

import html
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import regex

from pgbidir.metrics.rouge import UNSPACED
from pgbidir.special import SPECIAL_WORDS, UNK
from pgbidir.text.styles import BRACKETS
from pgbidir.text.tokenizer import ngrams

Tokens = Sequence[str]

_BRACKET_NAMES = {name.strip("-") for name in BRACKETS}
# The words that tokenizers cut in two between letters.
_TWO_WORDS = regex.compile(r"(?=n['’]t\b)|\b(?:can(?=not\b)|(?:gon|wan)(?=na\b)|got(?=ta\b))\K")
_WORD = regex.compile(rf"{UNSPACED}\p{{M}}*|[[\p{{L}}\p{{N}}\p{{M}}]--{UNSPACED}]+", regex.VERSION1)


def words_of(tokens: Tokens) -> list[str]:
    """Returns a text's runs of letters and digits in small letters, however the text has been split."""
    return list(chain.from_iterable(map(_words_in, tokens)))


@lru_cache(maxsize=1 << 17)
def _words_in(token: str) -> tuple[str, ...]:
    plain = unicodedata.normalize("NFKC", html.unescape(token)).casefold()
    return tuple(word for word in _WORD.findall(_TWO_WORDS.sub(" ", plain)) if word not in _BRACKET_NAMES)


def describe(summaries: Sequence[Tokens], articles: Sequence[Tokens]) -> dict[str, float]:
    """Returns the mean length in tokens, and shares from 0 to 1 that pool the counts of all summaries."""
    length = sum(map(len, summaries))
    trigrams = [list(ngrams(summary, 3)) for summary in summaries]
    repeated = sum(len(own) - len(set(own)) for own in trigrams)  # they came earlier in the same summary
    unknown = sum(token.count(SPECIAL_WORDS[UNK]) for token in chain.from_iterable(summaries))
    return {
        "length": _ratio(length, len(summaries)),
        "repeated_trigrams": _ratio(repeated, sum(map(len, trigrams))),
        **_copying(summaries, articles),
        "unk_rate": _ratio(unknown, length),
    }


def _copying(summaries: Sequence[Tokens], articles: Sequence[Tokens]) -> dict[str, float]:
    """Returns the share of `words_of` the summaries that the article has, and of n-grams that it lacks."""
    parts: Counter[str] = Counter()
    wholes: Counter[str] = Counter()
    for summary, article in zip(map(words_of, summaries), map(words_of, articles), strict=True):
        parts["copy_rate"] += sum(map(set(article).__contains__, summary))
        wholes["copy_rate"] += len(summary)
        for n in (1, 2, 3):
            own = set(ngrams(summary, n))  # a repeat invents nothing
            parts[f"novel_{n}grams"] += len(own.difference(ngrams(article, n)))
            wholes[f"novel_{n}grams"] += len(own)
    return {key: _ratio(parts[key], wholes[key]) for key in wholes}


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
