import json
import random
import re

import numpy as np
import pytest

import pgbidir
from benchmarks.pretrained import area_under_roc
from pgbidir.documents import Record
from pgbidir.pretrained.checking import ENOUGH, checked
from pgbidir.pretrained.entailment import entailment
from pgbidir.pretrained.facts import Facts
from tests.pretrained.texts import ARTICLE, MISSPELLED, ORCHARD, SENTENCES, TRUE

FALSE = {
    "Ferries will sail from the north pier until the repairs are finished.": 2,
    "Several people were hurt in the storm.": 6,
    "Tom Okafor expects the work to cost £2 million.": 3,
    "Engineers will not inspect the wooden piles this week.": 1,
    MISSPELLED: 3,
}  # and each one's nearest sentence


@pytest.mark.parametrize(
    ("sentence", "lacking"),
    [
        ("Officials say Ingrid Halvorsen's pier is shut.", []),
        ("Some 1200 people and two million pounds.", []),
        ("HALVORSEN spoke in Skélby.", []),
        ("Halverson spoke.", ["Halverson"]),
        ("It was halverson, from london.", ["halverson", "london"]),
        ("It closed on Tuesday.", ["Tuesday"]),
        ("Ask Ingrid Okafor.", ["Ingrid Okafor"]),
        ("It costs $2 million.", ["$"]),
        ("It costs £2 billion.", ["billion"]),
        ("It costs £1,200.", ["£1,200"]),
        ("About 200 or 1.2 or three passengers.", ["200", "1.2", "three"]),
    ],
)
def test_names_and_numbers_that_the_text_lacks(sentence, lacking):
    assert Facts(SENTENCES).lacking(sentence, entailment().is_common) == lacking


def test_no_stretch_of_a_sentence_lacks_anything_and_any_changed_digit_does():
    draw, facts = random.Random(0), Facts(SENTENCES)
    for _ in range(200):
        words = draw.choice(SENTENCES).split()
        stretch = " ".join(words[draw.randrange(len(words)) :][: draw.randint(1, 12)])
        assert not facts.lacking(stretch, entailment().is_common)
        changed, count = re.subn(r"\d", str(draw.randint(3, 9)), stretch, count=1)
        assert bool(facts.lacking(changed, entailment().is_common)) == bool(count)


def test_true_sentences_have_support_and_false_ones_do_not():
    true = [TRUE, "No one was injured in the storm.", "The repairs are expected to cost £2 million."]
    assert min(pgbidir.support(true, [ARTICLE] * 3)) >= ENOUGH
    assert max(pgbidir.support(FALSE.keys(), [ARTICLE] * len(FALSE))) < 0.5


def test_a_summary_has_the_mean_of_its_sentences():
    alone, both = (pgbidir.support(text, ARTICLE) for text in (MISSPELLED, f"{SENTENCES[0]} {MISSPELLED}"))
    assert both == pytest.approx((1 + alone) / 2)
    assert pgbidir.support([ARTICLE, "", TRUE, "Дождь."], [ARTICLE, ARTICLE, "", ARTICLE]) == [1, 0, 0, 0]


def test_a_long_text_and_tokens_are_read_too():
    assert pgbidir.support(TRUE, "\n\n".join([*[ORCHARD] * 300, ARTICLE])) >= ENOUGH
    assert pgbidir.support("she did n't go -lrb- twice -rrb- .", "It rained. She didn't go (twice).") == 1


@pytest.mark.parametrize(
    ("articles", "message"), [([], "1 summaries but 0 articles"), ([None], r"articles\[0\]")]
)
def test_bad_arguments(articles, message):
    with pytest.raises(pgbidir.UserError, match=message):
        pgbidir.support([TRUE], articles)


def test_the_metric_needs_no_references(cli, tmp_path):
    (data := tmp_path / "data.jsonl").write_text(json.dumps({"article": ARTICLE}))
    (theirs := tmp_path / "theirs.txt").write_text(MISSPELLED, encoding="utf-8")
    first, second = cli(
        "compare", "--json", systems=f"lead2,{theirs}", data_path=data, metrics="support"
    ).json
    assert first["support"] == 1 and second["support"] == pytest.approx(pgbidir.support(MISSPELLED, ARTICLE))
    assert second["support_difference"] == pytest.approx(second["support"] - 1)


def check(written, article=ARTICLE, **settings):
    def write(records):
        return ((record, pgbidir.Summary(written)) for record in records)

    ((_, summary),) = checked(write, [Record(article, (), "", False)], pgbidir.Config(**settings))
    assert summary.summary == " ".join(one.text for one in summary.checked)
    return summary


@pytest.mark.parametrize(("false", "nearest"), FALSE.items())
def test_the_nearest_sentence_stands_in_for_a_false_one(false, nearest):
    kept, own = check(f"{TRUE} {false}").checked
    assert (kept.text, kept.rejected) == (TRUE, "") and SENTENCES[0] in kept.passage
    assert (own.text, own.support, own.rejected) == (SENTENCES[nearest], 1, false)


def test_a_stand_in_is_said_once_and_keeps_to_the_length():
    written = f"Ingrid Halvorsen is the harbour master. {MISSPELLED} It will cost £3 million. {TRUE}"
    assert check(written).summary == f"{SENTENCES[3]} {TRUE}"
    assert check(written, sentences=1).summary == SENTENCES[3]
    assert check(written, words=10).summary == TRUE


def test_neither_a_heading_nor_a_broken_sentence_gets_through():
    assert check("Pier closes in Skelbee.", f"# Pier closes in Skelby\n\n{ARTICLE}").summary == SENTENCES[0]
    assert check(f"{TRUE} Ferries will sail from").summary == f"{TRUE} {SENTENCES[2]}"


@pytest.mark.parametrize("name", ["news", "default", "headline"])
def test_our_own_generators_are_checked_too(name):
    free, found = (
        next(pgbidir.Summarizer.load(name, faithful=one).stream(ARTICLE)) for one in ("free", "checked")
    )
    assert found.checked and all(one.support >= ENOUGH for one in found.checked) and not free.checked
    assert all((one.rejected or one.text) in free.summary for one in found.checked)


def test_an_export_refuses_the_check(tmp_path):
    with pytest.raises(pgbidir.UserError, match="cannot hold the model that checks"):
        pgbidir.export_model("news", tmp_path, faithful="checked")


def test_the_area_under_the_curve_counts_pairs():
    assert area_under_roc(np.array([0.9, 0.5]), np.array([0.5, 0.1])) == 3.5 / 4
