import itertools
import math

import numpy as np
import pytest

from pgbidir.search import search
from pgbidir.special import PAD, START, STOP
from tests.search.fake import Fake, Scripted, problem
from tests.search.oracle import Reader, assert_same, best_first, flipped, search_2017, settings, written

ARTICLES = range(12)


@pytest.mark.parametrize("beam_size", [1, 2, 4, 7])
@pytest.mark.parametrize("min_dec_steps", [0, 3, 7])
@pytest.mark.parametrize(
    "tables", [{}, {"stop_bias": 3}, {"levels": 2}, {"words": 5}, {"words": 300, "levels": 3}], ids=str
)
def test_beam_is_the_2017_search(tables, min_dec_steps, beam_size):
    fake, config = Fake(1, **tables), settings(beam_size=beam_size, min_dec_steps=min_dec_steps)
    for article, found in enumerate(search(problem(fake, None, ARTICLES, min_dec_steps), config)):
        assert_same(found, search_2017(Reader(fake, article, config)))


def test_greedy_and_beam_1_take_the_likeliest_word():
    fake = Fake(2)
    greedy = search(problem(fake, None, ARTICLES), settings("greedy", beam_size=4))
    narrow = search(problem(fake, None, ARTICLES), settings("beam", beam_size=1))
    for article in ARTICLES:
        summary = ()
        while STOP not in summary and len(summary) < 7:
            summary += (int(fake.table(article, summary)[0].argmax()),)
        assert [written(one) for one in greedy[article] + narrow[article]] == [summary, summary]


@pytest.mark.parametrize("flags", [{}, {"length_penalty": 0.9, "coverage_penalty": 0.5}], ids=str)
def test_a_wide_beam_is_exhaustive(flags):
    fake, config = Fake(3, words=5), settings(beam_size=300, max_dec_steps=4, **flags)
    reader = Reader(fake, 0, config)
    every = [(*words, STOP) for n in range(4) for words in itertools.product([0, 1, 2, 4], repeat=n)]
    assert_same(search(problem(fake), config)[0], best_first((y, reader.score(y)) for y in every))


def test_backward_is_beam_on_the_other_decoder_read_from_the_end():
    backward, config = Fake(4), settings("backward")
    for article, found in enumerate(search(problem(Fake(5), backward, ARTICLES), config)):
        expected = search_2017(Reader(backward, article, config))
        assert_same(found, [(flipped(summary), score) for summary, score in expected])


@pytest.mark.parametrize("name", ["greedy", "beam", "backward", "bbs", "rescore", "consensus"])
def test_stop_comes_after_exactly_each_articles_minimum(name):
    eager = Scripted(lambda prefix: {STOP: 0.99, 4: 0.01})
    found = search(problem(eager, eager, range(4), [0, 1, 6, 7]), settings(name, beam_size=1))
    assert [written(best) for best, *_ in found] == [(STOP,), (4, STOP), (4,) * 6 + (STOP,), (4,) * 7]


def test_the_divisor_counts_start_and_stop():
    fake = Scripted(lambda prefix: {STOP: 1} if prefix else {4: 0.75, 5: 0.25})
    assert search(problem(fake), settings())[0][0].score == pytest.approx(math.log(0.75) / 3)


def test_pad_and_start_are_words_like_any_other():
    fake = Scripted(lambda prefix: {(PAD, START, STOP)[len(prefix)]: 1})
    assert [one.ids for one in search(problem(fake), settings())[0]] == [(PAD, START)]


def test_a_finished_article_leaves_the_batch():
    eager = Scripted(lambda prefix: {STOP: 0.9, 4: 0.1})
    search(problem(eager, None, range(3), [2, 0, 1]), settings("greedy"))
    assert [articles for articles, _ in eager.calls] == [[0, 1, 2], [0, 2], [0]]


def test_scores_add_up_in_float64():
    fake = Fake(6, stop_bias=-99, sharpness=0.1)
    best = search(problem(fake), settings(max_dec_steps=30))[0][0]
    assert best.score == pytest.approx(math.fsum(best.log_probs.astype(np.float64)) / 31, abs=1e-13)
