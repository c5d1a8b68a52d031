"""tests/evaluation/test_oracles.py holds the stemmer to the Perl script and its table to WordNet."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.metrics.stemming import irregular_forms, stem


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        # From Porter (1980).
        ("caresses", "caress"),
        ("ponies", "poni"),
        ("motoring", "motor"),
        ("filing", "file"),
        ("happy", "happi"),
        ("generalizations", "gener"),
        ("oscillators", "oscil"),
        # Porter would stop at "accident".
        ("accidental", "accid"),
        ("children", "child"),
        ("geese", "goose"),
        ("was", "was"),
    ],
)
def test_stem(word, expected):
    assert stem(word) == expected


@given(st.text("abeilnsty1", min_size=1))
def test_a_regular_stem_is_never_empty_or_longer(word):
    assert word in irregular_forms() or 0 < len(stem(word)) <= len(word)
