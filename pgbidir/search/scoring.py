"""From log-probabilities to the scores that summaries are ranked by. All of it is float64."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pgbidir.config import SearchConfig
from pgbidir.search.seam import Hypothesis


def score(total: ArrayLike, steps: int, coverage: np.ndarray, config: SearchConfig) -> np.ndarray:
    """Scores a log-probability `total` [...] summed over `steps`, with `coverage` [..., S]."""
    length = steps + 1  # the 2017 search counts [START]
    divisor = ((5 + length) / 6) ** config.length_penalty if config.length_penalty else length
    # sum(max(1, coverage)) - S, in a form to which padding adds nothing.
    excess = np.maximum(coverage - 1, 0).sum(axis=-1)
    return np.divide(total, divisor) - config.coverage_penalty * excess


def by_own_decoder(summary: Hypothesis, config: SearchConfig) -> Hypothesis:
    """Gives `summary` the score that a plain beam search gives to its log-probabilities and attention."""
    total = np.cumsum([0.0, *summary.log_probs])[-1]  # added in a beam's order, so that its ties stay ties
    coverage = summary.attention.sum(axis=0, dtype=np.float64)
    return replace(summary, score=float(score(total, len(summary.log_probs), coverage, config)))


def mix(gamma: float, forward: ArrayLike, backward: ArrayLike) -> np.ndarray:
    """Returns gamma * forward + (1 - gamma) * backward. What is impossible forwards stays so."""
    forward, backward = np.asarray(forward, np.float64), np.asarray(backward, np.float64)
    if gamma == 1:  # the two ends stand apart because 0 * -inf is NaN
        return forward
    if gamma == 0:
        return np.where(forward > -np.inf, backward, -np.inf)
    return gamma * forward + (1 - gamma) * backward
