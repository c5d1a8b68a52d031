"""All that a search knows of a model, and what it gives back.

Shapes: A articles still being searched, K hypotheses for each, S source positions, and W words: the
vocabulary, then the temporary ids of the articles' own unknown words.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np


class State(NamedTuple):
    articles: np.ndarray  # [A] the rows of the batch that these hypotheses belong to, in rising order
    arrays: tuple[np.ndarray, ...]  # each [A, K, ...]; a search moves rows about but never looks inside


class Trace(NamedTuple):
    attention: np.ndarray  # [A, K, S], zero on padding
    p_gen: np.ndarray  # [A, K], one without a pointer
    readout: tuple[np.ndarray, ...]  # each [A, K, ...]: what else `recall` needs; small beside log_probs


# step(last_ids [A, K], state) -> (log_probs [A, K, W], state, trace). It is a pure function, for any A and K.
# A word that an article cannot produce has log-probability -inf. The caller may overwrite log_probs.
Step = Callable[[np.ndarray, State], tuple[np.ndarray, State, Trace]]

# recall(articles [N], trace of N rows) -> log_probs [N, W] of earlier steps, without running them again.
Recall = Callable[[np.ndarray, Trace], np.ndarray]


class Direction(NamedTuple):
    """One decoder, bound to a batch of articles."""

    start: State  # every article of the batch, with K = 1
    step: Step
    recall: Recall


@dataclass(frozen=True)
class Problem:
    """A batch of articles, as the decoders see them."""

    forward: Direction
    backward: Direction | None
    min_lengths: np.ndarray  # [A] the words that each article's summary has before it may stop
    full_stop: int  # the id of ".", or -1; an n-gram that holds it may repeat


@dataclass(frozen=True)
class Hypothesis:
    """One summary. Its steps are its words in reading order, then [STOP] if it stopped."""

    ids: tuple[int, ...]  # without [START] and [STOP]
    stopped: bool
    score: float  # what the search ranked it by
    log_probs: np.ndarray  # [steps]
    attention: np.ndarray  # [steps, S]
    p_gen: np.ndarray  # [steps]
    draft: tuple[int, ...] | None = None  # the backward decoder's best summary, where both decoders searched


def mirrored(hypothesis: Hypothesis) -> Hypothesis:
    """Returns the backward decoder's summary in reading order. [STOP] stays last."""
    steps = np.arange(len(hypothesis.log_probs))
    steps[: len(hypothesis.ids)] = np.arange(len(hypothesis.ids))[::-1]
    return replace(
        hypothesis,
        ids=hypothesis.ids[::-1],
        log_probs=hypothesis.log_probs[steps],
        attention=hypothesis.attention[steps],
        p_gen=hypothesis.p_gen[steps],
    )
