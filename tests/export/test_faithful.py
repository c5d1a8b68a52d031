"""An export makes the summaries that Python makes of an article's own sentences."""

import csv
import itertools
import math
import random
from contextlib import contextmanager

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from pgbidir import Summarizer, UserError, bundled, export_model
from pgbidir.checkpoint import native
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.checkpoint.restore import new_model
from pgbidir.export.generator import graph
from pgbidir.export.graph_faithful import Extractor
from pgbidir.export.words import Words
from pgbidir.selecting import choosing, pointers, scoring
from pgbidir.selecting.article import MAX_CHARACTERS
from tests import random_selectors, texts
from tests.export import layouts
from tests.export.libtensorflow import assert_c_agrees
from tests.export.test_serving import warmup_requests

LENGTHS = [{}, {"sentences": 1}, {"sentences": 7}, {"words": 3}, {"words": 60}, {"ratio": 0.7}]
TEXTS = [
    texts.FLOOD,
    f"Barrier approved\r\n\r\n{texts.FLOOD}\n\n{texts.FLOOD}",
    "\n\n".join(texts.article(seed) for seed in range(4)),
    texts.article(5, 220),
    texts.article(6, 20).replace("Police said that", "We trace this to a day when"),
    "The server is down. Please restart it.",
    "Heading\n\nAnd a line",
    "\n".join(f"ana: see you at gate {number} in a minute" for number in range(40)),
    "# Flood\n\n## Costs\n\n- "
    + texts.FLOOD.replace("\n\n", "[3]\n\n- ")
    + "\n\n> No.\n\n% Roe wrote it all.",
    "word " * 500,
    "",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return export_model(None, tmp_path_factory.mktemp("export"))


@pytest.fixture(scope="module")
def served(folder):
    return tf.saved_model.load(str(folder))


def assert_agrees(outputs, expected):
    expected = list(expected)
    assert [text.decode() for text in outputs["summary"].numpy()] == [one.summary for one in expected]
    assert outputs["score"].numpy() == pytest.approx([one.score for one in expected], abs=1e-4)


@pytest.mark.parametrize("length", LENGTHS, ids=str)
def test_the_default_model_at_any_length(served, length):
    inputs = {name: tf.constant([value]) for name, value in length.items()}
    assert_agrees(served.summarize(TEXTS, **inputs), Summarizer.load().stream(TEXTS, **length))


def test_the_default_model_on_any_layout(served):
    draw, summarizer, articles = random.Random(0), Summarizer.load(), layouts.documents(160)
    choices = {"sentences": range(9), "words": range(1, 150), "ratio": [0.1, 0.2, 0.29, 1 / 3, 0.7, 1.0]}
    lengths = [{name: draw.choice(choices[name])} for name in draw.choices(list(choices), k=len(articles))]
    inputs = {name: [type(choices[name][0])(one.get(name, 0)) for one in lengths] for name in choices}
    expected = (next(summarizer.stream(one, **length)) for one, length in zip(articles, lengths, strict=True))
    assert_agrees(served.summarize(articles, **inputs), expected)


def test_a_page_break_in_a_sentence_loses_nothing(served):
    text = "The mayor has asked for a\n\nsecond ferry. Fares will rise by\n\n12 pence."
    expected = b"The mayor has asked for a second ferry. Fares will rise by 12 pence."
    assert served.summarize([text])["summary"].numpy().tolist() == [expected]


@pytest.mark.parametrize("ratio", [0.05, 0.1, 0.2, 0.25, 0.29, 0.3, 1 / 3, 0.7, 0.9, 0.123456789])
def test_a_ratio_allows_as_many_words_as_in_python(served, ratio):
    """The stars set the count of words. The sentences have many lengths, so a limit one word off shows."""
    summarizer = Summarizer.load()
    sentences = [f"Ships {' '.join(f'w{size}x{i}' for i in range(size))} left." for size in range(1, 12)]
    articles = [" ".join(sentences) + "\n\n" + "* " * extra for extra in range(2, 220, 10)]
    assert_agrees(served.summarize(articles, ratio=[ratio]), summarizer.stream(articles, ratio=ratio))


def test_the_default_model_in_libtensorflow(folder):
    lengths = [{}, {"sentences": 2}, {"words": 60}, {"ratio": 0.2}]
    assert_c_agrees(folder, Summarizer.load(), TEXTS + layouts.documents(20), lengths)


def test_the_default_model_on_real_news(served, shared):
    with (shared / "cnndm/raw-val.csv").open(encoding="utf-8", newline="") as file:
        articles = [row["article"] for row in itertools.islice(csv.DictReader(file), 60)]
    articles.append("\n\n".join(articles[:8]))
    outputs = served.signatures["serving_default"](article=tf.constant(articles))
    assert_agrees(outputs, Summarizer.load().stream(articles))


def test_each_row_has_its_own_length_and_fails_no_other(served):
    rows = [texts.FLOOD, b"\xff\xe2", "a" * (MAX_CHARACTERS + 1), texts.FLOOD, texts.FLOOD]
    outputs = served.summarize(rows, sentences=[1, 1, 1, 2, -5], ratio=[0.0, 0.0, 0.0, 0.9, math.nan])
    one, _, refused, two, natural = (text.decode() for text in outputs["summary"].numpy())
    expected = [Summarizer.load().summarize(texts.FLOOD, sentences=count) for count in (1, 2, 0)]
    assert [one, two, natural] == expected and refused == "" and outputs["score"][2] == -1e30


def test_a_lone_article_and_length_need_no_list(served):
    outputs = served.summarize(tf.constant(texts.FLOOD), sentences=tf.constant(1))
    assert_agrees(outputs, Summarizer.load().stream([texts.FLOOD], sentences=1))


def test_every_signature_is_warmed_up_with_a_text_that_runs_the_model(served, folder):
    requests = warmup_requests(folder)
    assert requests.keys() == served.signatures.keys()
    inputs = {name: tf.constant(value) for name, value in requests["summarize"].items()}
    assert (
        0 < len(served.summarize(**inputs)["summary"].numpy()[0]) < len(requests["summarize"]["article"][0])
    )


def test_a_server_may_be_sent_no_length_and_the_old_signatures_stay(folder):
    [saved] = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
    signatures = saved.signature_def
    assert set(signatures["summarize"].defaults) == {"sentences", "words", "ratio"}
    assert set(signatures["serving_default"].inputs) == {"article"}
    assert set(signatures["decode_step_backward"].inputs) == {
        "last_id",
        *(f"state_{name}" for name in ("c", "h", "context", "coverage")),
        *(f"memory_{name}" for name in ("values", "features", "mask", "source")),
    }


@pytest.mark.parametrize(("model", "faithful"), [("news", "shortened"), ("default", "free")])
def test_the_decoders_part_in_it(model, faithful):
    """They rank the sentences of a model with no selector, and rewrite a selector's best."""
    settings = {"faithful": faithful, "search": "greedy", "min_dec_steps": 25, "max_dec_steps": 40}
    summarizer = Summarizer.load(model, **settings, tuned=False)
    summarize = graph(
        Extractor(summarizer.model, Words(summarizer.vocab), summarizer.config).summarize,
        input_signature=[
            tf.TensorSpec([], dtype) for dtype in (tf.string, tf.int32, tf.int32, tf.float32, tf.string)
        ],
    )
    for text, count in itertools.product(TEXTS[1:5:3], (0,) if faithful == "free" else (0, 5)):
        assert summarize(text, count, 0, 0.0, "")[0].numpy().decode() == summarizer.summarize(
            text, sentences=count
        )


def test_a_selector_with_a_linear_part(tmp_path):
    shipped, random = load_checkpoint(bundled.MODELS["default"]), np.random.default_rng(0)
    config = shipped.config.replace(model="selector", linear_selector=True, faithful="whole")
    weights = {
        name: shipped.weights.get(name, random.uniform(0, 0.5, value.shape))
        for name, value in new_model(config).values().items()
    }
    native.write(Checkpoint(config, shipped.vocab, weights), path := tmp_path / "model.pgb")
    served, expected = (
        tf.saved_model.load(str(export_model(path, tmp_path / "export"))),
        Summarizer.load(path),
    )
    assert_agrees(served.summarize(TEXTS[:4]), expected.stream(TEXTS[:4]))
    assert expected.summarize(TEXTS[:4]) != Summarizer.load(faithful="whole").summarize(TEXTS[:4])


@pytest.fixture(scope="module")
def in_pieces(tmp_path_factory):
    """The export of a random selector with --structure that takes only a few sentences at once."""
    folder = tmp_path_factory.mktemp("structure")
    native.write(random_selectors.checkpoint(), folder / "model.pgb")

    @contextmanager
    def small():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(scoring, "DOCUMENT", 150)
            patch.setattr(choosing, "STRETCH", 3)
            patch.setattr(pointers, "AT_ONCE", 100)
            yield

    with small():
        exported = export_model(folder / "model.pgb", folder / "export")
    served = tf.saved_model.load(str(exported))

    def check(requests):
        """Takes (text, settings) pairs."""
        articles, settings = zip(*requests, strict=True)
        unset = {"sentences": 0, "words": 0, "ratio": 0.0, "query": ""}
        inputs = {name: tf.constant([one.get(name, off) for one in settings]) for name, off in unset.items()}
        with small():
            expected = [next(random_selectors.summarizer().stream(text, **own)) for text, own in requests]
        assert_agrees(served.signatures["query"](article=tf.constant(articles), **inputs), expected)

    return exported, served, check


@pytest.mark.parametrize("query", ["", "Who will pay the farmers?", "What did the police find?"])
def test_structure_in_several_parts_and_stretches(in_pieces, query):
    articles = [*TEXTS, texts.transcript(0), texts.transcript(1, 40), *layouts.documents(10)]
    in_pieces[2]([(text, length | {"query": query}) for text in articles for length in LENGTHS])


def test_structure_on_odd_texts_and_queries(in_pieces):
    in_pieces[2](texts.oddities(300))


def test_a_query_has_a_signature_of_its_own_and_fails_no_row(in_pieces):
    folder, served, _ = in_pieces
    assert (
        warmup_requests(folder).keys()
        == served.signatures.keys()
        == {"serving_default", "summarize", "query"}
    )
    queries = [b"farmers \xff", "zebras", "farmers " * 10**5, ""]
    found = served.summarize([texts.FLOOD] * 4, query=queries)["summary"].numpy().tolist()
    assert list(map(bool, found)) == [True, False, True, True]
    assert served.summarize([texts.FLOOD])["summary"].numpy().tolist() == found[-1:]


def test_a_length_for_free_output_is_refused(tmp_path):
    with pytest.raises(UserError, match="--faithful=shortened"):
        export_model(None, tmp_path, faithful="free", sentences=2)
