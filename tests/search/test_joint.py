import pytest

from pgbidir.search import search
from pgbidir.special import STOP
from tests.search import oracle
from tests.search.fake import Fake, Scripted, problem
from tests.search.oracle import Reader, assert_same, settings, written

ARTICLES = range(10)

cases = pytest.mark.parametrize(
    ("forward_stop", "backward_stop", "flags"),
    [
        pytest.param(0, 0, {}, id="plain"),
        pytest.param(3, 3, {}, id="empty and shared summaries"),
        pytest.param(-9, 0, {}, id="forward unfinished"),
        pytest.param(-99, -99, {}, id="all unfinished"),
        pytest.param(
            0, 0, {"search_gamma": 0.3, "length_penalty": 0.9, "coverage_penalty": 0.5}, id="penalties"
        ),
    ],
)


def searched(name, forward_stop, backward_stop, flags):
    """Each article's result, with its two readers."""
    forward, backward = Fake(1, 6, stop_bias=forward_stop), Fake(2, 6, stop_bias=backward_stop)
    config = settings(name, **flags)
    for article, found in enumerate(search(problem(forward, backward, ARTICLES), config)):
        yield found, Reader(forward, article, config), Reader(backward, article, config)


@cases
def test_rescore_ranks_both_lists_by_the_joint_score(forward_stop, backward_stop, flags):
    for found, forward, backward in searched("rescore", forward_stop, backward_stop, flags):
        assert_same(found, oracle.rescore(forward, backward))
        assert found[0].draft == oracle.words_of(backward.beam()[0][0])[::-1]


@cases
def test_consensus_ranks_them_by_weighted_overlap(forward_stop, backward_stop, flags):
    for found, forward, backward in searched("consensus", forward_stop, backward_stop, flags):
        scores = [one.score for one in found]
        assert {written(one): one.score for one in found} == pytest.approx(
            oracle.consensus(forward, backward)
        )
        assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize(("gamma", "expected"), [(0.7, (4,)), (0.3, (5,))])
def test_a_tie_in_consensus_goes_to_the_joint_score(gamma, expected):
    forward = Scripted(lambda prefix: {STOP: 1} if prefix else {4: 0.9, 5: 0.1})
    backward = Scripted(lambda prefix: {STOP: 1} if prefix else {4: 0.1, 5: 0.9})
    assert search(problem(forward, backward), settings("consensus", gamma=gamma))[0][0].ids == expected


@pytest.mark.parametrize(("backward_words", "expected"), [((5, 6), [(5,)]), ((6, 7), [(4,), (5,)])])
def test_what_a_decoder_rules_out_is_dropped_unless_nothing_is_left(backward_words, expected):
    forward = Scripted(lambda prefix: {STOP: 1} if prefix else {4: 0.9, 5: 0.1})
    backward = Scripted(lambda prefix: {STOP: 1} if prefix else dict.fromkeys(backward_words, 0.5))
    assert [one.ids for one in search(problem(forward, backward), settings("rescore"))[0]] == expected
