"""The search against all subsets. With six units the beam holds every set, so it must find the best."""

from itertools import combinations

import numpy as np
import pytest

from pgbidir.selecting import arrays
from pgbidir.selecting.needs import MISLEADING
from pgbidir.selecting.search import FILLED, Limits, Table, search


def problem(seed):
    """Returns a table, limits, and each gram's worth."""
    draw = np.random.default_rng(seed)
    units, grams, needs = draw.integers(1, 7), draw.integers(1, 9), draw.integers(0, 6)
    worth = draw.random(grams) * 3
    left = np.where(draw.random((units, grams)) < 0.5, 1, draw.random((units, grams)))
    rivals = draw.random((units, units)) < 0.1
    owners, is_grave = draw.integers(0, units, (needs, 1)), draw.random((needs, 1)) < 0.3
    meets = (draw.random((needs, units)) < 0.4) & (~is_grave | (np.arange(units) > owners))
    table = Table(
        matches=(1 - left) * worth,
        left=left,
        fixed=draw.random(units) * draw.integers(2),
        lengths=draw.integers(3, 20, units).astype(float),
        words=draw.integers(3, 20, units).astype(float),
        opening=-0.1 * draw.random(units),
        free=draw.random(units) < 0.9,
        rivals=rivals | rivals.T | np.eye(units, dtype=bool),
        owns=np.where(is_grave, MISLEADING, 0.2 * draw.random((needs, 1))) * (owners == np.arange(units)),
        misses=1.0 - meets,
        reference=np.float64(draw.uniform(5, 40)),
    )
    kind, words = draw.choice(["natural", "sentences", "words"]), draw.integers(1, 50)
    most = np.int32(words if kind == "words" else draw.integers(1, 8))
    limits = Limits(
        most, np.bool_(kind == "sentences"), most * (kind == "words"), draw.random() < np.float64(0.7)
    )
    return table, limits, worth


def value(members, table, limits, worth):
    members = list(members)
    matches = worth @ (1 - table.left[members].prod(axis=0)) + table.fixed[members].sum()
    divisor = table.lengths[members].sum() + table.reference
    if limits.words:  # all of them count, used or not
        divisor = limits.words + max(table.reference, limits.words)
    lost = table.owns[:, members].sum(axis=1) @ table.misses[:, members].all(axis=1)
    filled = FILLED * table.words[members].sum() / limits.words if limits.words else 0
    return 2 * matches / divisor + table.opening[members[0]] - lost + filled


def possible_sets(table, limits, worth):
    free = np.flatnonzero(table.free).tolist()
    sets = [one for size in range(1, limits.most + 1) for one in combinations(free, size)]
    sets = [one for one in sets if not any(table.rivals[pair] for pair in combinations(one, 2))]
    sets = [one for one in sets if value(one, table, limits, worth) > -MISLEADING / 2]
    fitting = [one for one in sets if not limits.words or table.words[list(one)].sum() <= limits.words]
    return fitting or [one for one in sets if len(one) == 1 and limits.needs_one]


def members(found):
    return [tuple(np.flatnonzero(row).tolist()) for row in np.asarray(found.sets)]


def test_it_finds_the_best_of_all_subsets_and_ranks_the_others_of_that_size():
    sizes = set()
    for seed in range(1500):
        table, limits, _ = given = problem(seed)
        values = {one: value(one, *given) for one in possible_sets(*given)}
        if not values or not limits.needs_one:
            values[()] = 0.0
        best = max(values, key=lambda one: (len(one) * limits.is_exact, values[one]))
        expected = sorted((one for one in values if len(one) == len(best)), key=values.get, reverse=True)
        found = search(arrays, table, limits)
        assert members(found) == expected, seed
        assert found.scores == pytest.approx([values[one] for one in expected], abs=1e-7), seed
        sizes.add(len(best))
    assert sizes >= set(range(6))


def test_of_two_units_that_read_alike_the_earlier_is_taken_whatever_the_rounding():
    """Units 1 and 2 are the same but for an error of rounding, which favours the later."""
    left, ones = np.array([[0.0, 1], [1, 0], [1, 0]]), np.ones(3)
    rivals, no_needs = left @ left.T > 0, np.zeros((0, 3))
    matches = (1 - left) * [[1], [1], [1 + 1e-12]]
    table = Table(matches, left, 0 * ones, ones, ones, 0 * ones, ones > 0, rivals, no_needs, no_needs, 5.0)
    assert members(search(arrays, table, Limits(2, np.True_, np.int32(0), np.True_)))[0] == (0, 1)
