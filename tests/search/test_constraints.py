import math

import pytest

from pgbidir.search import search
from pgbidir.special import STOP, UNK
from tests.search.fake import SOURCE, Fake, Scripted, problem
from tests.search.oracle import Reader, assert_same, flipped, settings, written

ARTICLES = range(12)
FULL_STOP = 4
SEARCHES = ["greedy", "beam", "backward", "bbs", "rescore", "consensus"]


@pytest.mark.parametrize("name", ["beam", "backward"])
@pytest.mark.parametrize(
    "flags",
    [
        {"block_unk": True},
        {"block_ngram": 1},
        {"block_ngram": 2},
        {"block_ngram": 3},
        {"length_penalty": 3.0},
        {"coverage_penalty": 0.5},
    ],
    ids=str,
)
def test_each_flag_does_what_it_says_in_each_direction(flags, name):
    fake, lengths = Fake(1, words=5, stop_bias=1), {"min_dec_steps": 8, "max_dec_steps": 12}
    config, batch = settings(name, **flags, **lengths), problem(fake, fake, ARTICLES, 8, FULL_STOP)
    found, plain = search(batch, config), search(batch, settings(name, **lengths))
    for article in ARTICLES:
        expected = Reader(fake, article, config, FULL_STOP).beam()
        assert_same(found[article], [(flipped(y) if name == "backward" else y, s) for y, s in expected])
    assert [ones[0].ids for ones in found] != [ones[0].ids for ones in plain]


@pytest.mark.parametrize(("full_stop", "expected"), [(-1, (4, 5, 4, 5, 6, 5)), (4, (4, 5, 4, 5, 4, 5))])
def test_an_ngram_with_a_full_stop_may_repeat(full_stop, expected):
    looping = Scripted(lambda prefix: {4 + len(prefix) % 2: 0.9, 6: 0.1})
    config = settings("greedy", block_ngram=3, max_dec_steps=6)
    assert search(problem(looping, full_stop=full_stop), config)[0][0].ids == expected


def test_the_penalties_by_hand():
    class Staring(Scripted):
        def table(self, article, prefix):
            log_probs, _, p_gen = super().table(article, prefix)
            return log_probs, [1.0] + [0.0] * (SOURCE - 1), p_gen

    fake = Staring(lambda prefix: {4: 0.75, 5: 0.25} if len(prefix) < 2 else {STOP: 1})
    best = search(problem(fake), settings(length_penalty=0.9, coverage_penalty=5.0))[0][0]
    assert best.score == pytest.approx(2 * math.log(0.75) / 1.5**0.9 - 5 * 2)


@pytest.mark.parametrize("name", SEARCHES)
def test_a_summary_ends_unfinished_where_every_word_is_blocked(name):
    fake = Scripted(lambda prefix: {4: 0.9, STOP: 0.1})
    found = search(problem(fake, fake, range(2), [5, 1]), settings(name, block_ngram=1))
    assert [[written(one) for one in ones] for ones in found] == [[(4,)], [(4, STOP)]]


@pytest.mark.parametrize("final", ["search", "joint"])
@pytest.mark.parametrize("name", SEARCHES)
def test_a_summary_is_empty_where_the_first_word_is_blocked(name, final):
    fake = Scripted(lambda prefix: {UNK: 1})
    [[only]] = search(problem(fake, fake), settings(name, block_unk=True, bbs_final=final))
    assert written(only) == () and math.isfinite(only.score) and only.attention.shape == (0, SOURCE)


def test_impossible_words_leave_the_beam_short():
    fake, config = Fake(2, words=6, holes=0.7), settings(beam_size=5, min_dec_steps=2, block_ngram=2)
    for article, found in enumerate(search(problem(fake, None, range(40), 2), config)):
        assert_same(found, Reader(fake, article, config).beam())
