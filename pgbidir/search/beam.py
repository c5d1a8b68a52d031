"""The beam search of See et al., for many articles at once and in either direction.

Shapes as in `seam`, with t words written so far and C candidates for each hypothesis.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pgbidir.config import SearchConfig
from pgbidir.search.history import BeamHistory, Path
from pgbidir.search.scoring import score
from pgbidir.search.seam import Problem, State
from pgbidir.search.top_k import Blocks
from pgbidir.special import START, STOP, UNK


class Beam(NamedTuple):
    """The live hypotheses. An article with fewer than K fills up with copies that are not `alive`."""

    state: State
    alive: np.ndarray  # [A, K]
    ids: np.ndarray  # [A, K, t]
    nodes: np.ndarray  # [A, K, t] on the history
    log_probs: np.ndarray  # [A, K, t]
    total: np.ndarray  # [A, K] the sum of log_probs
    merit: np.ndarray  # [A, K] the sum of the gains, which the final ranking goes by
    coverage: np.ndarray  # [A, K, S]


class Candidates(NamedTuple):
    """Each hypothesis's best words, then its [STOP]. All are [A, K, C]."""

    ids: np.ndarray
    log_probs: np.ndarray
    gains: np.ndarray  # what the word adds to the merit; in a plain search, its log-probability
    totals: np.ndarray  # what this step ranks the extended hypothesis by; -inf rules it out


# expand(beam, words, stop [A, K], beam_size): `words` holds the log-probabilities of all but [STOP].
Expand = Callable[[Beam, Blocks, np.ndarray, int], Candidates]


def likeliest(beam: Beam, words: Blocks, stop: np.ndarray, beam_size: int) -> Candidates:
    """Expands each hypothesis with its decoder's likeliest words, and with [STOP].

    The 2017 search offers 2 * beam_size words, but its walk ends at beam_size live hypotheses. So it never
    takes more from one hypothesis than its best beam_size words and [STOP].
    """
    ids, log_probs = (array.reshape(*stop.shape, -1) for array in words.best(beam_size))
    ids, log_probs = _append(ids, np.full(stop.shape, STOP)), _append(log_probs, stop)
    return Candidates(ids, log_probs, log_probs, beam.total[..., None] + log_probs)


def beam_search(
    start: State, history: BeamHistory, problem: Problem, config: SearchConfig, expand: Expand = likeliest
) -> list[list[Path]]:
    """Returns each article's finished hypotheses or else its last live ones, best first."""
    waits = expand is not likeliest  # the plain search must end where the 2017 code's does
    beam = _first_beam(start)
    results: dict[int, list[Path]] = {article: [] for article in start.articles.tolist()}
    for _ in range(config.max_dec_steps):
        stepped, candidates = _step(beam, history, problem, config, expand)
        found = [results[article] for article in beam.state.articles.tolist()]
        room = config.beam_size - np.array([len(paths) for paths in found])  # [A]
        order, goes_on, stops = _walk(stepped, candidates, room, waits, config)
        if stops.any():
            ended = _extend(stepped, candidates, order, stops)
            for row, article in enumerate(ended.state.articles.tolist()):
                results[article] += _paths(ended, row, config, stopped=True)
        unfinished = stops.sum(axis=1) < room
        for row in np.flatnonzero(unfinished & ~goes_on.any(axis=1)).tolist():  # every word is blocked
            found[row] += [] if found[row] else _paths(beam, row, config, stopped=False)
        goes_on &= unfinished[:, None]
        if not goes_on.any():
            break
        beam = _extend(stepped, candidates, order, goes_on)
    else:
        for row, article in enumerate(beam.state.articles.tolist()):
            results[article] = results[article] or _paths(beam, row, config, stopped=False)
    return [sorted(paths, key=lambda path: -path.score) for paths in results.values()]


def _first_beam(start: State) -> Beam:
    shape = (len(start.articles), 1)
    return Beam(
        state=start,
        alive=np.ones(shape, bool),
        ids=np.zeros((*shape, 0), np.int32),
        nodes=np.zeros((*shape, 0), np.intp),
        log_probs=np.zeros((*shape, 0)),
        total=np.zeros(shape),
        merit=np.zeros(shape),
        coverage=np.zeros((*shape, 1)),  # broadcasts to S, which only a step can tell
    )


def _step(
    beam: Beam, history: BeamHistory, problem: Problem, config: SearchConfig, expand: Expand
) -> tuple[Beam, Candidates]:
    """Runs the decoder. The beam that comes back has the new state, node and coverage, but no new word."""
    last_ids = beam.ids[..., -1] if beam.ids.size else np.full(beam.alive.shape, START, np.int32)
    log_probs, state, trace, nodes = history.step(last_ids, beam.state)
    _constrain(log_probs, beam.ids, problem.min_lengths[beam.state.articles], problem.full_stop, config)
    stop = log_probs[..., STOP].astype(np.float64)
    log_probs[..., STOP] = -np.inf
    beam = beam._replace(
        state=state, nodes=_append(beam.nodes, nodes), coverage=beam.coverage + trace.attention
    )
    return beam, expand(beam, Blocks(log_probs), stop, config.beam_size)


def _walk(
    beam: Beam, candidates: Candidates, room: np.ndarray, waits: bool, config: SearchConfig
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Takes candidates best first, until beam_size go on or an article's `room` for finished ones is full.

    A search that `waits` keeps the last of that room while its best candidate goes on.
    Returns the candidates' flat indices in that order, which of them go on, and which stop: each [A, K * C].
    """
    scores = score(candidates.totals, beam.nodes.shape[-1], beam.coverage[:, :, None], config)
    scores[~beam.alive] = -np.inf
    slots = np.indices(scores.shape)[1]
    ids, slots, scores = (array.reshape(len(room), -1) for array in (candidates.ids, slots, scores))
    order = np.lexsort((ids, slots, -scores))
    possible = np.take_along_axis(scores, order, axis=1) > -np.inf
    is_stop = np.take_along_axis(ids, order, axis=1) == STOP
    goes_on, stops = possible & ~is_stop, possible & is_stop
    if waits:
        stops &= ~goes_on[:, :1] | (_count_before(stops) < room[:, None] - 1)
    reached = (_count_before(goes_on) < config.beam_size) & (_count_before(stops) < room[:, None])
    return order, goes_on & reached, stops & reached


def _extend(beam: Beam, candidates: Candidates, order: np.ndarray, taken: np.ndarray) -> Beam:
    """Returns the hypotheses that the `taken` candidates make, without the articles that have none."""
    rows = np.flatnonzero(taken.any(axis=1))
    ranks = np.argsort(~taken[rows], axis=1, kind="stable")[:, : taken.sum(axis=1).max()]
    alive = taken[rows[:, None], ranks]
    ranks = np.where(alive, ranks, ranks[:, :1])
    slots, columns = np.divmod(order[rows[:, None], ranks], candidates.ids.shape[-1])
    parent, chosen = (rows[:, None], slots), (rows[:, None], slots, columns)
    return Beam(
        state=State(beam.state.articles[rows], tuple(array[parent] for array in beam.state.arrays)),
        alive=alive,
        ids=_append(beam.ids[parent], candidates.ids[chosen]),
        nodes=beam.nodes[parent],
        log_probs=_append(beam.log_probs[parent], candidates.log_probs[chosen]),
        total=beam.total[parent] + candidates.log_probs[chosen],
        merit=beam.merit[parent] + candidates.gains[chosen],
        coverage=beam.coverage[parent],
    )


def _paths(beam: Beam, row: int, config: SearchConfig, stopped: bool) -> list[Path]:
    """Returns an article's live hypotheses. Those that have `stopped` lose their last id, [STOP]."""
    ids = beam.ids[row, :, :-1] if stopped else beam.ids[row]
    scores = score(beam.merit[row], beam.ids.shape[-1], beam.coverage[row], config)  # [K]
    return [
        Path(tuple(ids[k].tolist()), stopped, float(scores[k]), beam.log_probs[row, k], beam.nodes[row, k])
        for k in np.flatnonzero(beam.alive[row])
    ]


def _append(history: np.ndarray, latest: np.ndarray) -> np.ndarray:
    """Adds the latest step [...] to a history [..., t]."""
    return np.concatenate([history, latest[..., None]], axis=-1, dtype=history.dtype)


def _count_before(flags: np.ndarray) -> np.ndarray:
    return np.cumsum(flags, axis=1) - flags


def _constrain(
    log_probs: np.ndarray, ids: np.ndarray, min_lengths: np.ndarray, full_stop: int, config: SearchConfig
) -> None:
    """Writes -inf into `log_probs` [A, K, W] for the words that may not follow `ids` [A, K, t]."""
    written = ids.shape[-1]
    log_probs[written < min_lengths, :, STOP] = -np.inf
    if config.block_unk:
        log_probs[:, :, UNK] = -np.inf
    if 0 < config.block_ngram <= written:
        log_probs[_repeats(ids, config.block_ngram, full_stop)] = -np.inf


def _repeats(ids: np.ndarray, n: int, full_stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the article, slot and word of each extension that would repeat an n-gram."""
    ngrams = sliding_window_view(ids, n, axis=-1)  # [A, K, t - n + 1, n]
    last_words = ngrams[:, :, -1:, 1:]  # [A, K, 1, n - 1]
    repeated = (ngrams[..., :-1] == last_words).all(axis=-1) & (ngrams != full_stop).all(axis=-1)
    articles, slots, places = np.nonzero(repeated)
    return articles, slots, ngrams[articles, slots, places, -1]
