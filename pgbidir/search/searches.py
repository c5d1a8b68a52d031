"""The six searches, put together from their parts."""

from dataclasses import replace
from functools import partial

from pgbidir.config import SearchConfig
from pgbidir.errors import UserError
from pgbidir.search.bbs import expand_with_drafts
from pgbidir.search.beam import Expand, beam_search, likeliest
from pgbidir.search.drafts import Drafts, gather_drafts
from pgbidir.search.history import BeamHistory
from pgbidir.search.joint import Lists, all_mirrored, pool, rank_by_consensus, rank_jointly
from pgbidir.search.scoring import by_own_decoder
from pgbidir.search.seam import Direction, Hypothesis, Problem

_WIDEST_BBS = 256  # it scores each hypothesis's each word under each draft: the cube of the beam


def search_name(config: SearchConfig, bidirectional: bool) -> str:
    """Returns the search that `config` means for a model with or without a backward decoder."""
    name = ("bbs" if bidirectional else "beam") if config.search == "auto" else config.search
    if not bidirectional and name not in ("greedy", "beam"):
        raise UserError(
            f"--search={config.search} needs a backward decoder, which this model lacks: "
            "use --search=beam, or a model trained with --bidirectional"
        )
    if name == "bbs" and config.beam_size > _WIDEST_BBS:
        raise UserError(
            f"--beam_size={config.beam_size} is too wide for bbs: use {_WIDEST_BBS} at most, or --search=beam"
        )
    return name


def search(problem: Problem, config: SearchConfig) -> list[list[Hypothesis]]:
    """Returns one summary or more for each article, best first."""
    name = search_name(config, problem.backward is not None)
    if not len(problem.min_lengths):
        return []
    if name == "greedy":
        return _beam(problem.forward, problem, replace(config, beam_size=1))
    if name == "beam":
        return _beam(problem.forward, problem, config)
    assert problem.backward is not None
    if name == "backward":
        return all_mirrored(_beam(problem.backward, problem, config))
    if name == "bbs":
        return _bbs(problem.backward, problem, config)
    ranked = _rescore(problem.backward, problem, config)
    return ranked if name == "rescore" else [rank_by_consensus(summaries) for summaries in ranked]


def _beam(direction: Direction, problem: Problem, config: SearchConfig, expand: Expand = likeliest) -> Lists:
    history = BeamHistory(direction.step)
    return history.hypotheses(beam_search(direction.start, history, problem, config, expand))


def _bbs(backward: Direction, problem: Problem, config: SearchConfig) -> Lists:
    written, drafts = _draft(backward, problem, config)
    expand = partial(expand_with_drafts, drafts, config) if config.forward_share < 1 else likeliest
    summaries = _beam(problem.forward, problem, config, expand)
    if config.bbs_final == "joint":
        forward = [[by_own_decoder(one, config) for one in ones] for ones in summaries]
        summaries = rank_jointly(forward, written, backward, config)
    return _with_best_draft(summaries, written)


def _draft(backward: Direction, problem: Problem, config: SearchConfig) -> tuple[Lists, Drafts]:
    history = BeamHistory(backward.step, keep_readouts=True)
    paths = beam_search(backward.start, history, problem, config)
    return all_mirrored(history.hypotheses(paths)), gather_drafts(paths, history.trace(), backward.recall)


def _rescore(backward: Direction, problem: Problem, config: SearchConfig) -> Lists:
    drafts = all_mirrored(_beam(backward, problem, config))
    pooled = pool(_beam(problem.forward, problem, config), drafts, problem.forward, config)
    return _with_best_draft(rank_jointly(pooled, drafts, backward, config), drafts)


def _with_best_draft(summaries: Lists, drafts: Lists) -> Lists:
    return [
        [replace(one, draft=best.ids) for one in ones]
        for ones, (best, *_) in zip(summaries, drafts, strict=True)
    ]
