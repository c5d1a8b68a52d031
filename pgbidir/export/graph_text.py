"""The twins of `tokenize`, `detokenize` and `sentence_numbers` of `text`, in stock TensorFlow ops.

They run the same tables and give the same results. The Python functions are the ones to read first.
"""

import functools
from collections.abc import Callable

import numpy as np
import tensorflow as tf

from pgbidir.layers import arrays
from pgbidir.text import joining
from pgbidir.text.detokenizer import CONTEXTS, DEFAULT_LIMIT, unfit_pieces
from pgbidir.text.rewrites import GLUE, OPENER, lower, upper
from pgbidir.text.sentences import CLOSERS, STOP_MARK
from pgbidir.text.styles import STYLES
from pgbidir.text.tokenizer import window

_NOT_FOUND = np.iinfo(np.int64).max
_CASED_PLANES_END = 0x1FFFF  # no letter beyond it has a case


# AutoGraph has nothing to convert here, and would slow tracing down.
@tf.autograph.experimental.do_not_convert
def tokenize(articles: tf.Tensor, style: str, limit: int) -> tf.RaggedTensor:
    """Splits raw articles [B] into at most `limit` tokens each. Bytes that are not UTF-8 read as U+FFFD."""
    pieces = _split_pieces(_start(articles, window(limit)), style)
    return _split_tokens(_spell(pieces, style))[:, :limit]


@tf.autograph.experimental.do_not_convert
def detokenize(
    tokens: tf.RaggedTensor, articles: tf.Tensor, style: str, limit: int | None = None
) -> tf.Tensor:
    """Joins summaries' tokens [B, None] into readable text [B], spelled as their raw articles [B] are."""
    words = tokens.with_values(arrays.rewrite(_valid_utf8(tokens.values), joining.CLEAN_TOKEN))
    keys, pieces = _read_article(_start(articles, window(DEFAULT_LIMIT if limit is None else limit)), style)
    usual_glue = GLUE if style == "characters" else ""
    forms = usual_glue + words.values
    for before, after in reversed(CONTEXTS):
        piece = _find_pieces(words, keys, pieces, before, after)
        glue = tf.where(_matches(piece, joining.IS_GLUED), GLUE, "") if before else usual_glue
        forms = tf.where(piece == "", forms, glue + arrays.rewrite(piece, joining.UNMARK))
    text = " " + tf.strings.reduce_join(words.with_values(forms), axis=1, separator=" ") + " "
    return tf.strings.regex_replace(_raise_marked(arrays.rewrite(text, joining.JOIN[style])), "^ +| +$", "")


def _start(texts: tf.Tensor, characters: int) -> tf.Tensor:
    # The cut by bytes comes first, so that the rest of a huge text is never decoded.
    valid = _valid_utf8(tf.strings.substr(texts, 0, 4 * characters))
    return tf.strings.substr(valid, 0, characters, unit="UTF8_CHAR")


def _valid_utf8(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", errors="replace")


def _matches(texts: tf.Tensor, pattern: str) -> tf.Tensor:
    return tf.strings.regex_full_match(texts, pattern)


def _split_pieces(texts: tf.Tensor, style: str) -> tf.Tensor:
    return arrays.rewrite(" " + texts + " ", STYLES[style].split)


def _spell(pieces: tf.Tensor, style: str) -> tf.Tensor:
    texts = arrays.rewrite(pieces, STYLES[style].spell)
    if not STYLES[style].lower_case:
        return texts
    characters = tf.strings.unicode_decode(texts, "UTF-8")
    return tf.strings.unicode_encode(characters.with_values(_recase(characters.values, lower)), "UTF-8")


def _split_tokens(texts: tf.Tensor) -> tf.RaggedTensor:
    # Without a separator, what counts as white space would depend on the server's locale.
    parts = tf.strings.split(texts, " ")
    return tf.ragged.boolean_mask(parts, parts.with_values(parts.values != ""))


def _read_article(articles: tf.Tensor, style: str) -> tuple[tf.RaggedTensor, tf.Tensor]:
    """Returns the articles' tokens, and a flat tensor with the marked piece of each."""
    pieces = _split_pieces(arrays.rewrite(articles, joining.MARK_PARAGRAPHS), style)
    marked = arrays.rewrite(pieces, joining.MARK_OPENERS)
    marked = tf.where(_matches(pieces, joining.IS_CASED), arrays.rewrite(marked, joining.MARK_DASHES), marked)
    return _split_tokens(_spell(pieces, style)), _split_tokens(marked).values


def _contexts(words: tf.RaggedTensor, before: bool, after: bool) -> tf.Tensor:
    """Lists each word with its neighbours, after its row's number so that no row can match another."""
    rows = words.value_rowids()
    padded_rows = tf.pad(rows, [[1, 1]], constant_values=-1)
    padded = tf.concat([[""], words.values, [""]], axis=0)
    previous = tf.where(padded_rows[:-2] == rows, padded[:-2], "") if before else ""
    following = tf.where(padded_rows[2:] == rows, padded[2:], "") if after else ""
    return tf.strings.join([tf.strings.as_string(rows), previous, words.values, following], " ")


def _find_pieces(
    words: tf.RaggedTensor, keys: tf.RaggedTensor, pieces: tf.Tensor, before: bool, after: bool
) -> tf.Tensor:
    """Finds, for each word, the first of the plainest pieces that share its context, or the empty string."""
    count = tf.size(pieces, tf.int64)
    contexts, ids = tf.unique(tf.concat([_contexts(keys, before, after), _contexts(words, before, after)], 0))
    ranks = _oddness(pieces, keys.values) * count + tf.range(count)
    ranks = tf.where(_matches(pieces, unfit_pieces(before, after)), _NOT_FOUND, ranks)
    best = tf.gather(tf.math.unsorted_segment_min(ranks, ids[:count], tf.size(contexts)), ids[count:])
    places = tf.where(best == _NOT_FOUND, count, best % tf.maximum(count, 1))
    return tf.gather(tf.concat([pieces, [""]], axis=0), places)


def _oddness(pieces: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
    plain = (pieces == keys) | (pieces == GLUE + keys)
    return tf.cast(tf.where(plain, 0, tf.where(_matches(pieces, joining.IS_SHOUTED), 2, 1)), tf.int64)


def _raise_marked(texts: tf.Tensor) -> tf.Tensor:
    characters = tf.strings.unicode_decode(texts, "UTF-8")
    # No text ends with a mark, so none reaches into the next row.
    marked = tf.pad(characters.values, [[1, 0]])[:-1] == ord(OPENER)
    raised = tf.where(marked, _recase(characters.values, upper), characters.values)
    return arrays.rewrite(tf.strings.unicode_encode(characters.with_values(raised), "UTF-8"), joining.UNMARK)


def _recase(codes: tf.Tensor, convert: Callable[[str], str]) -> tf.Tensor:
    """Changes case by Python's own table, because ICU's differs with its version and with the locale."""
    starts, shifts = _case_table(convert)
    return codes + tf.gather(shifts, tf.searchsorted(starts, codes, side="right") - 1)


@functools.cache
def _case_table(convert: Callable[[str], str]) -> tuple[np.ndarray, np.ndarray]:
    """Returns the first code point of each run that `convert` shifts by the same amount, and that amount."""
    shifts = np.array([ord(convert(chr(code))) - code for code in range(_CASED_PLANES_END + 1)], np.int32)
    starts = np.flatnonzero(np.diff(shifts, prepend=1)).astype(np.int32)
    return starts, shifts[starts]


def sentence_numbers(tokens: tf.Tensor) -> tf.Tensor:
    """Numbers the sentence of each of tokens [B, S]. All articles go through the positions together."""
    tokens = tf.transpose(tokens)  # [S, B]
    previous = tf.concat([tf.zeros_like(tokens[:1]), tokens[:-1]], axis=0)
    kinds = (
        tf.strings.regex_full_match(tokens, STOP_MARK.pattern),
        tf.reduce_any(tokens[..., None] == sorted(CLOSERS), axis=-1),
        tokens == '"',
        tokens == "'",
        tokens == "`",
        tf.strings.regex_full_match(previous, r"\C*s"),
    )

    def advance(state: tuple, kind: tuple) -> tuple:
        number, stopped, in_double, in_single = state
        stop, closer, double, single, opener, after_s = kind
        closes = closer | (double & in_double) | (single & in_single)
        begins = stopped & ~stop & ~closes
        return (
            number + tf.cast(begins, tf.int32),
            stop | (stopped & closes),
            in_double ^ double,
            opener | tf.where(single, ~in_single & ~after_s, in_single),
        )

    no = tf.zeros_like(tokens[0], tf.bool)
    return tf.transpose(tf.scan(advance, kinds, (tf.cast(no, tf.int32), no, no, no))[0])
