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
    # They are left out of ==, which arrays would make raise.
    log_probs: np.ndarray = field(default_factory=lambda: np.zeros(0), compare=False)  # [steps]
    attention: np.ndarray = field(
        default_factory=lambda: np.zeros((0, 0)), compare=False
    )  # [steps, len(source)]
    p_gen: np.ndarray = field(default_factory=lambda: np.zeros(0), compare=False)  # [steps]
    draft: tuple[str, ...] | None = None  # the backward decoder's best summary, if the search made one
    alternatives: tuple["Summary", ...] = ()  # the other results, best first
    switched: bool = False  # whether the pointer is a switch, so that a token took one route alone

    @property
    def copied(self) -> np.ndarray:
        """[tokens] the share of each token's probability that came from copying (See et al., Eq. 9)."""
        words = len(self.tokens)
        places = np.array(self.tokens, object)[:, None] == np.array(self.source, object)
        routes = (1 - self.p_gen[:words, None]) * self.attention[:words] * places
        probabilities = np.maximum(np.exp(self.log_probs[:words]), np.finfo(np.float32).tiny)
        if self.switched:
            return np.where(routes.max(axis=1, initial=0) > 0.999 * probabilities, 1.0, 0.0)
        return np.minimum(routes.sum(axis=1) / probabilities, 1)
