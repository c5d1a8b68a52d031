import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.evaluation.measures import describe
from pgbidir.text.tokenizer import tokenize


def test_a_worked_example():
    assert describe([list("abcabc"), ["[UNK]", "a"]], [list("abcd"), list("ab")]) == {
        "length": 4,
        "repeated_trigrams": 1 / 4,  # abc bca cab abc
        "copy_rate": 7 / 8,
        "novel_1grams": 1 / 5,  # a b c; [UNK] a
        "novel_2grams": 2 / 4,  # ab bc ca; [UNK]-a
        "novel_3grams": 2 / 3,
        "unk_rate": 1 / 8,
    }


def test_empty_summaries_measure_zero():
    assert set(describe([[]], [["a"]]).values()) == {0}


@given(st.lists(st.sampled_from("abcd"), min_size=3), st.integers(0, 2))
def test_an_extract_is_all_copied(article, start):
    measures = describe([article[start:]], [article])
    assert measures["copy_rate"] == 1
    assert [measures[f"novel_{n}grams"] for n in (1, 2, 3)] == [0, 0, 0]


@pytest.mark.parametrize("style", ["ptb", "split_hyphens"])
def test_copying_is_the_same_in_any_tokens(style):
    text = "O'Neil (a well-known baker) can't pay “£1,200” for AT&T's U.S. mill, and cannot wait."
    for summary, article in itertools.permutations([text.split(), tokenize(text, style)]):
        measures = describe([summary], [article])
        assert (measures["copy_rate"], measures["novel_3grams"]) == (1, 0)
