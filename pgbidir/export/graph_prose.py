"""The twins of `text.prose.read_sentences` and `text.shortening.forms`, in stock TensorFlow ops.

They run the same tables on the raw text of one article. The Python functions are the ones to read first.
"""

import functools
from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from pgbidir.export.graph_text import _matches, _rewrite, tokenize
from pgbidir.export.graph_unicode import normalize
from pgbidir.text import layout, marks, prose, shortening
from pgbidir.text.rewrites import ASCII_SPACE, OPENER, Table


# AutoGraph has nothing to convert here, and would slow tracing down.
@tf.autograph.experimental.do_not_convert
def read_sentences(article: tf.Tensor, style: str) -> tuple[tf.Tensor, tf.RaggedTensor, tf.Tensor]:
    """Splits a scalar string into sentences: their texts [M], tokens [M, None] and eligibility [M]."""
    marked = _rewrite(_unwrap(article), prose.RAW_STOPS)
    cased = _contains(marked, [prose.HAS_CAPITALS])
    marked = tf.where(cased, _rewrite(marked, prose.CASED), _rewrite(marked, prose.UNCASED))
    lines = tf.strings.split(_rewrite(marked, prose.LINES), "\n")
    whole = tf.reduce_all([_matches(lines, pattern) for pattern in prose.IS_WHOLE], axis=0)
    fit = whole & _matches(lines, prose.ENDS_WITH_STOP) & ~_matches(lines, prose.NO_SENTENCE)
    pieces = tf.strings.split(tf.where(whole, lines, _rewrite(lines, prose.PIECES)), "\n")
    texts = tf.strings.regex_replace(_rewrite(pieces.values, prose.PLAIN_TEXT), "^ | $", "")
    tokens = _tokens(texts, style)
    kept = tf.where(tokens.row_lengths() > 0)[:, 0]
    eligible = tf.gather(fit, pieces.value_rowids())
    return tf.gather(texts, kept), tf.gather(tokens, kept), tf.gather(eligible, kept)


@tf.autograph.experimental.do_not_convert
def forms(
    texts: tf.Tensor, style: str, eligible: tf.Tensor | None = None
) -> tuple[tf.Tensor, tf.Tensor, tf.RaggedTensor]:
    """Gives each of [n] sentences and then its shortenings, as indices [U], texts [U] and tokens [U, None].

    Pass `eligible` [n] unless every sentence is so, for an ineligible one must not be shortened.
    """
    columns = [texts]
    for source, cuts in shortening.RECIPES:
        columns.append(functools.reduce(_apply, cuts, columns[source]))
    table = tf.stack(columns, axis=1)  # [n, forms]
    if eligible is not None:
        table = tf.where(eligible[:, None], table, texts[:, None])
    earlier = np.tri(len(columns), k=-1, dtype=bool)
    places = tf.where(~tf.reduce_any((table[:, :, None] == table[:, None, :]) & earlier, axis=2))
    found = tf.gather_nd(table, places)
    return tf.cast(places[:, 0], tf.int32), found, _tokens(found, style)


def _apply(texts: tf.Tensor, cut: shortening.Cut) -> tf.Tensor:
    marked = _rewrite("\n" + texts + "\n", cut.mark)
    allowed = _contains(marked, [cut.needs]) & ~_contains(marked, cut.unless)
    short = _rewrite(marked, shortening.DELETE)
    raised = tf.strings.upper(tf.strings.regex_replace(short, f"^{OPENER}([a-z]).*|.+", r"\1"))
    return tf.where(allowed, raised + tf.strings.regex_replace(short, f"^{OPENER}[a-z]", ""), texts)


def padded(texts: tf.Tensor) -> tf.Tensor:
    return "\n\n" + texts + "\n\n"


def own_words(texts: tf.Tensor) -> tf.Tensor:
    texts = _rewrite(texts, marks.WITHOUT_BACK_MATTER)
    own = _rewrite(texts, marks.WITHOUT_QUOTED)
    return tf.where(_contains(own, [marks.OWN_LINE]), own, texts)


def without_marks(texts: tf.Tensor, first: Table = ()) -> tf.Tensor:
    words = _rewrite(padded(texts), first + marks.WITHOUT_MARKS)
    return tf.strings.regex_replace(words, f"^[{ASCII_SPACE}]+|[{ASCII_SPACE}]+$", "")


def _unwrap(article: tf.Tensor) -> tf.Tensor:
    text = _rewrite(own_words(padded(normalize(article))), layout.CHARACTERS)
    text = _rewrite(_join_words(text), layout.LINES)
    text = tf.where(_contains(text, [layout.LACKS_SPACES]), _rewrite(text, layout.SPACE_BEFORE_CAPITAL), text)
    return _rewrite(text, layout.SPACE_BEFORE_OPENING)


def _join_words(text: tf.Tensor) -> tf.Tensor:
    spelled = tf.strings.split(
        tf.strings.lower(tf.strings.regex_replace(text, layout.NOT_IN_COMPOUND, " ")), " "
    )
    parts = tf.strings.split(text, layout.HYPHEN)
    before = tf.strings.regex_replace(" " + parts[:-1], f"(?s)^.*?({layout.WORD_BEFORE})$", r"\1")
    after = tf.strings.regex_replace(parts[1:], f"(?s)^({layout.WORD_AFTER}).*", r"\1")
    words = before + "-" + after
    # Ids are given in order of first sight, so a word that the text spells has one of the first.
    known = tf.unique(spelled).y
    ids = tf.unique(tf.concat([known, tf.strings.lower(words)], axis=0)).idx[tf.size(known) :]
    kept = (ids < tf.size(known)) | _matches(words, layout.KEEPS_HYPHEN)
    return tf.strings.reduce_join(tf.concat([[""], tf.where(kept, "-", "")], axis=0) + parts)


def _tokens(texts: tf.Tensor, style: str) -> tf.RaggedTensor:
    # No sentence has more tokens than twice its characters, so nothing is cut.
    return tokenize(texts, style, 2 * prose.LONGEST)


def _contains(texts: tf.Tensor, patterns: Iterable[str]) -> tf.Tensor:
    return _matches(texts, f"(?s:.*)(?:{'|'.join(patterns)})(?s:.*)")
