import pytest

from pgbidir.search import search, top_k
from pgbidir.special import STOP
from tests.search.fake import Fake, Scripted, problem
from tests.search.oracle import Bidirectional, Reader, assert_same, settings, written

ARTICLES = range(8)
PENALTIES = {"length_penalty": 0.9, "coverage_penalty": 0.5, "block_ngram": 2, "block_unk": True}

both_alignments = pytest.mark.parametrize("align", ["position", "content"])
both_rankings = pytest.mark.parametrize("final", ["search", "joint"])


def assert_is_the_equation(forward, backward, config):
    batch = problem(forward, backward, ARTICLES, config.min_dec_steps)
    for article, found in enumerate(search(batch, config)):
        equation = Bidirectional(Reader(forward, article, config), Reader(backward, article, config))
        assert_same(found, equation.search())
        assert {one.draft for one in found} == {equation.drafts[0]}


@both_alignments
@both_rankings
@pytest.mark.parametrize(
    ("forward_stop", "backward_stop", "flags"),
    [
        pytest.param(0, 0, {}, id="plain"),
        pytest.param(0, 4, {}, id="short and empty drafts"),
        pytest.param(0, -99, {}, id="unfinished drafts"),
        pytest.param(-99, 0, {}, id="unfinished summaries"),
        pytest.param(2, 2, {"min_dec_steps": 3, **PENALTIES}, id="every constraint"),
        pytest.param(0, 0, {"search_gamma": 0.2, "beam_size": 6}, id="wide"),
        pytest.param(0, 0, {"gamma": 0.0, "beam_size": 1}, id="gamma 0"),
    ],
)
def test_bbs_is_the_equation(forward_stop, backward_stop, flags, align, final):
    config = settings("bbs", bbs_align=align, bbs_final=final, **flags)
    assert_is_the_equation(Fake(1, stop_bias=forward_stop), Fake(2, stop_bias=backward_stop), config)


@both_alignments
@pytest.mark.parametrize("holes", [0, 0.7])
def test_skipping_blocks_of_words_changes_nothing(holes, align, monkeypatch):
    monkeypatch.setattr(top_k, "BLOCK", 4)
    forward, backward = (Fake(seed, words=30, holes=holes, stop_bias=2) for seed in (3, 4))
    assert_is_the_equation(forward, backward, settings("bbs", bbs_align=align))


@both_alignments
@both_rankings
@pytest.mark.parametrize("flags", [{}, PENALTIES], ids=["plain", "penalties"])
def test_gamma_1_is_beam(flags, align, final):
    batch = problem(Fake(5), Fake(6, holes=0.3), ARTICLES, 2)
    config = settings("bbs", search_gamma=1.0, bbs_align=align, bbs_final=final, **flags)
    for found, plain in zip(search(batch, config), search(batch, settings("beam", **flags)), strict=True):
        assert [(written(one), one.score) for one in found] == [(written(one), one.score) for one in plain]


def reciting(*steps):
    """A decoder whose word at each step, or choice of words, is set beforehand."""
    choices = [step if isinstance(step, dict) else {step: 1} for step in steps]
    return Scripted(lambda prefix: choices[len(prefix)] if len(prefix) < len(steps) else {STOP: 1}, rest=1e-4)


def best(forward, backward, name="bbs", **flags):
    return search(problem(forward, backward), settings(name, beam_size=1, **flags))[0][0].ids


@both_alignments
def test_the_backward_decoder_settles_a_close_call(align):
    forward, backward = reciting(4, {5: 0.55, 6: 0.45}, 7), reciting(7, 6, 4)
    assert best(forward, backward, "beam") == (4, 5, 7)
    assert best(forward, backward, bbs_align=align) == (4, 6, 7)


def test_a_shift_of_one_word_defeats_position_but_not_content():
    forward, backward = reciting(9, 4, {5: 0.55, 6: 0.45}, 7), reciting(7, 6, 4)
    assert best(forward, backward, bbs_align="position") == (9, 4, 5, 7)
    assert best(forward, backward, bbs_align="content") == (9, 4, 6, 7)


@both_alignments
@pytest.mark.parametrize(("stop", "expected"), [(0.51, (4,)), (0.49, (4, 5, 6))])
def test_the_forward_decoder_decides_when_to_stop(stop, expected, align):
    forward, backward = reciting(4, {STOP: stop, 5: 1 - stop}, 6), reciting(6, 5, 4)
    assert best(forward, backward, bbs_align=align) == expected


def test_prefixes_that_point_at_one_place_share_its_distribution():
    forward = Scripted(lambda prefix: [{5: 0.5, 6: 0.3, 7: 0.2}, {4: 1}, {8: 1}, {STOP: 1}][len(prefix)])
    backward = reciting(8, 4, {5: 0.5, 6: 0.3, 7: 0.2})  # three drafts that end alike
    search(problem(forward, backward, min_lengths=3), settings("bbs", bbs_align="content"))
    assert backward.recalls == [[0]] * 3


def test_poor_short_summaries_do_not_end_the_search_before_the_best_has_ended():
    def script(prefix):
        best = (4, 5, 6, 7, STOP)
        return {best[len(prefix)]: 0.97, 8: 0.02} if prefix == best[: len(prefix)] else {STOP: 0.99}

    forward, backward = Scripted(script, rest=1e-4), reciting({7: 0.9, 9: 0.1}, 6, 5, 4)
    [[best, *_]] = search(problem(forward, backward), settings("bbs", beam_size=2, max_dec_steps=8))
    assert best.ids == (4, 5, 6, 7)
