"""Ranks whole summaries by both decoders, J = gamma F_f + (1 - gamma) F_b (Eq. 14 and 15), or by consensus.

A decoder scores the other's summaries by teacher forcing.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from pgbidir.config import SearchConfig
from pgbidir.search.history import BeamHistory, Path
from pgbidir.search.scoring import by_own_decoder, mix
from pgbidir.search.seam import Direction, Hypothesis, State, mirrored
from pgbidir.special import PAD, START, STOP
from pgbidir.text.tokenizer import ngrams

Lists = list[list[Hypothesis]]  # a list for each article


def rank_jointly(summaries: Lists, drafts: Lists, backward: Direction, config: SearchConfig) -> Lists:
    """Ranks `summaries`, which come scored by F_f, by J. Those among the `drafts` have their F_b already."""
    unscored = all_mirrored(_missing(summaries, drafts))
    forced = all_mirrored(_force(backward, unscored, config))
    return [
        _ranked(ones, known + new, config.forward_share)
        for ones, known, new in zip(summaries, drafts, forced, strict=True)
    ]


def pool(summaries: Lists, drafts: Lists, forward: Direction, config: SearchConfig) -> Lists:
    """Pools both decoders' summaries, scored by F_f. As in a beam, unfinished ones are a last resort."""
    forced = _force(forward, _missing(drafts, summaries), config)
    pools = [ones + new for ones, new in zip(summaries, forced, strict=True)]
    possible = [[one for one in ones if one.score > -np.inf] for ones in pools]
    return [[one for one in ones if one.stopped] or ones for ones in possible]


def all_mirrored(lists: Lists) -> Lists:
    return [[mirrored(one) for one in ones] for ones in lists]


def _missing(wanted: Lists, known: Lists) -> Lists:
    texts = [{_text(one) for one in ones} for ones in known]
    return [[one for one in ones if _text(one) not in seen] for ones, seen in zip(wanted, texts, strict=True)]


def _ranked(forward: list[Hypothesis], backward: list[Hypothesis], gamma: float) -> list[Hypothesis]:
    backward_score = {_text(one): one.score for one in backward}
    joint = [replace(one, score=float(mix(gamma, one.score, backward_score[_text(one)]))) for one in forward]
    # If the backward decoder rules out every one, the forward decoder's ranking is all that there is.
    possible = [one for one in joint if one.score > -np.inf] or forward
    return sorted(possible, key=lambda one: -one.score)


def _text(summary: Hypothesis) -> tuple[tuple[int, ...], bool]:
    return summary.ids, summary.stopped


def _force(direction: Direction, given: Lists, config: SearchConfig) -> Lists:
    """Feeds each summary's ids to a decoder, and returns the summaries with its scores and traces."""
    if not any(given):
        return given
    steps = np.array([max((len(one.log_probs) for one in summaries), default=0) for summaries in given])
    # One step at least, even for summaries that have none: it tells the width of their attention.
    steps = np.maximum(steps, [bool(summaries) for summaries in given])
    targets = np.full((len(given), max(map(len, given)), steps.max()), PAD, np.int32)
    for article, summaries in enumerate(given):
        for k, one in enumerate(summaries):
            targets[article, k, : len(one.log_probs)] = one.ids + (STOP,) * one.stopped

    history = BeamHistory(direction.step)
    log_probs, nodes = _run(direction.start, history, targets, steps)
    paths = [
        [_path(one, log_probs[article, k], nodes[article, k]) for k, one in enumerate(summaries)]
        for article, summaries in enumerate(given)
    ]
    return [[by_own_decoder(one, config) for one in summaries] for summaries in history.hypotheses(paths)]


def _run(
    start: State, history: BeamHistory, targets: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the log-probabilities and nodes of `targets` [A, K, T], for each article's `steps` [A]."""
    log_probs, nodes = np.zeros(targets.shape), np.zeros(targets.shape, np.intp)
    state = State(start.articles, tuple(array.repeat(targets.shape[1], axis=1) for array in start.arrays))
    last_ids = np.full(targets.shape[:2], START, np.int32)
    for t in range(targets.shape[-1]):
        kept = t < steps[state.articles]
        rows = state.articles[kept]
        state = State(rows, tuple(array[kept] for array in state.arrays))
        distributions, state, _, nodes[rows, :, t] = history.step(last_ids[rows], state)
        log_probs[rows, :, t] = np.take_along_axis(distributions, targets[rows, :, t, None], axis=-1)[..., 0]
        last_ids = targets[..., t]
    return log_probs, nodes


def _path(summary: Hypothesis, log_probs: np.ndarray, nodes: np.ndarray) -> Path:
    steps = len(summary.log_probs)
    return Path(summary.ids, summary.stopped, summary.score, log_probs[:steps], nodes[:steps])


def rank_by_consensus(ranked: list[Hypothesis]) -> list[Hypothesis]:
    """Scores each summary by its mean overlap with the others, weighted by exp(J), which it comes with."""
    if len(ranked) == 1:
        return [replace(ranked[0], score=1.0)]
    counts = [[Counter(ngrams(one.ids, n)) for n in (1, 2)] for one in ranked]
    overlap = np.array([[sum(map(_f1, ours, theirs)) / 2 for theirs in counts] for ours in counts])
    itself = np.eye(len(ranked), dtype=bool)
    joint = np.where(itself, -np.inf, [one.score for one in ranked])  # [summaries, others]
    weights = np.exp(joint - joint.max(axis=1, keepdims=True))
    agreement = (weights * overlap).sum(axis=1) / weights.sum(axis=1)
    return [replace(ranked[i], score=float(agreement[i])) for i in np.argsort(-agreement, kind="stable")]


def _f1(ours: Counter, theirs: Counter) -> float:
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)
