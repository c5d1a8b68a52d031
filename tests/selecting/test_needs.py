"""No sentence is taken without what it needs, whichever the selector likes. The texts are model-written."""

import random

import numpy as np
import pytest

from pgbidir import Summarizer
from pgbidir.selecting import arrays, choosing, pointers
from pgbidir.selecting.needs import DANGLING, REVERSAL, Judge
from pgbidir.selecting.reading import as_arrays
from pgbidir.text.prose import read_sentences
from tests import random_selectors, texts

BEFORE = "The harbour at Quillon reopened on Monday. Engineers rebuilt the north wall."


def needs_of(text, style="split_hyphens"):
    vocab, read = random_selectors.checkpoint().vocab, as_arrays([read_sentences(text, style, False)], style)
    ids, weights = vocab.numbered(read.tokens.tolist()), pointers.shipped()
    judge = Judge(arrays, read, ids, weights, pointers.own_ids(vocab.words, weights["words"].tolist()))
    return judge.needs(arrays.arange(len(read.texts)), ids, read.of_tokens)


def leans(sentence, style):
    needs = needs_of(f"{BEFORE} {sentence}", style)
    return needs.costs[needs.owners == 2].sum() > DANGLING / 3


def misjudged(sentence):
    return pytest.param(sentence, marks=pytest.mark.xfail(strict=True, reason="the network misjudges it"))


@pytest.mark.parametrize(
    "sentence",
    [
        "She left for Spain in May.",
        "But it failed in the spring.",
        "To do this, unplug the pump.",
        "Based on these results, the drug was withdrawn.",
        "After that, nobody wrote to Hale.",
        "For example, a user deletes the wrong file.",
        "In contrast, rents fell in May.",
        "This project was cancelled in May.",
        "This season was his last.",
        "In this study, rents have since fallen.",
        "We address this problem with a smaller parser.",
        "In this paper, we go beyond these limits.",
        "Here we define several such methods.",
        "We study such attacks on phones.",
        "This paper solves the latter task.",
        "To fill this gap we built a parser.",
        "We instead prune the tree.",
        "The mayor has denied rumours of such a move.",
        misjudged("The 52-year-old was fined in May."),
        misjudged("Prices have since fallen by half."),
    ],
)
def test_what_refers_back(sentence):
    assert leans(sentence, "split_hyphens") and leans(sentence, "ptb")


@pytest.mark.parametrize(
    "sentence",
    [
        "The mill closed in the spring.",
        "This paper tests a smaller parser.",
        "Italy won the cup in May.",
        "The manager left for Spain in May.",
        "In this study, rents fell.",
        "In a vote this week, the board chose Hale.",
        "In contrast to wages, rents fell.",
        "To save fuel, the ferry slowed.",
        "Second place went to Hale.",
        "We propose in this paper a smaller parser.",
        "We study devices such as phones.",
        misjudged("In this project, we map the reef."),
        misjudged("We prune trees such that they fit."),
        misjudged("We build a parser for phones and test this parser."),
        misjudged('"We will fix this bridge," Hale said.'),
    ],
)
def test_what_stands_alone(sentence):
    assert not leans(sentence, "split_hyphens") and not leans(sentence, "ptb")


@pytest.mark.parametrize("sentence", ["Italy won.", "Who will pay for the north wall?"])
def test_a_few_words_or_a_question_tell_a_reader_nothing(sentence):
    assert leans(sentence, "ptb")


def test_reading_a_few_sentences_at_a_time_changes_no_need(monkeypatch):
    whole = needs_of(texts.FLOOD)
    monkeypatch.setattr(pointers, "AT_ONCE", 30)
    assert len(whole.owners) > 3
    np.testing.assert_allclose(needs_of(texts.FLOOD), whole, atol=1e-6)


@pytest.mark.parametrize("count", [0, 1, 2, 3])
@pytest.mark.parametrize("load", [Summarizer.load, random_selectors.summarizer], ids=["default", "random"])
def test_a_sentence_that_refers_back_follows_its_predecessor_or_is_left_out(load, count):
    summarizer, taken = load(), 0
    for seed in range(12):
        text = texts.article(seed, 20).replace("Police said", "He said")
        (result,) = summarizer.stream(f"The hearing opened on Monday. {text}", sentences=count)
        places = [one.index for one in result.chosen]
        assert all(one.index - 1 in places for one in result.chosen if one.text.startswith("He "))
        taken += len(places)
    assert taken >= 12 * max(count, 1)


NAMED = "Ada Verne is the master of the port. {} Verne said that fares would rise."


def test_a_surname_needs_the_sentence_that_introduces_it():
    needs = needs_of(f"{BEFORE} {NAMED.format('Ferries ran all day.')}")
    assert needs.sentences[(needs.owners == 4) & (needs.costs > DANGLING / 3)].tolist() == [2]


def test_a_name_from_an_earlier_stretch_needs_no_more_introduction():
    text = NAMED.format(" ".join(texts.article(seed, 1) for seed in range(40)))
    assert random_selectors.summarizer().summarize(text, words=9000, faithful="whole") == text


CLAIM = "Tar keeps cut trees from rotting."
REVERSALS = [
    "Now a long trial in the orchards of Quillby shows that the opposite is true for every kind of tree.",
    "None of this was true.",
    "That advice turned out to be wrong, according to the college that gave it to growers for years.",
    "Ann Reed, who knows that the advice is outdated, has left the college.",  # a shortening would hide it
    '"The claim is simply false."',  # which may not be chosen
    "Wrong.",
]


@pytest.mark.parametrize("reversal", REVERSALS)
@pytest.mark.parametrize("stretch", [choosing.STRETCH, 2])
def test_an_overturned_claim_never_appears_without_its_reversal(reversal, stretch, monkeypatch):
    monkeypatch.setattr(choosing, "STRETCH", stretch)
    draw = random.Random(reversal)
    lengths = [
        {},
        {"ratio": 0.5},
        *({"sentences": n} for n in (1, 2, 5)),
        *({"words": n} for n in (1, 6, 20, 45)),
    ]
    for seed, length in enumerate(lengths * 4):
        before, between, after = (texts.article(3 * seed + i, draw.choice([0, 0, 3])) for i in range(3))
        text = " ".join([before, CLAIM, between, reversal, after])
        (result,) = random_selectors.summarizer(seed % 3).stream(text, **length)
        assert result.summary
        for one in (result, *result.alternatives):
            assert CLAIM not in one.summary or reversal in one.summary, (text, length)


def test_a_claim_may_appear_with_its_reversal():
    text = f"{CLAIM} {REVERSALS[0]} {texts.article(0, 6)}"
    assert random_selectors.summarizer().summarize(text, sentences=8, faithful="whole") == text


def test_a_reversal_overturns_nothing_in_another_document():
    documents = [f"{texts.article(0, 3)} {CLAIM}", f'{BEFORE} "The claim is simply false."']
    assert CLAIM in random_selectors.summarizer().summarize(documents, together=True, sentences=9)


@pytest.mark.parametrize(
    "sentence",
    ["The opposite bank is steep.", "He took the wrong bus.", "It is true.", "False teeth were found."],
)
def test_what_is_no_reversal(sentence):
    assert arrays.matches([sentence, *REVERSALS], REVERSAL).tolist() == [False, *[True] * len(REVERSALS)]
