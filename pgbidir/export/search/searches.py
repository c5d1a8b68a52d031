"""The searches that an export can hold, put together from their parts."""

from dataclasses import replace
from functools import partial

from pgbidir.config import SearchConfig
from pgbidir.export.search.bbs import expand_with_drafts
from pgbidir.export.search.beam import beam_search
from pgbidir.export.search.drafts import gather_drafts
from pgbidir.export.search.joint import mirrored, rank_jointly
from pgbidir.export.search.seam import Direction, Paths, Problem
from pgbidir.search import search_name


def search(problem: Problem, config: SearchConfig) -> Paths:
    """Returns the summaries of one article or more, in reading order, best first."""
    name = search_name(config, problem.backward is not None)
    if name == "greedy":
        return beam_search(problem.forward, problem, replace(config, beam_size=1))[0]
    if name == "beam":
        return beam_search(problem.forward, problem, config)[0]
    assert problem.backward is not None
    if name == "backward":
        return mirrored(beam_search(problem.backward, problem, config)[0])
    assert name == "bbs"
    summaries = _bbs(problem.backward, problem, config)
    return rank_jointly(summaries, problem.backward, config) if config.bbs_final == "joint" else summaries


def _bbs(backward: Direction, problem: Problem, config: SearchConfig) -> Paths:
    forward = problem.forward
    if config.forward_share == 1:
        return beam_search(forward, problem, config)[0]
    paths, history = beam_search(backward, problem, config, keep_states=True)
    drafts = gather_drafts(paths, history.states(like=backward.start), backward.recall)
    return beam_search(forward, problem, config, partial(expand_with_drafts, drafts, config))[0]
