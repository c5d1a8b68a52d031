"""What a `Summarizer` makes of one article."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Summary:
    summary: str = ""  # readable; the tokens with spaces between them if the article came tokenized
    tokens: tuple[str, ...] = ()  # the model's own
    score: float = 0.0  # what the search ranked it by
    source: tuple[str, ...] = ()  # the article's tokens, as far as the model read
    cut: bool = False  # whether the article went on after them
    # A row for each token, and one more if the summary ended with [STOP] and not at the length limit.
    log_probs: np.ndarray = field(default_factory=lambda: np.zeros(0))  # [steps]
    attention: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # [steps, len(source)]
    p_gen: np.ndarray = field(default_factory=lambda: np.zeros(0))  # [steps]
    draft: tuple[str, ...] | None = None  # the backward decoder's best summary, if the search made one
    alternatives: tuple["Summary", ...] = ()  # the search's other results, best first
