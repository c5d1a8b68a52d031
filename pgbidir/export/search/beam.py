"""The beam search of See et al. as one loop in a graph. An article leaves the batch once it is finished."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from pgbidir.config import SearchConfig
from pgbidir.export.search.history import BeamHistory
from pgbidir.export.search.scoring import NEVER, double, score
from pgbidir.export.search.seam import Direction, Nest, Paths, Problem, Step
from pgbidir.export.search.tensors import (
    append,
    best_first,
    by_article,
    count,
    count_before,
    flat,
    nonzero,
    rows_of,
    slots_of,
    varying,
)
from pgbidir.export.search.top_k import Blocks
from pgbidir.special import START, STOP, UNK


class Live(NamedTuple):
    """The articles that are still being searched."""

    articles: tf.Tensor  # [A] their rows in the batch
    memory: Nest  # [A, ...]


class Beam(NamedTuple):
    state: Nest
    alive: tf.Tensor  # [A, K]
    ids: tf.Tensor  # [A, K, t]
    nodes: tf.Tensor  # [A, K, t]
    log_probs: tf.Tensor  # [A, K, t]
    total: tf.Tensor  # [A, K]
    merit: tf.Tensor  # [A, K]
    coverage: tf.Tensor  # [A, K, S]


class Candidates(NamedTuple):
    """Each hypothesis's best words, then its [STOP]. All are [A, K, C]."""

    ids: tf.Tensor
    log_probs: tf.Tensor
    gains: tf.Tensor
    totals: tf.Tensor


# expand(beam, live, words, stop [A, K], beam_size)
Expand = Callable[[Beam, Live, Blocks, tf.Tensor, int], Candidates]


def likeliest(beam: Beam, live: Live, words: Blocks, stop: tf.Tensor, beam_size: int) -> Candidates:
    ids, log_probs = (by_article(tensor, stop) for tensor in words.best(beam_size))
    ids, log_probs = append(ids, tf.fill(tf.shape(stop), STOP)), append(log_probs, stop)
    return Candidates(ids, log_probs, log_probs, beam.total[:, :, None] + log_probs)


def beam_search(
    direction: Direction,
    problem: Problem,
    config: SearchConfig,
    expand: Expand = likeliest,
    keep_states: bool = False,
) -> tuple[Paths, BeamHistory]:
    """Returns each article's finished hypotheses or else its last live ones, best first."""

    def goes_on(live: Live, beam: Beam, *_: Nest) -> tf.Tensor:
        return (tf.size(live.articles) > 0) & (_written(beam) < config.max_dec_steps)

    def advance(
        live: Live, beam: Beam, found: Paths, history: BeamHistory
    ) -> tuple[Live, Beam, Paths, BeamHistory]:
        stepped, log_probs, history = _step(direction.step, beam, live, history)
        candidates = expand(stepped, live, *_constrained(log_probs, beam, live, problem, config))
        return *_select(beam, stepped, candidates, live, found, expand is not likeliest, config), history

    articles = tf.size(problem.min_lengths)
    live, beam = Live(tf.range(articles), direction.memory), _first_beam(direction.start, articles)
    found, history = _no_paths(articles, config), BeamHistory.blank(direction.start, keep_states)
    shapes = (
        varying(live, 1),
        varying(beam, 3)._replace(state=varying(beam.state, 2)),
        varying(found, 2),
        BeamHistory(tf.TensorShape([]), [tf.TensorShape(None) for _ in history.arrays]),
    )
    live, beam, found, history = tf.while_loop(goes_on, advance, (live, beam, found, history), shapes)
    found = _with_unfinished(found, beam, live, config)
    return slots_of(found, best_first(found.score)), history


def _first_beam(start: Nest, articles: tf.Tensor) -> Beam:
    no_ids, zeros = tf.zeros([articles, 1, 0], tf.int32), tf.zeros([articles, 1], tf.float64)
    alive = tf.ones([articles, 1], tf.bool)
    return Beam(start, alive, no_ids, no_ids, double(no_ids), zeros, zeros, coverage=zeros[:, :, None])


def _no_paths(articles: tf.Tensor, config: SearchConfig) -> Paths:
    ids = tf.zeros([articles, config.beam_size, config.max_dec_steps], tf.int32)
    zeros, never = ids[:, :, 0], tf.fill([articles, config.beam_size], NEVER)
    return Paths(ids, ids, double(ids), lengths=zeros, stopped=zeros, score=never, own_score=never)


def _step(step: Step, beam: Beam, live: Live, history: BeamHistory) -> tuple[Beam, tf.Tensor, BeamHistory]:
    """Runs the decoder. The beam that comes back has the new state, node and coverage, but no new word."""
    last_ids = tf.pad(beam.ids[:, :, -1:], [[0, 0], [0, 0], [1, 0]], constant_values=START)[:, :, -1]
    log_probs, state, attention = step(last_ids, beam.state, live.memory)
    history, nodes = history.record(last_ids, state)
    coverage = beam.coverage + double(attention)
    return beam._replace(state=state, nodes=append(beam.nodes, nodes), coverage=coverage), log_probs, history


def _constrained(
    log_probs: tf.Tensor, beam: Beam, live: Live, problem: Problem, config: SearchConfig
) -> tuple[Blocks, tf.Tensor, int]:
    """Returns what to expand with: the words, [STOP]'s log-probability [A, K], and how many to take."""
    may_stop = _written(beam) >= tf.gather(problem.min_lengths, live.articles)
    stop = tf.where(may_stop[:, None], double(log_probs[:, :, STOP]), NEVER)
    words = Blocks(flat(log_probs), _blocked_words(flat(beam.ids), problem.full_stop, config))
    return words, stop, config.beam_size


def _select(
    beam: Beam,
    stepped: Beam,
    candidates: Candidates,
    live: Live,
    found: Paths,
    waits: bool,
    config: SearchConfig,
) -> tuple[Live, Beam, Paths]:
    """Sets aside the candidates that stop, and makes the next beam of those that go on."""
    room = config.beam_size - _paths_of(found, live)  # [A]
    order, goes_on, stops = _walk(stepped, candidates, room, waits, config)
    found_now = tf.cond(
        tf.reduce_any(stops),
        lambda: _with_paths(found, _extend(stepped, candidates, order, stops), live, config, stopped=1),
        lambda: found,
    )
    goes_on &= (count(stops) < room)[:, None]
    ranks = best_first(tf.cast(goes_on, tf.int32), config.beam_size)
    alive = slots_of(goes_on, ranks)
    ranks = tf.where(alive, ranks, ranks[:, :1])
    extended = _extend(stepped, candidates, slots_of(order, ranks), alive)
    stays = alive[:, 0]

    def without_the_ended() -> tuple[Live, Beam, Paths]:
        ended = beam._replace(alive=beam.alive & ~stays[:, None])
        kept_live, kept_beam = rows_of((live, extended), nonzero(stays)[:, 0])
        return kept_live, kept_beam, _with_unfinished(found_now, ended, live, config)

    # Copying the memory costs as much as attending to it, so it waits until an article ends.
    return tf.cond(tf.reduce_all(stays), lambda: (live, extended, found_now), without_the_ended)


def _walk(
    beam: Beam, candidates: Candidates, room: tf.Tensor, waits: bool, config: SearchConfig
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Returns the best candidates' flat indices, which go on, and which stop, each [A, 2 * beam_size]."""
    scores = score(candidates.totals, _written(beam) + 1, beam.coverage[:, :, None], config)
    scores = _side_by_side(tf.where(beam.alive[:, :, None], scores, NEVER))
    _, slots, columns = tf.unstack(tf.shape(candidates.ids))
    by_slot_and_id = _side_by_side(best_first(-candidates.ids) + tf.range(slots)[:, None] * columns)
    order = slots_of(by_slot_and_id, best_first(slots_of(scores, by_slot_and_id), 2 * config.beam_size))
    possible = slots_of(scores, order) > NEVER
    is_stop = slots_of(_side_by_side(candidates.ids), order) == STOP
    goes_on, stops = possible & ~is_stop, possible & is_stop
    if waits:
        stops &= ~goes_on[:, :1] | (count_before(stops) < room[:, None] - 1)
    reached = (count_before(goes_on) < config.beam_size) & (count_before(stops) < room[:, None])
    return order, goes_on & reached, stops & reached


def _extend(beam: Beam, candidates: Candidates, chosen: tf.Tensor, alive: tf.Tensor) -> Beam:
    """Returns the hypotheses that the candidates with the flat indices `chosen` [A, n] make."""
    parents = slots_of(beam, chosen // tf.shape(candidates.ids)[-1])
    ids, log_probs, gains = (slots_of(_side_by_side(part), chosen) for part in candidates[:3])
    return parents._replace(
        alive=alive,
        ids=append(parents.ids, ids),
        log_probs=append(parents.log_probs, log_probs),
        total=parents.total + log_probs,
        merit=parents.merit + gains,
    )


def _with_unfinished(found: Paths, beam: Beam, live: Live, config: SearchConfig) -> Paths:
    """Adds the live hypotheses of each article that has no finished one to `found`."""
    alive = beam.alive & (_paths_of(found, live) == 0)[:, None]
    return _with_paths(found, beam._replace(alive=alive), live, config, stopped=0)


def _with_paths(found: Paths, beam: Beam, live: Live, config: SearchConfig, stopped: int) -> Paths:
    """Puts the live hypotheses of `beam` into their articles' next free slots of `found`."""
    steps, zeros = _written(beam), tf.zeros_like(beam.alive, tf.int32)
    padding = [[0, 0], [0, 0], [0, config.max_dec_steps - steps]]
    ids, nodes, log_probs = (tf.pad(history, padding) for history in (beam.ids, beam.nodes, beam.log_probs))
    final, own = (score(total, steps, beam.coverage, config) for total in (beam.merit, beam.total))
    new = Paths(ids, nodes, log_probs, zeros + steps - stopped, zeros + stopped, final, own)
    slots = _paths_of(found, live)[:, None] + count_before(beam.alive)
    taken = nonzero(beam.alive)
    places = tf.gather_nd(tf.stack([zeros + live.articles[:, None], slots], axis=-1), taken)
    return tf.nest.map_structure(
        lambda old, part: tf.tensor_scatter_nd_update(old, places, tf.gather_nd(part, taken)), found, new
    )


def _paths_of(found: Paths, live: Live) -> tf.Tensor:
    """Counts the summaries [A] that have been found for each live article."""
    return count(tf.gather(found.score, live.articles) > NEVER)


def _written(beam: Beam) -> tf.Tensor:
    return tf.shape(beam.ids)[-1]


def _side_by_side(tensor: tf.Tensor) -> tf.Tensor:
    """Puts each article's candidates in one row: [A, K, C] -> [A, K * C]."""
    return tf.reshape(tensor, [tf.shape(tensor)[0], -1])


def _blocked_words(ids: tf.Tensor, full_stop: int, config: SearchConfig) -> tf.Tensor:
    """Lists the rows and words [n, 2] that may not follow ids [R, t], and [STOP], which is scored apart."""
    rows = tf.range(tf.shape(ids)[0])
    always = (STOP, UNK) if config.block_unk else (STOP,)
    blocked = [tf.stack([rows, tf.fill(tf.shape(rows), word)], axis=1) for word in always]
    if config.block_ngram:
        blocked.append(_repeats(ids, config.block_ngram, full_stop))
    return tf.concat(blocked, axis=0)


def _repeats(ids: tf.Tensor, n: int, full_stop: int) -> tf.Tensor:
    starts = tf.range(tf.maximum(tf.shape(ids)[1] - n + 1, 0))
    ngrams = tf.gather(ids, starts[:, None] + tf.range(n), axis=1)  # [R, t - n + 1, n]
    repeated = tf.reduce_all(ngrams[:, :, :-1] == ngrams[:, -1:, 1:], axis=-1)
    places = nonzero(repeated & tf.reduce_all(ngrams != full_stop, axis=-1))
    return tf.stack([places[:, 0], tf.gather_nd(ngrams[:, :, -1], places)], axis=1)
