"""The twin on the decoder made of tables, against the literal readings that NumPy's search is held to."""

import numpy as np
import pytest
import tensorflow as tf

from pgbidir.export.search import top_k
from pgbidir.export.search.seam import Direction, Problem
from pgbidir.export.search.searches import search
from pgbidir.search import State, Trace
from pgbidir.search import search as numpy_search
from pgbidir.special import STOP, UNK
from tests.search.fake import LONGEST, Fake, Scripted, problem
from tests.search.oracle import Bidirectional, Reader, search_2017, settings, written

ARTICLES = 6
FULL_STOP = 4
PENALTIES = {"length_penalty": 0.9, "coverage_penalty": 0.5, "block_ngram": 2, "block_unk": True}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(top_k, "BLOCK", 4)


@pytest.fixture(autouse=True, scope="module")
def unoptimized():
    """Optimizing a graph takes longer than these searches do."""
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    yield
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


class Twin:
    """The search as one graph, traced once, into which any fake decoders can be put."""

    def __init__(self, config, full_stop=-1):
        def graph(min_lengths):
            directions = (self._direction(index, tf.size(min_lengths)) for index in range(2))
            return search(Problem(*directions, min_lengths, full_stop), config)

        self._graph = tf.function(graph, input_signature=[tf.TensorSpec([None], tf.int32)], autograph=False)

    def _direction(self, index, count):
        def tables(last_ids, fed, counts, articles):
            step = self._fakes[index].direction(range(articles.max() + 1)).step
            log_probs, state, trace = step(last_ids, State(articles, (fed, counts)))
            return log_probs, *state.arrays, trace.attention

        def step(last_ids, state, articles):
            types = [tf.float32, tf.int64, tf.int64, tf.float32]
            outputs = tf.numpy_function(tables, [last_ids, *state, articles], types)
            for output, rest in zip(outputs, ([None], [LONGEST], [], [None]), strict=True):
                output.set_shape([None, None, *rest])
            return outputs[0], tuple(outputs[1:3]), outputs[3]

        def recalled(articles, *readout):
            recall = self._fakes[index].direction(range(articles.max() + 1)).recall
            return recall(articles, Trace(None, None, readout))

        def recall(articles, state):
            return tf.ensure_shape(tf.numpy_function(recalled, [articles, *state], tf.float32), [None, None])

        start = tf.zeros([count, 1, LONGEST], tf.int64), tf.zeros([count, 1], tf.int64)
        return Direction(start, tf.range(count), step, recall)

    def __call__(self, forward, backward, min_lengths):
        """For each article, its (summary, score) pairs."""
        self._fakes = forward, backward
        paths = tf.nest.map_structure(np.array, self._graph(tf.constant(min_lengths)))
        return [
            [
                ((*ids[:length].tolist(), *[STOP] * stopped), score)
                for ids, length, stopped, score in zip(*rows, strict=True)
                if score > -np.inf
            ]
            for rows in zip(paths.ids, paths.lengths, paths.stopped, paths.score, strict=True)
        ]


def assert_same(found, expected):
    assert [summary for summary, _ in found] == [summary for summary, _ in expected]
    assert [score for _, score in found] == pytest.approx([score for _, score in expected], abs=1e-9)


@pytest.mark.parametrize("beam_size", [1, 7])
def test_beam_is_the_2017_search(beam_size):
    twin = Twin(settings(beam_size=beam_size))
    for tables in ({}, {"stop_bias": 3}, {"levels": 2}, {"words": 5}, {"words": 300, "levels": 3}):
        fake, min_lengths = Fake(1, **tables), [0, 3, 7] * 3
        for article, found in enumerate(twin(fake, None, min_lengths)):
            config = settings(beam_size=beam_size, min_dec_steps=min_lengths[article])
            assert_same(found, search_2017(Reader(fake, article, config)))


DECODERS = {
    "plain": (Fake(1), Fake(2)),
    "short and empty drafts": (Fake(1), Fake(2, stop_bias=4)),
    "unfinished drafts": (Fake(1), Fake(2, stop_bias=-99)),
    "unfinished summaries": (Fake(1, stop_bias=-99), Fake(2)),
    "impossible words": (Fake(3, words=30, holes=0.7, stop_bias=2), Fake(4, words=30, holes=0.7)),
    "ties": (Fake(5, levels=2), Fake(6, levels=2)),
    "dead ends": (Fake(7, words=6, holes=0.7), Fake(8, words=6, holes=0.7)),
    "one word": (Scripted(lambda prefix: {5: 0.9, STOP: 0.1}),) * 2,
    "no word": (Scripted(lambda prefix: {UNK: 1}),) * 2,
}


@pytest.mark.parametrize(
    "flags",
    [
        {"search": "greedy", "block_ngram": 1},
        {"search": "backward", "block_ngram": 3},
        {"search": "bbs"},
        {"search": "bbs", "bbs_align": "content", "bbs_final": "joint", **PENALTIES},
        {"search": "bbs", "bbs_align": "content", "gamma": 0.0, "beam_size": 5},
        {"search": "bbs", "bbs_final": "joint", "gamma": 1.0, **PENALTIES},
    ],
    ids=lambda flags: "-".join(map(str, flags.values())),
)
def test_the_twin_finds_what_numpy_finds(flags):
    config, min_lengths = settings(**flags), [0, 4, 1, 7, 2, 0]
    twin = Twin(config, FULL_STOP)
    for forward, backward in DECODERS.values():
        expected = numpy_search(problem(forward, backward, range(ARTICLES), min_lengths, FULL_STOP), config)
        for found, ones in zip(twin(forward, backward, min_lengths), expected, strict=True):
            assert_same(found, [(written(one), one.score) for one in ones])


def test_bbs_is_the_equation():
    config = settings("bbs", min_dec_steps=3, search_gamma=0.2, **PENALTIES)
    forward, backward = Fake(1, stop_bias=2), Fake(2, stop_bias=2)
    for article, found in enumerate(Twin(config)(forward, backward, [3] * ARTICLES)):
        readers = Reader(forward, article, config), Reader(backward, article, config)
        assert_same(found, Bidirectional(*readers).search())


def test_a_finished_article_leaves_the_batch():
    eager = Scripted(lambda prefix: {STOP: 0.9, 4: 0.1})
    Twin(settings("greedy"))(eager, None, [2, 0, 1])
    assert [articles for articles, _ in eager.calls] == [[0, 1, 2], [0, 2], [0]]
