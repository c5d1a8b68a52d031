import numpy as np
import pytest

from pgbidir.selecting.expecting import Expectation
from pgbidir.selecting.network import SelectorScores


def test_expected_matches_are_divided_by_both_lengths():
    """The reference is "rain fell rain". Its expected length is one more, so that it is never 0."""
    scores = SelectorScores(None, *np.array([[1, 1, 0, 1], [1, 0, 0, 1], [0, 1, 0, 0]]))
    expected = Expectation(["rain", "fell", "on", "rain"], scores).of
    assert expected(["rain", "fell", "."]) == pytest.approx(2 * (2 + 1) / (2 + 1 + 3))
    assert expected(["rain", "rain", "rain", "snow"]) == pytest.approx(2 * 2 / (4 + 1 + 3))
    assert Expectation(["rain"], SelectorScores(None)).of(["rain"]) == 0
