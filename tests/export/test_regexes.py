import pytest
import tensorflow as tf

from pgbidir import export_model
from pgbidir.export.regexes import check_regexes
from pgbidir.text import joining
from pgbidir.text.rewrites import Rewrite


def check(op):
    """Checks a graph that has the op only in a branch, inside a loop."""

    def each(text):
        return tf.cond(text == "", lambda: tf.size(op(text)), lambda: 0)

    traced = tf.function(lambda texts: tf.map_fn(each, texts, fn_output_signature=tf.int32), autograph=False)
    check_regexes(traced.get_concrete_function(tf.TensorSpec([None], tf.string)).graph.as_graph_def())


@pytest.mark.parametrize("rewrite", [r"\1\n\2", r"!\t", r"\g<1>", r"\3", "x\\"])
def test_a_rewrite_that_re2_rejects_is_found(rewrite):
    with pytest.raises(ValueError, match="RE2 rejects the rewrite"):
        check(lambda text: tf.strings.regex_replace(text, "(a)(b)", rewrite))


@pytest.mark.parametrize("rewrite", ["", "\\1\n\\2", r"\0!", r"\\n", "\\\\"])
def test_a_rewrite_that_re2_accepts_passes(rewrite):
    check(lambda text: tf.strings.regex_replace(text, "(a)(b)", rewrite))


@pytest.mark.parametrize("pattern", ["(?<=a)b", r"(a)\1", "a{1001}", r"a\Z", "a\\"])
@pytest.mark.parametrize(
    "op", [tf.strings.regex_full_match, lambda *given: tf.strings.regex_replace(*given, "")]
)
def test_a_pattern_that_re2_rejects_is_found(op, pattern):
    with pytest.raises(ValueError, match="RE2 rejects the pattern"):
        check(lambda text: op(text, pattern))


def test_a_pattern_that_only_a_request_would_show_is_refused():
    with pytest.raises(ValueError, match="cannot be checked"):
        check(lambda text: tf.strings.regex_replace(text, text, ""))


def test_an_export_with_a_rejected_rewrite_is_not_published(tmp_path, monkeypatch):
    monkeypatch.setattr(joining, "UNMARK", (Rewrite("(a)(b)", r"\1\n\2"),))
    with pytest.raises(ValueError, match="RE2 rejects the rewrite"):
        export_model("headline", tmp_path, search="greedy")
    assert not list(tmp_path.iterdir())
