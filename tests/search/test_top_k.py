import numpy as np
import pytest

from pgbidir.search.top_k import BLOCK, Blocks

widths = pytest.mark.parametrize("words", [3, BLOCK, BLOCK + 1, 20 * BLOCK - 5])
tables = pytest.mark.parametrize("levels", [1, 3, 500, 10**6])


def table(seed, words, levels):
    """[2, 5, words] with ties, and with rows from wholly possible to wholly impossible."""
    random = np.random.default_rng(seed)
    values = -random.integers(levels, size=(2, 5, words)).astype(np.float32)
    values[random.random(values.shape) < np.array([0, 0, 0.5, 0.999, 1])[:, None]] = -np.inf
    return values


def assert_is_a_full_sort(found, values, k):
    ids, best = found
    expected = np.argsort(-values, axis=1, kind="stable")[:, :k]
    np.testing.assert_array_equal(best, np.take_along_axis(values, expected, axis=1))
    np.testing.assert_array_equal(ids[best > -np.inf], expected[best > -np.inf])


@widths
@tables
@pytest.mark.parametrize("k", [1, 4, 200])
def test_best_is_a_full_sort(k, levels, words):
    blocks = Blocks(table(0, words, levels))
    assert_is_a_full_sort(blocks.best(k), blocks.table, k)


@widths
@tables
@pytest.mark.parametrize("k", [1, 4])
def test_best_under_bounds_is_a_full_sort(k, levels, words):
    first, second = Blocks(table(1, words, levels)), Blocks(table(2, words, levels))
    found = first.best_under(k, first.maxima + second.maxima, lambda *at: first.read(*at) + second.read(*at))
    assert_is_a_full_sort(found, first.table + second.table, k)
