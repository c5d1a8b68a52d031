"""Lengths, queries, several documents and odd texts, with random selectors. The texts are model-written."""

import json
import random

import pytest

from pgbidir import Summarizer, UserError, bundled
from pgbidir.checkpoint import native
from pgbidir.documents import clean
from pgbidir.selecting import choosing, scoring
from pgbidir.text.marks import without_marks
from pgbidir.text.tokenizer import tokenize
from tests import random_selectors, texts
from tests.export import layouts

MOTHS = "Roe has counted the moths of the northern valleys with a porch lamp."


@pytest.fixture(params=[True, False], ids=["structure", "plain"])
def summarizer(request):
    return random_selectors.summarizer(structure=request.param)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    native.write(random_selectors.checkpoint(), path := tmp_path_factory.mktemp("selector") / "model.pgb")
    return path


@pytest.fixture(params=[False, True], ids=["whole", "in pieces"])
def sizes(request, monkeypatch):
    """Has even a short text scored in several parts, and searched in several stretches."""
    if request.param:
        monkeypatch.setattr(scoring, "ARTICLE", 150)
        monkeypatch.setattr(scoring, "DOCUMENT", 150)
        monkeypatch.setattr(choosing, "STRETCH", 3)


def assert_within(result, text, sentences=0, words=0, ratio=0.0, **_):
    words = words or (ratio and max(int(ratio * len(without_marks(clean(text)).split()) + 1e-6), 1))
    assert not sentences or len(result.chosen) <= sentences
    # When no sentence fits, one is given.
    assert not words or len(result.summary.split()) <= words or len(result.chosen) == 1


def test_no_length_is_passed_on_any_layout(summarizer, sizes):
    draw = random.Random(0)
    for text in [*layouts.documents(80), *map(texts.transcript, range(10))]:
        length = draw.choice(
            [{"sentences": draw.randint(1, 9)}, {"words": draw.randint(1, 150)}, {"ratio": 0.4}]
        )
        (result,) = summarizer.stream(text, **length)
        for one in (result, *result.alternatives):
            assert_within(one, text, **length)


@pytest.mark.parametrize("words", [3, 4, 5, 11, 12, 40, 200])
def test_a_limit_in_words_holds_whenever_a_sentence_fits(summarizer, words, sizes):
    """The short one has more tokens than words, and the selector has no liking for it."""
    text = f"{texts.article(0, 40)} Ice-cold, wind-blown rain-clouds. {texts.article(1, 40)}"
    assert 0 < len(summarizer.summarize(text, words=words).split()) <= words


@pytest.mark.parametrize("ratio", [0.1, 0.5])
def test_a_long_text_gets_most_of_its_ratio(summarizer, ratio):
    text = "\n\n".join(texts.article(seed) for seed in range(40))
    assert 0.9 * ratio < len(summarizer.summarize(text, ratio=ratio).split()) / len(text.split()) <= ratio


@pytest.mark.parametrize("tokenized", [False, True])
def test_odd_texts_get_a_summary_with_all_its_details(summarizer, tokenized, sizes):
    for text, settings in texts.oddities(60):
        text = " ".join(tokenize(text, "split_hyphens")) if tokenized else text
        settings = settings if summarizer.config.structure else settings | {"query": ""}
        (result,) = summarizer.stream(text, tokenized=tokenized, **settings)
        assert_within(result, text, **settings)
        assert "\n" not in result.summary
        if len(result.tokens) <= scoring.ARTICLE:
            assert result.attention.shape == (len(result.tokens), len(result.source))
        assert result.summary or settings["query"].strip(" \u200b") or not result.sentences


@pytest.mark.parametrize("model", [bundled.MODEL, bundled.NEWS], ids=["default", "news"])
def test_odd_texts_together_get_one_summary(model):
    draw, odd = random.Random(0), [text for text, _ in texts.oddities(20)]
    summarizer = Summarizer.load(
        model, together=True, **{"max_dec_steps": 5, "min_dec_steps": 1} if model == bundled.NEWS else {}
    )
    for documents in [["", ""], ["", texts.FLOOD, ""], *(draw.sample(odd, 3) for _ in range(20))]:
        (result,) = summarizer.stream(documents, sentences=3)
        assert len(result.chosen) <= 3 and bool(result.summary) == any(map(summarizer.summarize, documents))
    assert summarizer.summarize([]) == ""


@pytest.mark.parametrize("back", ["## References\n\n", "References\n\n", "## Bibliography\n\n1. ", "% "])
def test_a_bibliography_is_never_chosen(summarizer, back):
    paper = f"# Floods\n\n{texts.FLOOD}\n\n{back}{MOTHS}"
    assert (
        "Tarnwick council" in (summary := summarizer.summarize(paper, sentences=99))
        and "moths" not in summary
    )
    assert "moths" not in summarizer.summarize([paper, texts.article(0, 60)], together=True, sentences=99)


def test_a_title_and_headings_are_read_but_never_chosen():
    summarizer, text = (
        random_selectors.summarizer(),
        texts.FLOOD.replace("\n\n", "\n\n## Is the town safe?\n\n", 1),
    )
    plain, titled = summarizer.stream([text, f"# Farmers will be paid\n\n{text}"], sentences=99)
    assert "safe?" not in titled.summary and not titled.summary.startswith("Farmers")
    assert [one.headings for one in titled.sentences if one.headings] == [
        ("Farmers will be paid",),
        ("Is the town safe?",),
    ]
    assert [one.text for one in titled.sentences] == [one.text for one in plain.sentences]
    assert [one.terms for one in titled.sentences] != [one.terms for one in plain.sentences]


def test_each_sentence_of_a_transcript_is_told_with_its_speaker(summarizer):
    text = texts.transcript(0)
    (result,) = summarizer.stream(text, sentences=9)
    assert len(result.chosen) == 9
    for one in result.chosen:
        speaker, said = one.text.split(": ")
        assert one.used.startswith(f"{speaker}: ")
        assert any(turn.startswith(speaker) and said in turn for turn in text.split("\n\n"))


def test_a_query_is_answered_from_near_its_words(sizes):
    text = f"{texts.article(0, 150)} {MOTHS} {texts.article(1, 150)}"
    (result,) = random_selectors.summarizer().stream(text, query="Who counted the moths?", sentences=5)
    assert len(result.chosen) == 5 and all(abs(one.index - 150) <= 40 for one in result.chosen)
    assert len(result.sentences) == 301 and "who" not in result.source


@pytest.mark.parametrize("text", [texts.FLOOD, "It rained all day."])
def test_a_query_that_nothing_bears_on_is_said_to_have_no_answer(cli, checkpoint, tmp_path, text):
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    outcome = cli(
        "summarize", tmp_path / "a.txt", "--json", "--details", checkpoint=checkpoint, query="Why zebras?"
    )
    assert outcome.json[0]["summary"] == "" and "a.txt: nothing in it bears on the query" in outcome.err


@pytest.mark.parametrize("query", ["Who pays?", "What are the costs?", "Which home?", "Who is hiring?"])
def test_a_query_finds_another_form_of_its_word(query):
    text = "The town paid for the wall. It cost a lot. Ten homes are safe now. A mason was hired for it."
    assert random_selectors.summarizer().summarize(text, query=query, sentences=1)


def test_a_query_without_a_token_is_none():
    text = "It rained all day. The river rose. The mill was shut."
    assert random_selectors.summarizer().summarize(text, query=" ") == text


def test_each_row_may_have_its_own_query(cli, checkpoint, tmp_path):
    rows = [{"article": texts.FLOOD, "ask": query} for query in ("farmers", "zebras", None)]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = [
        one["summary"]
        for one in cli("summarize", path, "--json", checkpoint=checkpoint, query_field="ask").json
    ]
    assert found == [random_selectors.summarizer().summarize(texts.FLOOD, query=row["ask"]) for row in rows]
    assert found[0] and not found[1] and found[2]
    assert (
        "has no text in the field 'q'"
        in cli("summarize", path, checkpoint=checkpoint, query_field="q").refusal
    )


def test_a_model_that_cannot_read_a_query_refuses_it():
    with pytest.raises(UserError, match="needs a model with --structure"):
        random_selectors.summarizer(structure=False).summarize(texts.FLOOD, query="farmers")
    with pytest.raises(UserError, match="drop --faithful=free"):
        Summarizer.load("news", faithful="free", query="farmers")


@pytest.mark.parametrize("files", [("north.txt", "south.md"), ("a/notes.txt", "b/notes.txt")])
def test_together_says_once_what_documents_share_and_names_each_sentences(cli, checkpoint, tmp_path, files):
    paths = [tmp_path / name for name in files]
    for seed, path in enumerate(paths):
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"{texts.article(seed, 2)} {MOTHS}")
    (result,) = cli("summarize", *paths, "--together", "--json", checkpoint=checkpoint, sentences=9).json
    assert result["summary"].count(MOTHS) == 1 and len(result["chosen"]) == 5 and "id" not in result
    named = dict(zip(["north", "south"] if "north.txt" in files else map(str, paths), paths, strict=True))
    assert {one["document"] for one in result["chosen"]} == named.keys()
    for one in result["chosen"]:
        assert named[one["document"]].read_text().split(". ")[one["index"]].rstrip(".") == one["text"][:-1]


@pytest.mark.parametrize(
    ("flag", "cure"), [("--output=a.csv", "drop --together"), ("--checkpoint=lead3", "drop --query")]
)
def test_together_is_refused_where_it_means_nothing(cli, tmp_path, monkeypatch, flag, cure):
    monkeypatch.chdir(tmp_path)
    assert (
        cure
        in cli("summarize", bundled.MODEL.parents[1] / "examples/article.txt", "--together", flag).refusal
    )
