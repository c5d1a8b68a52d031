"""What ROUGE does not show: how long, how repetitive and how extractive summaries are."""

from collections.abc import Sequence

from pgbidir.special import SPECIAL_WORDS, UNK
from pgbidir.text.tokenizer import ngrams

Tokens = Sequence[str]


def describe(summaries: Sequence[Tokens], articles: Sequence[Tokens]) -> dict[str, float]:
    """Returns the mean length in tokens, and shares from 0 to 1 that pool the counts of all summaries."""
    pairs = list(zip(summaries, articles, strict=True))
    words = sum(map(len, summaries))
    trigrams = [list(ngrams(summary, 3)) for summary in summaries]
    repeated = sum(len(own) - len(set(own)) for own in trigrams)  # they came earlier in the same summary
    copied = sum(sum(map(set(article).__contains__, summary)) for summary, article in pairs)
    return {
        "length": _ratio(words, len(summaries)),
        "repeated_trigrams": _ratio(repeated, sum(map(len, trigrams))),
        "copy_rate": _ratio(copied, words),
        **{f"novel_{n}grams": _novel_share(pairs, n) for n in (1, 2, 3)},
        "unk_rate": _ratio(sum(summary.count(SPECIAL_WORDS[UNK]) for summary in summaries), words),
    }


def _novel_share(pairs: Sequence[tuple[Tokens, Tokens]], n: int) -> float:
    """Returns the share of n-grams that the article lacks. A summary's repeats count once."""
    novel = total = 0
    for summary, article in pairs:
        own = set(ngrams(summary, n))  # a repeat invents nothing
        novel += len(own.difference(ngrams(article, n)))
        total += len(own)
    return _ratio(novel, total)


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
