"""The beam search for the set of sentences with the best expected ROUGE.

A selector says how likely the reference is to hold each gram: a word or a bigram. That gives every set of
sentences an expected ROUGE-1 + ROUGE-2 F1, so one search settles redundancy, length and shortening. A set
also loses for each need that it leaves unmet, and for opening with anything but the point.

Shapes: U units, which hold G grams and have N needs; K sets.
"""

from typing import NamedTuple

import numpy as np

from pgbidir.selecting.arrays import Array, Arrays

BEAM = 32  # sets of each size that are kept
FILLED = 0.04  # what a set gains for using all the words that are asked for
_LATER = 1e-9  # what a unit loses for standing later, or rounding would choose between two that read alike
_A_SENTENCE = 100.0  # what each sentence is worth when their number is asked for: more than any usual cost
_BARRED = 1e3  # a unit may not join a set that leaves unmet a need of this cost
_NONE = -1e30  # the value of what cannot be taken
_KEYS = np.random.default_rng(0).integers(2**50, size=4096)  # a set is known by the sum of its units'


class Table(NamedTuple):
    """What there is to choose from. A unit is a sentence, whole or shortened, in the article's order."""

    matches: Array  # [U, G] that a unit is expected to make in an empty summary
    left: Array  # [U, G] the share of each gram's worth that it leaves to others
    fixed: Array  # [U] what it is worth beside that, to a model that scores no words
    lengths: Array  # [U] its words, as ROUGE counts them
    words: Array  # [U] its words, as a limit counts them
    opening: Array  # [U] what a summary gains by opening with it
    free: Array  # [U] false if it may not be taken
    rivals: Array  # [U, U] true if the two may not both be taken
    owns: Array  # [N, U] what the unit loses if this need is unmet; 0 for another's
    misses: Array  # [N, U] 0 if the unit meets this need, or else 1
    reference: Array  # [] the reference's expected length


class Limits(NamedTuple):
    most: Array  # [] sentences
    is_exact: Array  # [] whether so many are wanted, or else the best number up to that
    words: Array  # [] the most, to come as near to as is worth it; 0 is no limit
    needs_one: Array  # [] whether to take a sentence even if none fits


class Found(NamedTuple):
    sets: Array  # [K, U] true for the members; the best set first
    scores: Array  # [K] their expected ROUGE-1 + ROUGE-2 F1, less what they lose


class _Beam(NamedTuple):
    sets: Array  # [K, U] 1 for the members
    free: Array  # [K, U] true for what may join them
    left: Array  # [K, G]
    unmet: Array  # [K, N] 1 if no member meets the need
    matches: Array  # [K]
    first: Array  # [K] the earliest member
    keys: Array  # [K]
    size: Array  # [] of each set
    best: Found
    best_value: Array  # []


def search(xp: Arrays, table: Table, limits: Limits) -> Found:
    """Grows sets a unit at a time, and returns those of the best size."""
    units = xp.arange(xp.size(table.words))
    budget, has_budget = xp.float64(limits.words), limits.words > 0
    reference = xp.maximum(table.reference, budget)
    own_keys = xp.take(xp.int64(_KEYS), units % len(_KEYS))
    later = _LATER * xp.sqrt(xp.float64(units))  # with no root, the sets {1, 4} and {2, 3} would still tie

    def fitting(sets: Array) -> Array:
        return ~has_budget | (xp.sum(sets * table.words, axis=1, keepdims=True) + table.words <= budget)

    def allowed(unmet: Array) -> Array:
        return unmet @ table.owns < _BARRED

    def step(beam: _Beam) -> _Beam:
        # Each of these is [K, U]: what a set would be with one more unit.
        matches = beam.matches[:, None] + beam.left @ xp.transpose(table.matches) + table.fixed
        lengths = xp.sum(beam.sets * table.lengths, axis=1, keepdims=True) + table.lengths
        first = xp.minimum(beam.first[:, None], units)
        costs = (beam.unmet * (beam.sets @ xp.transpose(table.owns))) @ table.misses
        costs += beam.unmet @ (table.owns * table.misses)
        others = (
            xp.take(table.opening, first) - costs - xp.sum(beam.sets * later, axis=1, keepdims=True) - later
        )
        scores = 2 * matches / (lengths + reference)
        values = xp.reshape(
            xp.where(beam.free & allowed(beam.unmet), scores + others, xp.float64(_NONE)), [-1]
        )

        # A set is met once for each order of its members, so more are drawn than are kept.
        top = xp.best_first(values)[: 3 * BEAM]
        top = top[xp.take(values, top) > _NONE]
        keys, ranks = xp.take(xp.reshape(beam.keys[:, None] + own_keys, [-1]), top), xp.arange(xp.size(top))
        kept = xp.nonzero(~xp.any((keys[:, None] == keys) & (ranks[:, None] > ranks), axis=1))[:BEAM]
        top = xp.take(top, kept)
        rows, added = top // xp.size(units), top % xp.size(units)
        matches, first, others, scores = (
            xp.take(xp.reshape(one, [-1]), top) for one in (matches, first, others, scores)
        )
        sets = xp.take(beam.sets, rows) + xp.float64(added[:, None] == units)

        # Under a limit in words, unused ones count against a set.
        filled = FILLED * xp.sum(sets * table.words, axis=1) / xp.maximum(budget, 1.0)
        finals = others + xp.where(has_budget, 2 * matches / (budget + reference) + filled, scores)
        order = xp.best_first(finals)
        found = Found(xp.take(sets, order) > 0, xp.take(finals, order))
        value = found.scores[0] + _A_SENTENCE * xp.float64(limits.is_exact) * xp.float64(beam.size + 1)
        return _Beam(
            sets,
            xp.take(beam.free, rows) & ~xp.take(table.rivals, added) & fitting(sets),
            xp.take(beam.left, rows) * xp.take(table.left, added),
            xp.take(beam.unmet, rows) * xp.take(xp.transpose(table.misses), added),
            matches,
            first,
            xp.take(keys, kept),
            beam.size + 1,
            xp.either(value > beam.best_value, found, beam.best),
            xp.maximum(value, beam.best_value),
        )

    def can_grow(beam: _Beam) -> Array:
        return xp.any(beam.free & allowed(beam.unmet)) & (beam.size < limits.most)

    empty = xp.zeros_like(table.words)[None]
    fits, zero = table.free & fitting(empty), xp.sum(empty, axis=1)
    all_unmet = xp.sum(table.owns * 0, axis=1)[None] + 1
    start = _Beam(
        sets=empty,
        free=fits | (table.free & limits.needs_one & ~xp.any(fits & allowed(all_unmet))),
        left=xp.sum(table.left * 0, axis=0, keepdims=True) + 1,
        unmet=all_unmet,
        matches=zero,
        first=xp.int32(zero) + xp.size(units),
        keys=xp.int64(zero),
        size=xp.int32(0),
        best=Found(empty > 0, zero),
        best_value=xp.where(limits.needs_one, xp.float64(_NONE), xp.float64(0.0)),
    )
    return xp.repeat_while(can_grow, step, start).best
