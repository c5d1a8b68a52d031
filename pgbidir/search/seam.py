"""All that a search knows of a model.

Shapes: A articles still being searched, K hypotheses for each, S source positions, and W words: the
vocabulary, then the temporary ids of the articles' own unknown words.
"""

from collections.abc import Callable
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
