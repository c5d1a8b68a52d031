"""The headline model that ships. The articles here are model-written."""

import re

import pytest
import tensorflow as tf

from pgbidir import Summarizer, bundled, export_model
from pgbidir.data.passages import TITLE
from pgbidir.documents import read_corpus
from tests.export import layouts
from tests.export.libtensorflow import assert_c_agrees

STORM = "A storm closed the port of Otley on Monday, officials said. Repairs will cost $4.2 million."
DIVIDEND = "Orrin Corp will not cut its dividend this year, its chief executive said on Monday."
TITLED = f"Winds Hit The Coast\n\nBy Ada Verne\nMarch 3, 2021\n\n{STORM}"
MARKED = f"# Is the coast safe?\n\n> The port is open.\n\n- {STORM}\n\n% Roe, A. Storms. 2019."


@pytest.fixture(scope="module")
def headlines():
    return Summarizer.load("headline")


def test_it_is_small_and_names_no_path(headlines):
    assert bundled.MODELS["headline"].stat().st_size < 5_000_000
    assert not [value for value in headlines.config.stored().values() if "/" in str(value)]


def test_it_writes_one_cased_line_and_nothing_else(cli, pytestconfig):
    outcome = cli(
        str(pytestconfig.rootpath / "examples/article.txt"), mode="summarize", checkpoint="headline"
    )
    assert outcome.err == "" and re.fullmatch(r"Tarnwick [a-z ]+\n", outcome.out)
    assert outcome.out in (pytestconfig.rootpath / "docs/headlines.md").read_text(encoding="utf-8")


def test_it_reads_past_a_title_and_a_byline(headlines):
    assert headlines.summarize(TITLED) == headlines.summarize(MARKED) == headlines.summarize(STORM)


@pytest.mark.parametrize(
    "text",
    [
        "Police have found no sign that\nAda Verne stole it.",
        "It closed.\t\n\nIt is open.",
        "It closed.[1]\n\nNo.",
    ],
)
def test_a_sentence_is_not_taken_for_a_title(text):
    assert not re.match(TITLE, text)


@pytest.mark.parametrize("denial", ["not", "not significantly", "not, however,", "not raise prices or"])
def test_it_does_not_assert_what_the_text_denies(headlines, denial):
    line = headlines.summarize(DIVIDEND.replace("not", denial))
    words = line.split()
    assert "Orrin" in words and ("not" in words or not any(word.startswith("cut") for word in words))


def test_it_writes_no_name_or_number_that_the_text_lacks(headlines, shared):
    records = list(read_corpus(str(shared / "reuters/val.jsonl.gz"), headlines.config))[:100]
    articles = [record.article for record in records]
    for article, line in zip(articles, headlines.summarize(articles), strict=True):
        assert line and "\n" not in line
        assert all(
            word.lower() in article.lower() for word in re.findall(r"(?<!^)\b[A-Z]\w*|\d[\d.,]*\d|\d", line)
        )


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return export_model("headline", tmp_path_factory.mktemp("export"))


def test_its_export_writes_the_same(headlines, exported):
    articles = [STORM, DIVIDEND, TITLED, MARKED, "", *layouts.documents(60)]
    served = tf.saved_model.load(str(exported)).signatures["serving_default"]
    found = served(article=tf.constant(articles))["summary"].numpy()
    assert [line.decode() for line in found] == headlines.summarize(articles)


def test_its_export_in_libtensorflow(headlines, exported):
    assert_c_agrees(exported, headlines, [STORM, DIVIDEND, TITLED, MARKED, "", *layouts.documents(20)])
