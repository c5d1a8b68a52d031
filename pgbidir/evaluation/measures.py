"""What ROUGE does not show: how long, how repetitive and how extractive summaries are."""

from collections.abc import Iterator, Sequence

from pgbidir.special import SPECIAL_WORDS, UNK

Tokens = Sequence[str]


def describe(summaries: Sequence[Tokens], articles: Sequence[Tokens]) -> dict[str, float]:
    """The mean length in tokens, and shares from 0 to 1 that pool the counts of all summaries."""
    pairs = list(zip(summaries, articles, strict=True))
    words = sum(map(len, summaries))
    return {
        "length": _ratio(words, len(summaries)),
        "repeated_trigrams": _repeated_share(summaries, 3),
        "copy_rate": _ratio(sum(_copied(summary, article) for summary, article in pairs), words),
        **{f"novel_{n}grams": _novel_share(pairs, n) for n in (1, 2, 3)},
        "unk_rate": _ratio(sum(summary.count(SPECIAL_WORDS[UNK]) for summary in summaries), words),
    }


def _repeated_share(summaries: Sequence[Tokens], n: int) -> float:
    """The share of n-grams that came earlier in the same summary."""
    repeated = total = 0
    for summary in summaries:
        ngrams = list(_ngrams(summary, n))
        repeated += len(ngrams) - len(set(ngrams))
        total += len(ngrams)
    return _ratio(repeated, total)


def _copied(summary: Tokens, article: Tokens) -> int:
    source = set(article)
    return sum(word in source for word in summary)


def _novel_share(pairs: Sequence[tuple[Tokens, Tokens]], n: int) -> float:
    """The share of n-grams absent from the article. A summary's repeats count once: they invent nothing."""
    novel = total = 0
    for summary, article in pairs:
        ngrams = set(_ngrams(summary, n))
        novel += len(ngrams.difference(_ngrams(article, n)))
        total += len(ngrams)
    return _ratio(novel, total)


def _ngrams(tokens: Tokens, n: int) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[start:] for start in range(n)), strict=False)


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
