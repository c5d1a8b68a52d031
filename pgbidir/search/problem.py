"""What a search is given, and what it gives back."""

from dataclasses import dataclass, replace

import numpy as np

from pgbidir.search.seam import Direction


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
    """The backward decoder's summary in reading order. [STOP] stays last."""
    steps = np.arange(len(hypothesis.log_probs))
    steps[: len(hypothesis.ids)] = np.arange(len(hypothesis.ids))[::-1]
    return replace(
        hypothesis,
        ids=hypothesis.ids[::-1],
        log_probs=hypothesis.log_probs[steps],
        attention=hypothesis.attention[steps],
        p_gen=hypothesis.p_gen[steps],
    )
