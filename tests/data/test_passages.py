"""Inline texts and their tags are model-written."""

import importlib.util
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir import Config, UserError
from pgbidir.data import tagger
from pgbidir.data.passages import with_passages
from pgbidir.documents import Record, read_corpus
from pgbidir.text.tokenizer import tokenize
from tests.needs import require


def passage(article, tags=None, tokenized=False, **settings):
    record = Record(article, (), "a.jsonl:3", tokenized, tags=tags or {})
    [(_, found)] = with_passages([record], Config(**{"tokenizer": "ptb"} | settings))
    return found


@pytest.fixture
def spacy_model():
    require(importlib.util.find_spec("en_core_web_sm"), "spaCy's model is missing; run .ci/install-tagger")


@pytest.mark.parametrize(
    ("limits", "expected", "cut"),
    [
        ({"max_enc_sentences": 1}, "mr. fox said `` go . ''", True),
        ({"max_enc_sentences": 2}, "mr. fox said `` go . '' we went !", False),
        ({"max_enc_sentences": 2, "max_enc_steps": 3}, "mr. fox said", True),
    ],
)
def test_the_tighter_limit_cuts(limits, expected, cut):
    found = passage('Mr. Fox said "Go." We went!', **limits)
    assert (" ".join(found.tokens), found.cut) == (expected, cut)


def test_hierarchical_attention_gets_sentence_numbers():
    assert passage("Rain fell. Why? No", attention="hierarchical").source_features == {
        "sentence": [0, 0, 0, 1, 1, 2]
    }


@pytest.mark.parametrize(
    "tags",
    [
        "7 8 9",
        ["7", "8", "9"],
        [7, 8, 9],
        [["7"], ["8", "9"]],
        "['7', '8', '9']",
        "['7' '8' '9']",
        "[7 8\n 9]",
        ["7 8", "9"],
        "7  8\r\n9 ",
    ],
    ids=str,
)
def test_tags_read_alike_however_they_were_saved(tags):
    assert passage("a b c", {"pos": tags}, True, features="pos", max_enc_steps=2).source_features == {
        "pos": ["7", "8"]
    }


def test_an_item_of_a_list_is_one_tag_even_if_it_is_empty():
    found = passage("a b c", {"ner": ["WORK OF ART", "", None]}, features="ner")
    assert found.source_features["ner"] == ["WORK OF ART", "O", "O"]


def test_the_records_before_one_with_bad_tags_come_first():
    records = [Record("a", (), str(i), True, tags={"pos": tags}) for i, tags in enumerate(["A", "A B"])]
    stream = with_passages(records, Config(features="pos"))
    assert next(stream)[0] == records[0]
    with pytest.raises(UserError, match=r"^1: 2 pos tags"):
        next(stream)


def test_tags_may_follow_the_words_or_our_tokens():
    def spread(article, tags):
        return "".join(passage(article, {"pos": list(tags)}, features="pos").source_features["pos"])

    assert spread("Ada didn't buy 1 1/2 (two) . . . pies — Bo's", "abcdefghijkl") == "abbcdfffgjkll"
    assert spread("Ada didn't.", "abcd") == "abcd"
    assert spread("it's 1 1/2", "abc") == "aab"  # as many words as tokens


WORDS = [
    "can't",
    "U.S.-led",
    "(a)",
    "AT&amp;T",
    '"Go!"',
    "$5.50,",
    "x",
    "—",
    "é",
    "cannot",
    "well-known",
    "...",
]


@given(st.lists(st.sampled_from(WORDS), min_size=1), st.sampled_from(["ptb", "split_hyphens", "characters"]))
def test_each_token_takes_the_tag_of_its_word(words, style):
    tags = [f"tag{i}" for i in range(len(words))]
    expected = [tag for word, tag in zip(words, tags, strict=True) for _ in tokenize(word, style)]
    assert (
        passage(" ".join(words), {"ner": tags}, features="ner", tokenizer=style).source_features["ner"]
        == expected
    )


@pytest.mark.parametrize(
    ("tags", "settings", "message"),
    [
        ({"pos": "A B"}, {}, "2 pos tags for 3 words, which make 4 tokens: give the article with spaces"),
        ({"pos": [{"tag": "A"}]}, {}, "its pos tags are not text"),
        ({"pos": "A," * 60}, {}, "a pos tag has over 100 characters"),
        ({}, {"pos_field": "upos"}, "no field 'upos'"),
    ],
)
def test_tags_that_do_not_fit_are_refused_or_skipped(tags, settings, message):
    with pytest.raises(UserError, match=f"^a.jsonl:3: {message}"):
        passage("Rain fell today.", tags, features="pos", **settings)
    assert not passage("Rain fell today.", tags, features="pos", skip_bad_records=True, **settings).tokens
    assert passage("Rain fell today.", tags).tokens  # a model without that feature never looks


def test_tags_come_from_usual_or_named_fields(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(json.dumps({"article": "a", "summary": "a", "pos": "X", "UPOS": "Y", "ner_tags": [0]}))
    assert next(read_corpus(str(path), Config())).tags == {"pos": "X", "ner": [0]}
    assert next(read_corpus(str(path), Config(pos_field="upos"))).tags == {"pos": "Y", "ner": [0]}


def test_the_tagger_tags_our_tokens_and_leaves_given_tags_alone(spacy_model):
    article = "Angela Merkel didn't visit Paris (France) on Monday."
    found = passage(article, features="pos,ner")
    tags = dict(
        zip(
            found.tokens,
            zip(found.source_features["pos"], found.source_features["ner"], strict=True),
            strict=True,
        )
    )
    assert tags["merkel"] == ("NNP", "PERSON") and tags["paris"] == ("NNP", "GPE")
    assert tags["n't"] == ("RB", "O") and tags["-lrb-"][0] == "-LRB-"
    mixed = passage(article, {"pos": ["X"] * 8, "ner": None}, features="pos,ner")
    assert mixed.source_features == {"pos": ["X"] * len(found.tokens), "ner": found.source_features["ner"]}


def test_a_pipeline_that_cannot_tag_is_named(spacy_model, tmp_path):
    import spacy

    with pytest.raises(UserError, match=r"^a.jsonl:3: has no pos tags, and spaCy cannot load --tagger=nope"):
        passage("Rain.", features="pos", tagger="nope")
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(UserError, match="makes no ner tags"):
        passage("Rain.", features="ner", tagger=str(tmp_path))


def test_without_spacy_the_cure_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    tagger._load.cache_clear()
    with pytest.raises(UserError, match=r"has no pos tags, and spaCy is not installed: .*pgbidir\[tagger\]"):
        passage("Rain.", features="pos")
