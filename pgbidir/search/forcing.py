"""Teacher forcing: what a decoder makes of summaries that are given to it."""

import numpy as np

from pgbidir.config import SearchConfig
from pgbidir.search.history import BeamHistory, Path
from pgbidir.search.problem import Hypothesis
from pgbidir.search.scoring import by_own_decoder
from pgbidir.search.seam import Direction, State
from pgbidir.special import PAD, START, STOP


def force(
    direction: Direction, given: list[list[Hypothesis]], config: SearchConfig
) -> list[list[Hypothesis]]:
    """Each article's summaries, taken in the order of their ids, with this decoder's score and trace."""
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
    """The log-probabilities and nodes of `targets` [A, K, T], for the first `steps` [A] of each article."""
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
