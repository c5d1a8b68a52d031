"""The parts of the faithful pipeline that know no model."""

from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pgbidir.inference.faithful import Candidate, Length, Ranking, choose, in_turns, join
from pgbidir.inference.windows import REACH, WINDOW, Window, _links, even_parts, windows

from pgbidir import bundled
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.text.prose import read_sentences
from tests import texts

VOCAB = load_checkpoint(bundled.MODEL).vocab


def tokens_of(text):
    return [sentence.tokens for sentence in read_sentences(text, "split_hyphens", False)]


def windows_of(sentences):
    ids = VOCAB.numbered([token for sentence in sentences for token in sentence])
    return windows(ids, np.array(list(map(len, sentences))), len(VOCAB))


def candidates(*sentences):
    return [Candidate(number, text, text.split()) for number, text in enumerate(sentences)]


@pytest.mark.parametrize("text", [texts.FLOOD, texts.article(0, 150), "Hello."], ids=["news", "long", "word"])
def test_one_subject_is_one_window(text):
    sentences = tokens_of(text)
    assert windows_of(sentences) == [Window(0, len(sentences), 0)]


@pytest.mark.parametrize("sizes", [(20, 25, 20, 30), (90, 20, 60, 140, 30)], ids=["short", "long"])
def test_windows_begin_where_the_subject_changes(sizes):
    sentences = tokens_of(" ".join(texts.article(seed, size) for seed, size in enumerate(sizes)))
    assert [window.end for window in windows_of(sentences)] == list(accumulate(sizes))


def test_a_long_subject_is_cut_evenly():
    sentences = tokens_of(texts.article(0, 400))
    sizes = [sum(map(len, sentences[start:end])) for start, end, _ in windows_of(sentences)]
    assert len(sizes) == 3 and max(sizes) <= WINDOW and max(sizes) - min(sizes) < 30


@given(st.lists(st.integers(1, 90), min_size=1), st.integers(1, 200))
def test_parts_hold_each_sentence_once_and_run_over_by_a_sentence_at_most(lengths, size):
    parts = even_parts(np.array(lengths), size)
    assert [number for start, end in parts for number in range(start, end)] == list(range(len(lengths)))
    assert all(0 < sum(lengths[start:end]) <= size + max(lengths) for start, end in parts)


def test_windows_take_turns_and_new_subjects_go_first():
    a, b, c, d, e = candidates(*"abcde")
    rankings = [Ranking([b, a], 1), Ranking([c], 1), Ranking([e, d], 1)]
    assert in_turns([Window(0, 2, 0), Window(2, 3, 9), Window(3, 5, 1)], rankings) == [b, e, c, a, d]


def test_what_repeats_or_does_not_fit_is_passed_over():
    offered = candidates(
        "the mill is shut for now", "the mill is shut for now too", "a b c d e f", "rain fell"
    )
    assert [one.sentence for one in choose(offered, Length(2, 0))] == [0, 2]
    assert [one.sentence for one in choose(offered, Length(0, 9))] == [0, 3]
    assert [one.sentence for one in choose(offered, Length(0, 3))] == [3]
    assert [one.sentence for one in choose(offered, Length(0, 1))] == [0]


@given(st.lists(st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=9), min_size=1), st.integers(1, 30))
def test_a_limit_in_words_holds_whenever_a_sentence_fits(sentences, words):
    chosen = choose(candidates(*map(" ".join, sentences)), Length(0, words))
    assert len({one.text for one in chosen}) == len(chosen) >= 1
    assert (sum(len(one.tokens) for one in chosen) <= words) == (min(map(len, sentences)) <= words)


def test_a_heading_does_not_run_into_the_next_sentence():
    assert join(["Outage (EU)", 'He said "go."', "Steps:", "Call us"], False) == (
        'Outage (EU). He said "go." Steps: Call us'
    )
    assert join(["下雨了。", "河水上涨。"], False) == "下雨了。河水上涨。"


@given(st.lists(st.sampled_from(["the", "harbour", "flood", "qqx", "qqy"]), min_size=1, max_size=30))
def test_links_join_an_uncommon_word_to_its_next_use_within_reach(words):
    spacing = REACH // 4
    tokens = [token for word in words for token in [word, *["of"] * (spacing - 1)]]
    expected = np.zeros(len(tokens) + 1, int)
    for place, word in enumerate(words):
        if word != "the" and word in (ahead := words[place + 1 : place + 5]):
            expected[place * spacing + 1 : (place + 1 + ahead.index(word)) * spacing + 1] += 1
    assert _links(VOCAB.numbered(tokens), len(VOCAB)).tolist() == expected.tolist()


@pytest.mark.parametrize("end", [".[1]", ".[3][4]", '?")', ".²", ".[citation needed]"])
def test_a_stop_before_a_citation_is_not_doubled(end):
    assert join([f"It fell{end}", "See [2]", "It rose."], False) == f"It fell{end} See [2]. It rose."
