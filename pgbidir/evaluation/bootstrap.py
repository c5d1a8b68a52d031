"""Bootstrap statistics over articles. They are seeded, so the same scores give the same figures."""

from typing import NamedTuple

import numpy as np

RESAMPLES = 1000
_SEED = 0


class Estimate(NamedTuple):
    """A mean and its 95% interval."""

    mean: float
    low: float
    high: float


def estimate(values: np.ndarray) -> Estimate:
    """Returns the mean of one value per article, with its percentile interval."""
    low, high = np.percentile(_resampled_means(values), [2.5, 97.5])
    return Estimate(float(values.mean()), float(low), float(high))


def p_value(differences: np.ndarray) -> float:
    """Says how often two equally good systems would differ this much, given each article's difference."""
    observed = differences.mean()
    as_extreme = np.abs(_resampled_means(differences - observed)) >= abs(observed)
    # The bootstrap is too sure of itself on a handful of articles: chance alone makes all n of them
    # favour one side with this probability.
    floor = min(1.0, 2.0 ** (1 - int(np.count_nonzero(differences))))
    return max(floor, (int(as_extreme.sum()) + 1) / (RESAMPLES + 1))


def _resampled_means(values: np.ndarray) -> np.ndarray:
    generator = np.random.default_rng(_SEED)
    return np.array([generator.choice(values, len(values)).mean() for _ in range(RESAMPLES)])
