import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.evaluation.bootstrap import estimate, p_value


def sample(mean):
    """400 values with this mean and a standard error of 1."""
    values = np.random.default_rng(1).normal(size=400)
    return (values - values.mean()) / values.std() * 20 + mean


def test_the_interval_is_near_the_normal_one_and_repeats():
    assert estimate(sample(30)) == pytest.approx((30, 30 - 1.96, 30 + 1.96), abs=0.2)
    assert estimate(sample(30)) == estimate(sample(30))


@pytest.mark.parametrize("z", [0.5, 1, -1.96, 5])
def test_the_p_value_is_near_the_two_sided_z_test(z):
    expected = math.erfc(abs(z) / math.sqrt(2))
    sampling_error = math.sqrt(expected * (1 - expected) / 1000)
    assert p_value(sample(z)) == pytest.approx(expected, abs=3 * sampling_error + 0.001)


@pytest.mark.parametrize(("differences", "expected"), [([0] * 50, 1), ([9], 1), ([9, 9, 9], 0.25)])
def test_few_differences_prove_nothing(differences, expected):
    assert p_value(np.array(differences, float)) == expected


@given(st.lists(st.integers(0, 100), min_size=1, max_size=20))
def test_the_interval_holds_the_mean_and_stays_within_the_data(values):
    mean, low, high = estimate(np.array(values))
    assert min(values) <= low <= mean <= high <= max(values)
