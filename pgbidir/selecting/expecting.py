"""The ROUGE that a selector expects of any summary of an article, in whoever's words."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from statistics import fmean

from pgbidir.selecting.network import SelectorScores


class Expectation:
    """Knows how likely the reference is to have each of the article's words, once and twice, and bigrams."""

    def __init__(self, tokens: Sequence[str], scores: SelectorScores) -> None:
        """`scores` are a selector's, which has scored each of the `tokens`."""
        self._once, self._twice = _means(tokens, scores.words), _means(tokens, scores.repeats)
        self._bigrams = _means(pairwise(["", *tokens]), scores.bigrams)
        self._reference = 1 + sum(self._once.values()) + sum(self._twice.values())  # its expected length

    def of(self, tokens: Sequence[str]) -> float:
        """Returns a summary's expected ROUGE-1 + ROUGE-2 F1. Only the article's words can match."""
        counts = Counter(tokens).items()
        matches = sum(
            self._once.get(word, 0) + (count > 1) * self._twice.get(word, 0) for word, count in counts
        )
        matches += sum(self._bigrams.get(bigram, 0) for bigram in dict.fromkeys(pairwise(tokens)))
        return 2 * matches / (sum(any(map(str.isalnum, token)) for token in tokens) + self._reference)


def _means(grams: Iterable[Hashable], probabilities: Iterable[float] | None) -> dict[Hashable, float]:
    """Gives each gram the mean over its mentions."""
    mentions = defaultdict(list)
    for gram, probability in zip(grams, () if probabilities is None else probabilities, strict=False):
        mentions[gram].append(probability)
    return {gram: fmean(own) for gram, own in mentions.items()}
