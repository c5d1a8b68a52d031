import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.text.patterns import compiled, may_match

SHAPES = [
    "{}{}",
    "(?:{}|{})",
    "({}){}",
    "(?:{})?{}",
    "(?:{})+{}",
    "{}(?:{}){{2,3}}",
    "(?i:{}){}",
    "(?:{}|){}",
]
PATTERNS = st.recursive(
    st.sampled_from(["a", "b", "ab", " ", "[ab]", "[a bB]", "[^a]", "[a-b]", ".", r"\b"]),
    lambda inner: st.builds(str.format, st.sampled_from(SHAPES), inner, inner),
    max_leaves=6,
)


@given(PATTERNS, st.lists(st.text("abAB é", max_size=8), min_size=20, max_size=20))
def test_no_match_is_lost(pattern, texts):
    for text in texts:
        found = re.findall(pattern, text, re.ASCII)
        assert compiled(pattern).findall(text) == found
        assert may_match(pattern, text) or not found


@pytest.mark.parametrize(
    ("pattern", "lacks", "holds"),
    [
        (r"\b([Cc]an|CAN)(not|NOT)\b", "can not", "Cannot"),
        ("  +", "a b", "a  b"),
        ("[a-z]*\n.*:", "a: b", "a\nb:"),
        (",\n|x+;", "a,b\n", "x;"),
    ],
)
def test_a_text_without_a_needed_string_is_ruled_out(pattern, lacks, holds):
    assert may_match(pattern, holds) and not may_match(pattern, lacks)
