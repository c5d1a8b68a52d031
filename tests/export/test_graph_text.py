import csv
import functools
import itertools

import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pgbidir.export import graph_text
from pgbidir.text.detokenizer import detokenize
from pgbidir.text.styles import STYLES
from pgbidir.text.tokenizer import tokenize, window

pytestmark = pytest.mark.parametrize("style", STYLES)

LIMIT = 400
ARTICLES = tf.TensorSpec([None], tf.string)
SUMMARIES = tf.RaggedTensorSpec([None, None], tf.string)

WORDS = "n't 's U.S. us US Inc. No. The the i Ada iPhone can not gonna 5 1/2 555 www. com http:// -lrb- &amp;"
AWKWARD = "İıΣσςΟßẞǅŉſKéÉ\u0301東。😀𐐀𐐨\x00\x1c\x1d\x1e\x1f\x85\xa0\xad\u2028\ufeff\ufffd\ufffe\U0010ffff"
FRAGMENTS = st.sampled_from([*WORDS.split(), *AWKWARD, *"\n\r\t.,!?:-/@#$£&*()[]<>\"'`‘’“”—…\\", "\n\n"])
TEXTS = st.lists(FRAGMENTS | st.just(" ") | st.characters(codec="utf-8"), max_size=40).map("".join)


@functools.cache
def traced(style):
    @tf.function(input_signature=[ARTICLES, SUMMARIES])
    def both(articles, summaries):
        tokens = graph_text.tokenize(articles, style, LIMIT)
        return tokens, graph_text.detokenize(summaries, articles, style, LIMIT)

    return both


def assert_twins_agree(style, articles, summaries):
    flat = tf.constant([token for summary in summaries for token in summary], tf.string)
    splits = tf.constant([0, *itertools.accumulate(map(len, summaries))], tf.int64)
    ragged = tf.RaggedTensor.from_row_splits(flat, splits, validate=False)
    tokens, texts = traced(style)(tf.constant(articles, tf.string), ragged)
    articles = [text.decode(errors="replace") if isinstance(text, bytes) else text for text in articles]
    assert [[token.decode() for token in row] for row in tokens.to_list()] == [
        tokenize(article, style, LIMIT) for article in articles
    ]
    assert [text.decode() for text in texts.numpy()] == [
        detokenize(summary, article, style, LIMIT)
        for summary, article in zip(summaries, articles, strict=True)
    ]


def test_real_articles(shared, style):
    with (shared / "cnndm/raw-val.csv").open(encoding="utf-8", newline="") as file:
        rows = list(itertools.islice(csv.DictReader(file), 10 if style == "characters" else 40))
    summaries = [tokenize(row["highlights"], style) for row in rows]
    assert_twins_agree(style, [row["article"] for row in rows], summaries)


@example(rows=[("it'ſAda, \u212aan. A", ["it", "'ſa"])])
@example(rows=[])
@given(rows=st.lists(st.tuples(TEXTS, st.lists(FRAGMENTS | st.text(max_size=3), max_size=8)), max_size=4))
def test_awkward_text(style, rows):
    summaries = [tokenize(article, style)[1:] + extra for article, extra in rows]
    assert_twins_agree(style, [article for article, _ in rows], summaries)


@settings(max_examples=15)
@given(articles=st.lists(st.binary(max_size=12), min_size=16, max_size=16))
def test_invalid_utf8_reads_as_python_replaces_it(style, articles):
    assert_twins_agree(style, articles, [["a"]] * len(articles))


def test_every_letter_changes_case_alike(style):
    letters = [chr(code) for code in range(0x20000) if chr(code).swapcase() != chr(code)]
    articles = [" . ".join(letters[start : start + 200]) for start in range(0, len(letters), 200)]
    assert_twins_agree(style, articles, [article.split() for article in articles])


def test_no_row_disturbs_another(style):
    edge = "😀" * (window(LIMIT) - 2) + " ab"
    articles = [b"", b"by NASA " * 1_250_000, b"\xff\xe2\x82", edge.encode(), b" ", b"by nasa"]
    assert_twins_agree(style, articles, [["by", "nasa"], [], ["by", "nasa"], ["a"], [], ["by", "nasa"]])
