"""`--grounded`, on a decoder that likes any word as well as another."""

import numpy as np
import pytest
import tensorflow as tf

from pgbidir import Config
from pgbidir.data.examples import number_source, pad_sources
from pgbidir.data.vocab import Vocab
from pgbidir.export import graph_grounding
from pgbidir.export.search import seam
from pgbidir.generating.grounding import free_words, grounded
from pgbidir.search import Direction, State
from pgbidir.special import START

VOCAB = Vocab(["says", "paid", "$", "5", "7", "billion", "million", "percent", "apple", "up"])
FREE = free_words(VOCAB, Config(novel_words="says unknown"))
ARTICLES = [
    ["orrin", "paid", "$", "5", "billion", "up", "5", "percent"],
    ["7", "up", "7", "million"],
    ["orrin", "does", "n't", "plan", "to", "be", "paid", "."],
]
NUMBERED = [number_source(tokens, VOCAB.ids(tokens), len(VOCAB)) for tokens in ARTICLES]
SOURCES, WIDTH = [ids for ids, _ in NUMBERED], len(VOCAB) + 8


def in_numpy(backward):
    def step(last_ids, state):
        return np.zeros((*last_ids.shape, WIDTH), np.float32), state, None

    found = grounded(Direction(State(np.arange(3), ()), step, None), SOURCES, ARTICLES, FREE, backward)
    return found.start, found.step


def in_a_graph(backward):
    def step(last_ids, state, memory):
        return tf.zeros((*last_ids.shape, WIDTH)), state, None

    source, tokens = tf.constant(pad_sources(SOURCES, [None], 3, 8)[0]), tf.ragged.constant(ARTICLES)
    found = graph_grounding.grounded(seam.Direction((), (), step, None), source, tokens, FREE, backward)
    return found.start, lambda last_ids, state: found.step(tf.constant(last_ids), state, found.memory)


ANY = "[STOP] says orrin paid up"


@pytest.mark.parametrize("twin", [in_numpy, in_a_graph])
@pytest.mark.parametrize(
    ("row", "backward", "written", "allowed"),
    [
        (0, False, "", f"{ANY} $ 5"),
        (0, False, "$", "5"),
        (0, False, "$ 5", "billion"),
        (0, False, "says 5", "percent"),
        (0, False, "$ 5 billion", f"{ANY} $ 5"),
        (0, True, "", f"{ANY} billion percent"),
        (0, True, "billion 5", "$"),
        (0, True, "percent 5", f"{ANY} billion percent"),
        (1, False, "7", "[STOP] says 7 up million"),
        (1, False, "up", "[STOP] says 7 up"),
        (1, True, "million", "7"),
        (2, False, "orrin", "[STOP] orrin does ."),
        (2, False, "does n't plan", "to"),
        (2, False, "does n't plan to be paid", "[STOP] orrin does ."),
        (2, True, "paid be to plan", "n't"),
    ],
)
def test_only_the_articles_words_and_whole_amounts_and_negations_may_come_next(
    twin, row, backward, written, allowed
):
    words, (state, step) = (*VOCAB.words, *NUMBERED[row][1]), twin(backward)
    for id in [START, *map(words.index, written.split())]:
        log_probs, state, _ = step(np.full((3, 1), id, np.int32), state)
    assert {words[id] for id in np.flatnonzero(np.isfinite(log_probs[row, 0]))} == set(allowed.split())
