"""Ranking summaries by how far the others agree with them."""

from collections import Counter
from dataclasses import replace

import numpy as np

from pgbidir.search.problem import Hypothesis


def rank_by_consensus(pool: list[Hypothesis]) -> list[Hypothesis]:
    """Score each by its mean overlap with the others, weighted by exp(J). `pool` comes ranked by J."""
    if len(pool) == 1:
        return [replace(pool[0], score=1.0)]
    ngrams = [[_ngrams(one.ids, n) for n in (1, 2)] for one in pool]
    overlap = np.array([[sum(map(_f1, ours, theirs)) / 2 for theirs in ngrams] for ours in ngrams])
    joint = np.where(np.eye(len(pool), dtype=bool), -np.inf, [one.score for one in pool])  # [pool, others]
    weights = np.exp(joint - joint.max(axis=1, keepdims=True))
    agreement = (weights * overlap).sum(axis=1) / weights.sum(axis=1)
    return [replace(pool[i], score=float(agreement[i])) for i in np.argsort(-agreement, kind="stable")]


def _ngrams(ids: tuple[int, ...], n: int) -> Counter:
    return Counter(ids[i : i + n] for i in range(len(ids) - n + 1))


def _f1(ours: Counter, theirs: Counter) -> float:
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
