import csv
import random
import unicodedata

import pytest
import tensorflow as tf

from pgbidir.export import graph_prose
from pgbidir.selecting.shortening import forms
from pgbidir.text.prose import read_sentences
from tests import texts
from tests.export import layouts
from tests.selecting import test_shortening
from tests.text import test_prose

STYLE = test_prose.STYLE


@pytest.fixture(scope="module")
def twin():
    @tf.function(input_signature=[tf.TensorSpec([], tf.string)], autograph=False)
    def read(article):
        columns = graph_prose.read_sentences(article, STYLE)
        return columns, graph_prose.forms(columns[0], STYLE)

    def plain(value):
        if isinstance(value, list):
            return [plain(item) for item in value]
        return value.decode() if isinstance(value, bytes) else value

    def rows(columns):
        lists = (c.to_list() if isinstance(c, tf.RaggedTensor) else c.numpy().tolist() for c in columns)
        return list(zip(*map(plain, lists), strict=True))

    return lambda article: [rows(columns) for columns in read(article)]


def in_python(article):
    sentences = read_sentences(article, STYLE, False)
    found = [(index, *form) for index, s in enumerate(sentences) for form in forms(s, STYLE, False)]
    return [[tuple(sentence) for sentence in sentences], found]


def test_the_graph_reads_and_shortens_as_python_does(twin):
    sentences = [test_shortening.unbraced(example)[0] for example in test_shortening.SHORTENED]
    sentences += test_shortening.KEPT
    pieces = [*test_prose.FRAGMENTS, *test_prose.LAYOUT, *sentences]
    chance = random.Random(0)
    for article in [
        "",
        "\n\n".join(sentences),
        unicodedata.normalize("NFD", "Việt Nam и йод. 한국어 문장입니다. がっこう。ᾄδω") + " 5 \u212b \ufdd0",
        "and so on " * 300 + "雨" * 1500,
        *(text for text, _ in test_prose.RAW),
        *texts.ODD,
        *(texts.transcript(seed, turns) for seed, turns in enumerate([2, 3, 12])),
        f"{texts.transcript(0, 4)}\n\n{texts.FLOOD}",
        *("".join(chance.choices(pieces, k=40)) for _ in range(60)),
    ]:
        assert twin(article) == in_python(article), article


def test_the_graph_reads_any_layout_as_python_does(twin):
    for article in layouts.documents(300):
        assert twin(article) == in_python(article), article


def test_a_noncharacter_starts_a_tables_row_as_in_python(twin):
    article = "The rows are in use\n\ufffeleft\tand the\tright half."
    assert twin(article) == in_python(article)


def test_bytes_that_are_not_utf8_read_as_spaces(twin):
    assert twin(b"The disk\xff is full.") == in_python("The disk is full.")


def test_the_graph_reads_real_news_as_python_does(twin, shared):
    with (shared / "cnndm/raw-val.csv").open(encoding="utf-8", newline="") as file:
        for row in list(csv.DictReader(file))[::12]:
            assert twin(row["article"]) == in_python(row["article"])
