"""Ranking whole summaries by both decoders: J = gamma F_f + (1 - gamma) F_b (Eq. 14 and 15)."""

from dataclasses import replace

import numpy as np

from pgbidir.config import SearchConfig
from pgbidir.search.forcing import force
from pgbidir.search.problem import Hypothesis, mirrored
from pgbidir.search.scoring import mix
from pgbidir.search.seam import Direction

Lists = list[list[Hypothesis]]  # a list for each article


def rank_jointly(summaries: Lists, drafts: Lists, backward: Direction, config: SearchConfig) -> Lists:
    """`summaries`, which come scored by F_f, ranked by J. Those among the `drafts` have their F_b already."""
    unscored = [[mirrored(one) for one in new] for new in _missing(summaries, drafts)]
    forced = [[mirrored(one) for one in new] for new in force(backward, unscored, config)]
    return [
        _ranked(ones, known + new, config.forward_share)
        for ones, known, new in zip(summaries, drafts, forced, strict=True)
    ]


def pool(summaries: Lists, drafts: Lists, forward: Direction, config: SearchConfig) -> Lists:
    """Both decoders' summaries, each once, scored by F_f. As in a beam, unfinished ones are a last resort."""
    forced = force(forward, _missing(drafts, summaries), config)
    pools = [ones + new for ones, new in zip(summaries, forced, strict=True)]
    possible = [[one for one in ones if one.score > -np.inf] for ones in pools]
    return [[one for one in ones if one.stopped] or ones for ones in possible]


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
