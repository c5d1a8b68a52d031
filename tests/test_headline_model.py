"""The headline model that ships. The articles here are model-written."""

import logging
import random
import re
import subprocess
import sys

import pytest
import tensorflow as tf

from pgbidir import Summarizer, UserError, bundled, export_model, train
from pgbidir.data.passages import TITLE
from pgbidir.documents import read_corpus
from pgbidir.headlines import network
from tests.export import layouts
from tests.export.libtensorflow import assert_c_agrees

STORM = "A storm closed the port of Otley on Monday, officials said. Repairs will cost $4.2 million."
DIVIDEND = "Orrin Corp will not cut its dividend this year, its chief executive said on Monday."
TITLED = f"Winds Hit The Coast\n\nBy Ada Verne\nMarch 3, 2021\n\n{STORM}"
MARKED = f"# Is the coast safe?\n\n> The port is open.\n\n- {STORM}\n\n% Roe, A. Storms. 2019."
RAID = "Thieves stole two paintings from a museum in Otley on Sunday, after cutting through its roof."
# A story, and what any true headline of it has.
FAITHFUL = [
    (DIVIDEND, "Orrin.* will not cut dividend.*, .*executive sa"),
    (DIVIDEND.replace("will not", "won’t"), "Orrin.* won’t cut dividend"),
    (DIVIDEND.replace("not", "not raise prices or"), "not raise prices or cut"),
    ("Orrin Corp may close its mill in Otley next year, according to a union leader.", "may close.*union"),
    (
        "A former mayor allegedly took bribes from a builder, prosecutors said.",
        "Former.*allegedly.*prosecutors",
    ),
    ("The ferry line will close if the council does not raise its grant.", "if council does not raise"),
    (
        "Exports fell to their lowest level in six years in May, the ministry said.",
        "lowest level in six years",
    ),
    ("Orrin Corp denied on Friday that it had dumped waste in the Elder.", "den.* dumped waste in"),
    ("Orrin Corp will cut between 300 and 400 jobs, a union said on Monday.", "between 300 and 400 jobs"),
    ("A nurse was convicted of fraud in May, but the verdict was overturned on Monday.", "overturned"),
    (
        'The mayor called the plan "a gift to the few, and a bill for the rest" on Monday.',
        '"a gift.*the rest"',
    ),
    ("Orrin Corp will cut 200 jobs, or 10 percent of its staff in Otley.", "jobs$|percent of staff in Otley"),
    ("Regulators accused Orrin Corp of unfair competition on Monday.", "unfair competition"),
    ("KKR & Co LP is raising a new fund, the company said on Monday.", "KKR(?! & [a-z])"),
    ("The dam has the strength to hold a flood, its engineer said on Monday.", "Dam has strength"),
]


@pytest.fixture(scope="module")
def headlines():
    return Summarizer.load("headline")


@pytest.fixture(scope="module")
def stories(headlines, shared):
    return [one.article for one in read_corpus(str(shared / "reuters/val.jsonl.gz"), headlines.config)][:100]


def test_it_is_small_and_names_no_path(headlines):
    assert bundled.MODELS["headline"].stat().st_size + bundled.CLAUSES.stat().st_size < 5_000_000
    assert not [value for value in headlines.config.stored().values() if "/" in str(value)]


def test_it_writes_one_cased_line_and_nothing_else(cli, pytestconfig):
    outcome = cli(
        str(pytestconfig.rootpath / "examples/article.txt"), mode="summarize", checkpoint="headline"
    )
    assert outcome.err == "" and re.fullmatch(r"Tarnwick [A-Za-z ]+\n", outcome.out)
    assert f"> {outcome.out}" in (pytestconfig.rootpath / "docs/headlines.md").read_text(encoding="utf-8")


def test_it_starts_neither_tensorflow_nor_spacy():
    code = (
        f"import pgbidir, sys; pgbidir.Summarizer.load('headline').summarize({STORM!r}); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "pgbidir.headlines.writing" in loaded.split() and not {"tensorflow", "spacy"} & {*loaded.split()}


@pytest.mark.parametrize("faithful", ["clause", "free"])
def test_it_reads_past_a_title_and_a_byline(headlines, faithful):
    assert len(set(headlines.summarize([TITLED, MARKED, STORM], faithful=faithful))) == 1


@pytest.mark.parametrize(
    "opening",
    [
        "OTLEY — ",
        "ROME - ",
        "NEW ORRIN (AP) -- ",
        "Otley, Yorks. – ",
        "OTLEY: ",
        "(CNN)",
        "By Ada Verne OTLEY, May 3 (Reuters) - ",
        "By Ada Verne. Edited by Dr. Bo Lind on May 3, 2021.\n\n",
        "Sign up for our newsletter. Share this story.\n\n",
    ],
)
def test_a_dateline_or_a_byline_is_never_the_subject(headlines, opening):
    assert re.match("Thieves (steal|stole) two paintings", headlines.summarize(opening + RAID))


def test_the_title_tells_which_sentence_carries_the_story(headlines):
    other = "A storm closed the port of Otley on Monday."
    assert headlines.summarize(f"{other} {RAID}").startswith("Storm")
    assert headlines.summarize(f"# Museum paintings stolen by thieves\n\n{other} {RAID}").startswith(
        "Thieves"
    )


def test_a_claim_that_the_story_takes_back_is_not_its_headline(headlines):
    text = "Doctors told runners to drink. That advice was wrong. Too much water harms them, a study found."
    assert headlines.summarize(text).startswith("Too much water harms them")


@pytest.mark.parametrize("words", [0, 1])
@pytest.mark.parametrize(("story", "needed"), FAITHFUL)
def test_a_line_keeps_what_makes_it_true_however_short_it_must_be(headlines, story, needed, words):
    assert re.search(needed, headlines.summarize(story, words=words))


def test_words_holds_or_warns(headlines, stories, caplog):
    shortened = 0
    for story, most in zip(stories[:40], random.Random(0).choices(range(3, 14), k=40), strict=True):
        caplog.clear()
        with caplog.at_level(logging.WARNING):
            count = len(headlines.summarize(story, words=most).split())
        assert (f"no safe headline fits in {most} words, so it gets {count}" in caplog.text) == (count > most)
        shortened += count <= most < len(headlines.summarize(story).split())
    assert shortened


def test_a_line_is_one_sentences_words_in_their_order(headlines, stories):
    _, singular, plural = network.lexicon()
    forms = {word: {singular[word], plural[word]} for word in singular} | {"will": {"to"}, "would": {"to"}}
    for summary in headlines.stream([*stories, *layouts.documents(40)]):
        assert "\n" not in summary.summary and len(summary.chosen) == bool(summary.summary)
        source = iter(re.findall(r"\w+", summary.chosen[0].text.lower()) if summary.chosen else [])
        for word in re.findall(r"\w+", summary.summary.lower()):
            assert any(word == own or word in forms.get(own, ()) for own in source), summary.summary


def test_tokens_stay_tokens():
    line = Summarizer.load("headline", tokenized=True).summarize(
        "the mayor 's car hit a wall , police said ."
    )
    assert re.fullmatch("mayor 's car hits? wall , police sa(y|id)", line)


def test_it_refuses_a_query_and_warns_of_a_length_in_steps(headlines, caplog):
    with pytest.raises(UserError, match="drop --query"):
        headlines.summarize(STORM, query="What closed?")
    headlines.summarize(STORM, min_dec_steps=14)
    assert "--min_dec_steps cannot set a clause's length" in caplog.text


def test_a_model_that_is_fine_tuned_from_it_writes_both_ways(tmp_path):
    pairs = tmp_path / "pairs.jsonl"
    pairs.write_text(f'{{"article": "{STORM}", "summary": "Storm shuts Otley port"}}\n' * 20)
    settings = {"preset": "finetune", "init_from": "headline", "max_enc_steps": 24, "tuned": False}
    train(settings | {"data_path": pairs, "log_root": tmp_path, "exp_name": "own", "max_steps": 30})
    own = Summarizer.load(tmp_path / "own")
    assert own.summarize(STORM).startswith("Storm closes port of Otley")
    assert own.summarize(STORM, faithful="free") == "Storm shuts Otley port"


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


@pytest.mark.parametrize("denial", ["not", "not significantly", "not, however,"])
def test_the_decoder_does_not_assert_what_the_text_denies(headlines, denial):
    words = headlines.summarize(DIVIDEND.replace("not", denial), faithful="free").split()
    assert "Orrin" in words and ("not" in words or not any(word.startswith("cut") for word in words))


def test_the_decoder_writes_no_name_or_number_that_the_text_lacks(headlines, stories):
    for article, line in zip(stories, headlines.summarize(stories, faithful="free"), strict=True):
        assert line and "\n" not in line
        assert all(
            word.lower() in article.lower() for word in re.findall(r"(?<!^)\b[A-Z]\w*|\d[\d.,]*\d|\d", line)
        )


ODD = [
    "",
    "Hello",
    ".",
    "(",
    '"',
    "— —",
    "The",
    "é " * 600,
    ", " * 300 + "end.",
    "x" * 30_000,
    "中文。没有空格。",
]
ARTICLES = [STORM, TITLED, MARKED, f"OTLEY — {RAID}", *ODD, *(story for story, _ in FAITHFUL)]


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return export_model("headline", tmp_path_factory.mktemp("export"))


def served(folder, articles, signature="serving_default", **lengths):
    function = tf.saved_model.load(str(folder)).signatures[signature]
    inputs = {name: tf.constant([value]) for name, value in lengths.items()}
    return [line.decode() for line in function(article=tf.constant(articles), **inputs)["summary"].numpy()]


def test_its_export_writes_the_same(headlines, exported):
    articles = [*ARTICLES, *layouts.documents(60)]
    assert served(exported, articles) == headlines.summarize(articles)


def test_its_export_writes_the_same_of_real_stories_at_a_length(headlines, exported, stories):
    found = served(exported, stories, "summarize", sentences=0, words=8, ratio=0.0)
    assert found == headlines.summarize(stories, words=8)


def test_its_export_in_libtensorflow(headlines, exported):
    assert_c_agrees(exported, headlines, [*ARTICLES, *layouts.documents(20)], [{"words": 6}])


def test_the_decoders_export_writes_the_same(headlines, tmp_path):
    articles = [STORM, DIVIDEND, TITLED, MARKED, "", *layouts.documents(60)]
    folder = export_model("headline", tmp_path, faithful="free")
    assert served(folder, articles) == headlines.summarize(articles, faithful="free")
