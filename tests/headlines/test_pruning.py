"""Pruning, on trees that stand for what the network finds."""

import numpy as np
import pytest

from pgbidir.headlines import pruning
from pgbidir.headlines.network import BOUND, OPTIONAL, ROLES, Logits
from pgbidir.selecting import arrays


def sure(choices, count):
    return 30 * np.eye(count, dtype=np.float32)[choices]


def pruned(words, heads, roles, worth, tied=()):
    """`heads` are logits. Returns the flags [L, N] of the words that each line keeps."""
    found = Logits(heads, sure(roles, len(ROLES)), None, None, None)
    is_tied = np.isin(np.arange(len(words)), tied)
    return (
        pruning.lines(
            arrays, arrays.texts(words), found, is_tied, np.float64(worth), np.ones(len(words))
        ).kept
        > 0
    )


def texts(sentence, heads, worth, tied=()):
    """A star marks the optional words."""
    words = sentence.replace("*", "").split()
    roles = [OPTIONAL if "*" in word else BOUND for word in sentence.split()]
    return [" ".join(np.array(words)[kept]) for kept in pruned(words, heads, roles, worth, tied)]


def test_the_phrase_of_least_worth_goes_first():
    lines = texts("*old mill shut *after floods", sure([1, 2, 2, 2, 3], 5), [0.3, 1, 1, 0.1, 0.4])
    assert lines == ["old mill shut after floods", "old mill shut", "mill shut"]


def test_no_cut_is_made_where_the_tree_is_in_doubt():
    heads = sure([1, 1, 1, 2, 1], 5)
    assert texts("mills shut *in may doors", heads, [1] * 5)[-1] == "mills shut doors"
    heads[4, 3] = heads[4, 1]  # the last word may as well belong to the phrase
    assert texts("mills shut *in may doors", heads, [1] * 5) == ["mills shut in may doors"]


@pytest.mark.parametrize("word", ["not", "n't", "allegedly", "may", "if"])
def test_a_negation_or_a_hedge_stays_whatever_the_network_says(word):
    assert texts(f"mills *{word} shut *today", sure([2] * 4, 4), [1, 0, 1, 1])[-1] == f"mills {word} shut"


def test_a_phrase_that_takes_the_sentence_back_stays():
    assert len(texts("mills shut *which mayor denied", sure([1, 1, 1, 4, 2], 5), [1] * 5)) == 1


def test_every_line_keeps_the_root_and_parts_no_word_from_what_it_needs():
    draw, cuts = np.random.default_rng(0), 0
    for count in draw.integers(3, 40, 100):
        heads = np.array([0, *(draw.integers(place) for place in range(1, count))])
        roles, tied = draw.choice([BOUND, OPTIONAL], count), draw.integers(1, count, 2)
        lines = pruned(["w"] * count, sure(heads, count), roles, draw.random(count), tied)
        cuts += len(lines) - 1
        assert lines[:, 0].all() and (np.diff(lines.sum(axis=1)) < 0).all()
        assert (lines <= lines[:, heads]).all() and (lines == lines[:, heads])[:, roles == BOUND].all()
        assert (lines[:, tied] == lines[:, tied - 1]).all()
    assert cuts > 300
