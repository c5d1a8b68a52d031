"""The twins of `text.prose.read_sentences` and `selecting.shortening.forms`, in stock TensorFlow ops.

They run the same tables on the raw text of one article. The Python functions are the ones to read first.
"""

import functools
from collections.abc import Iterable

import numpy as np
import tensorflow as tf

from pgbidir.export.graph_text import _matches, _start, tokenize
from pgbidir.export.graph_unicode import normalize
from pgbidir.layers import arrays
from pgbidir.layers.rows import rows_of
from pgbidir.selecting import shortening
from pgbidir.selecting.article import Sentences
from pgbidir.selecting.choosing import Units
from pgbidir.selecting.features import QUERY
from pgbidir.selecting.reading import KINDS, MAX_QUERY
from pgbidir.text import layout, marks, prose
from pgbidir.text.rewrites import ASCII_SPACE, OPENER, Table


def read(article: tf.Tensor, query: tf.Tensor, style: str) -> Sentences:
    """Does `selecting.reading.as_arrays` for a scalar article, and a query that may be empty."""
    texts, tokens, eligible, starts = read_sentences(article, style)
    asked = _tokens(_start(query, MAX_QUERY)[None], style)
    tokens = tf.concat([asked, tokens], axis=0)
    kinds = sum(kind * arrays.int32(starts == start) for start, kind in KINDS.items())
    columns = ("", texts), (False, eligible), (QUERY, kinds), (False, starts != ""), (-1, 0 * kinds)
    rows = (tf.concat([[first], column], axis=0) for first, column in columns)
    found = Sentences._make([*rows, tokens.values, arrays.int32(tokens.value_rowids())])
    return found.only(arrays, tokens.row_lengths() > 0)


# AutoGraph has nothing to convert here, and would slow tracing down.
@tf.autograph.experimental.do_not_convert
def read_sentences(article: tf.Tensor, style: str) -> tuple[tf.Tensor, tf.RaggedTensor, tf.Tensor, tf.Tensor]:
    """Splits a scalar string into sentences. Returns the fields of `prose.Sentence`, each [M, ...]."""
    marked = arrays.rewrite(_unwrap(article), prose.RAW_STOPS)
    cased = _contains(marked, [prose.HAS_CAPITALS])
    marked = tf.where(cased, arrays.rewrite(marked, prose.CASED), arrays.rewrite(marked, prose.UNCASED))
    lines, note = (
        tf.strings.split(arrays.rewrite(marked, prose.LINES), "\n"),
        f"^([{layout.OPENS}{layout.LISTED}])",
    )
    is_heading = _matches(lines, f"{layout.OPENS}{layout.ASIDE}{layout.HEADING}.*")
    starts = tf.where(is_heading, layout.HEADING, tf.strings.regex_replace(lines, f"{note}.*|.+", r"\1"))
    lines = tf.strings.regex_replace(lines, note, "")
    whole = tf.reduce_all([_matches(lines, pattern) for pattern in prose.IS_WHOLE], axis=0)
    fit = whole & _matches(lines, prose.ENDS_WITH_STOP) & ~_matches(lines, prose.NO_SENTENCE)
    pieces = tf.strings.split(tf.where(whole | is_heading, lines, arrays.rewrite(lines, prose.PIECES)), "\n")
    texts = tf.strings.regex_replace(arrays.rewrite(pieces.values, prose.PLAIN_TEXT), "^ | $", "")
    is_first = tf.range(tf.size(texts, tf.int64)) == tf.gather(pieces.row_starts(), pieces.value_rowids())
    eligible, starts = rows_of((fit, starts), pieces.value_rowids())
    starts = tf.where(is_first, starts, "")
    texts = _with_labels(texts, eligible, starts != "")
    tokens = _tokens(texts, style)
    return rows_of((texts, tokens, eligible, starts), tf.where(tokens.row_lengths() > 0)[:, 0])


def _with_labels(texts: tf.Tensor, eligible: tf.Tensor, opens: tf.Tensor) -> tf.Tensor:
    labels = tf.strings.regex_replace(texts[opens], f"^{prose.LABEL}|.+", r"\1")
    count = tf.math.count_nonzero(labels, dtype=tf.int32)
    are_many = (count >= prose.LEAST_LABELS) & (2 * count >= tf.size(labels))
    own = tf.gather(tf.concat([[""], labels], axis=0), tf.cumsum(arrays.int32(opens)))
    return tf.where(are_many & eligible & ~opens, own, "") + texts


def units_of(read: Sentences, numbers: tf.Tensor, shortened: bool, style: str) -> Units:
    """Does `selecting.reading.units_of`."""
    places, texts, tokens = forms(tf.gather(read.texts, numbers), style, shortened)
    return Units(tf.gather(numbers, places), texts, tokens.values, arrays.int32(tokens.value_rowids()))


@tf.autograph.experimental.do_not_convert
def forms(
    texts: tf.Tensor, style: str, shortened: bool = True
) -> tuple[tf.Tensor, tf.Tensor, tf.RaggedTensor]:
    """Gives each of [n] sentences and then its shortenings, as indices [U], texts [U] and ragged tokens."""
    columns = [texts]
    for source, cuts in shortening.RECIPES if shortened else ():
        columns.append(functools.reduce(_apply, cuts, columns[source]))
    table = tf.stack(columns, axis=1)  # [n, forms]
    earlier = np.tri(len(columns), k=-1, dtype=bool)
    places = tf.where(~tf.reduce_any((table[:, :, None] == table[:, None, :]) & earlier, axis=2))
    found = tf.gather_nd(table, places)
    return tf.cast(places[:, 0], tf.int32), found, _tokens(found, style)


def _apply(texts: tf.Tensor, cut: shortening.Cut) -> tf.Tensor:
    marked = arrays.rewrite("\n" + texts + "\n", cut.mark)
    allowed = _contains(marked, [cut.needs]) & ~_contains(marked, cut.unless)
    short = arrays.rewrite(marked, shortening.DELETE)
    raised = tf.strings.upper(tf.strings.regex_replace(short, f"^{OPENER}([a-z]).*|.+", r"\1"))
    return tf.where(allowed, raised + tf.strings.regex_replace(short, f"^{OPENER}[a-z]", ""), texts)


def padded(texts: tf.Tensor) -> tf.Tensor:
    return "\n\n" + texts + "\n\n"


def own_words(texts: tf.Tensor) -> tf.Tensor:
    texts = arrays.rewrite(texts, marks.WITHOUT_BACK_MATTER)
    own = arrays.rewrite(texts, marks.WITHOUT_QUOTED)
    return tf.where(_contains(own, [marks.OWN_LINE]), own, texts)


def without_marks(texts: tf.Tensor, first: Table = ()) -> tf.Tensor:
    words = arrays.rewrite(padded(texts), first + marks.WITHOUT_MARKS)
    return tf.strings.regex_replace(words, f"^[{ASCII_SPACE}]+|[{ASCII_SPACE}]+$", "")


def _unwrap(article: tf.Tensor) -> tf.Tensor:
    text = arrays.rewrite(own_words(padded(normalize(article))), layout.CHARACTERS)
    text = arrays.rewrite(_join_words(text), layout.LINES)
    text = tf.where(
        _contains(text, [layout.LACKS_SPACES]), arrays.rewrite(text, layout.SPACE_BEFORE_CAPITAL), text
    )
    return arrays.rewrite(text, layout.SPACE_BEFORE_OPENING)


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
