"""Whether a summary's end is as good as its start."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from pgbidir.metrics import rouge


def precision_of_thirds(summaries: Sequence[str], references: Sequence[Sequence[str]]) -> np.ndarray:
    """[articles, 2]: the share, 0 to 100, of the first and of the last third's words that a reference has.

    A word counts at most as often as the reference has it. One that the summary has more often shares that
    credit among all its places, so that the count favours neither end.
    """
    return np.array([_thirds(summary, own[0]) for summary, own in zip(summaries, references, strict=True)])


def _thirds(summary: str, reference: str) -> tuple[float, float]:
    words, wanted = list(chain(*rouge.tokenize(summary))), Counter(chain(*rouge.tokenize(reference)))
    written, third = Counter(words), max(1, len(words) // 3)
    credits = [100 * min(1, wanted[word] / written[word]) for word in words]
    return sum(credits[:third]) / third, sum(credits[-third:]) / third
