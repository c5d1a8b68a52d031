"""The twin of `inference.ranking`, in stock TensorFlow ops: it ranks the sentences of one window."""

from functools import partial
from typing import NamedTuple

import tensorflow as tf

from pgbidir.config import Config
from pgbidir.export.generator import Generator
from pgbidir.export.graph_prose import forms
from pgbidir.export.graph_text import sentence_numbers
from pgbidir.export.graph_unicode import character_class
from pgbidir.export.search import selection
from pgbidir.export.search.scoring import NEVER, double
from pgbidir.export.search.tensors import best_first, nonzero, rows_of
from pgbidir.export.words import Words
from pgbidir.inference.faithful import NO_STOP, WIDE_STOPS
from pgbidir.models import Model
from pgbidir.text.anaphora import REFERS_BACK, REFERS_TO_A_POINT, REFERS_TO_A_TIME, REFERS_TO_ITSELF
from pgbidir.text.prose import CLOSED_STOP


class Sentences(NamedTuple):
    texts: tf.Tensor  # [M]
    tokens: tf.RaggedTensor  # [M, None]
    eligible: tf.Tensor  # [M]


class Candidates(NamedTuple):
    sentences: tf.Tensor  # [n]
    texts: tf.Tensor  # [n]
    tokens: tf.Tensor  # [n] with spaces between them
    gains: tf.Tensor  # [n]


Ranking = tuple[Candidates, tf.Tensor]  # and how many of them are a natural summary


def by_selector(window: Sentences, count: tf.Tensor, model: Model, words: Words, config: Config) -> Ranking:
    """Ranks a window that has an eligible sentence by the model's scores."""
    flat = window.tokens.values
    sources = words.number(tf.RaggedTensor.from_tensor(flat[None]), tf.size(flat))
    numbers = tf.cast(window.tokens.value_rowids(), tf.int32)[None, :, None]
    scores = model.score_sentences(sources.ids, sources.lengths, numbers)
    scores = tf.nest.map_structure(lambda batch: None if batch is None else batch[0], scores)

    offered, tokens = _offered(window, selection.shortlist(scores, window.eligible, count), config)
    distinct, kinds = tf.unique(tf.concat([flat, tokens.values], axis=0))
    # A token that the window lacks is in no segment, and so gets 0.
    id_of = tf.math.unsorted_segment_max(sources.ids[0], kinds[: tf.size(flat)], tf.size(distinct))
    ids = tf.maximum(tf.gather(id_of, kinds[tf.size(flat) :]), 0)
    is_word = tf.strings.regex_full_match(tokens.values, f".*[{character_class(str.isalnum)}].*")
    lengths = tf.reduce_sum(tokens.with_values(tf.cast(is_word, tf.int32)), axis=1)
    matches = partial(tf.strings.regex_full_match, offered.tokens)
    refers_back = matches(REFERS_BACK) & ~matches(REFERS_TO_ITSELF)
    refers_back |= matches(REFERS_TO_A_TIME) | matches(REFERS_TO_A_POINT)
    refers_back &= offered.sentences > nonzero(window.eligible)[0, 0]  # nothing stands before the opening
    units = selection.Units(offered.sentences, tokens.with_values(ids), lengths, refers_back)
    order, natural, gains = selection.select(units, sources.ids[0], scores, count, config.opening_bonus)
    return _completed(
        rows_of(offered, order)._replace(gains=gains), window, best_first(scores.sentences)
    ), natural


def by_generator(window: Sentences, count: tf.Tensor, generator: Generator, config: Config) -> Ranking:
    """Ranks a window that has an eligible sentence by what the model writes for its passages."""
    numbers = nonzero(window.eligible)[:, 0]
    lengths = tf.cast(tf.gather(window.tokens.row_lengths(), numbers), tf.int32)
    passages = tf.cumsum(lengths, exclusive=True) // config.max_enc_steps
    if config.max_enc_sentences:
        passages += tf.range(tf.size(numbers)) // config.max_enc_sentences
    is_read = (passages == 0) | (count > 0)
    numbers, passages = tf.boolean_mask(numbers, is_read), tf.unique(tf.boolean_mask(passages, is_read)).idx
    written, _, _ = generator.write(join(tf.gather(window.texts, numbers), passages))

    # Each sentence that was written, with its passage.
    within = tf.RaggedTensor.from_tensor(
        sentence_numbers(tf.pad(written.to_tensor(""), [[0, 0], [0, 1]], constant_values="")),
        written.row_lengths(),
    )
    rows = written.value_rowids()
    keys, owners = tf.unique(rows * config.max_dec_steps + tf.cast(within.values, tf.int64), tf.int64)
    ours = tf.RaggedTensor.from_value_rowids(written.values, owners, tf.size(keys, tf.int64))
    of_written = tf.cast(keys // config.max_dec_steps, tf.int32)

    offered, theirs = _offered(window, numbers, config)
    of_offered = tf.gather(passages, tf.searchsorted(numbers, offered.sentences))
    overlaps = tf.where(of_written[:, None] == of_offered, _overlaps(ours, theirs), NEVER)
    gains, nearest = (part[:, 0] for part in tf.math.top_k(overlaps))
    distinct, groups = tf.unique(tf.gather(offered.sentences, nearest))
    firsts = tf.math.unsorted_segment_min(tf.range(tf.size(groups)), groups, tf.size(distinct))
    nearest, gains, of_written = rows_of((nearest, gains, of_written), firsts)

    turns = tf.range(tf.size(firsts)) - tf.searchsorted(of_written, of_written)
    order = best_first(-tf.where(of_written == 0, -1, turns))
    picked = rows_of(rows_of(offered, nearest)._replace(gains=gains), order)
    natural = tf.maximum(tf.math.count_nonzero(of_written == 0, dtype=tf.int32), 1)
    return _completed(picked, window, tf.range(tf.size(window.texts))), natural


def whole(sentences: Sentences, numbers: tf.Tensor) -> Candidates:
    """Lists these sentences as they are."""
    texts, tokens, _ = rows_of(sentences, numbers)
    return _candidates(numbers, texts, tokens)


def join(texts: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    """Does `faithful.join` for each run of texts [n] that has one of the rising numbers `groups` [n]."""
    is_last = groups != tf.pad(groups, [[0, 1]], constant_values=-1)[1:]
    needs_none = is_last | tf.strings.regex_full_match(texts, f".*[{WIDE_STOPS}]")
    spaced = texts + tf.where(needs_none, "", tf.where(is_unfinished(texts), ". ", " "))
    return tf.strings.unsorted_segment_join(spaced, groups, tf.size(tf.unique(groups).y))


def is_unfinished(texts: tf.Tensor) -> tf.Tensor:
    lacks_stop = tf.strings.regex_full_match(texts, f".*(?:[{character_class(str.isalnum)}]|{NO_STOP})")
    return lacks_stop & ~tf.strings.regex_full_match(texts, f".*{CLOSED_STOP}")


def _candidates(numbers: tf.Tensor, texts: tf.Tensor, tokens: tf.RaggedTensor) -> Candidates:
    spaced = tf.strings.reduce_join(tokens, axis=1, separator=" ")
    return Candidates(numbers, texts, spaced, tf.zeros_like(numbers, tf.float64))


def _offered(window: Sentences, numbers: tf.Tensor, config: Config) -> tuple[Candidates, tf.RaggedTensor]:
    texts, tokens, _ = rows_of(window, numbers)
    if config.faithful == "shortened":
        places, texts, tokens = forms(texts, config.tokenizer)
        numbers = tf.gather(numbers, places)
    return _candidates(numbers, texts, tokens), tokens


def _completed(picked: Candidates, window: Sentences, order: tf.Tensor) -> Candidates:
    free = tf.tensor_scatter_nd_update(window.eligible, picked.sentences[:, None], picked.sentences < 0)
    others = whole(window, tf.boolean_mask(order, tf.gather(free, order)))
    return tf.nest.map_structure(lambda *parts: tf.concat(parts, axis=0), picked, others)


def _overlaps(ours: tf.RaggedTensor, theirs: tf.RaggedTensor) -> tf.Tensor:
    """Returns the F1 [n, m] of the words and bigrams that each of ours shares with each of theirs."""
    both = tf.concat([ours, theirs], axis=0)
    grams = tf.strings.ngrams(both, [1, 2])
    distinct, columns = tf.unique(grams.values, tf.int64)
    cells = tf.stack([grams.value_rowids(), columns], axis=1)
    counts = tf.scatter_nd(cells, tf.ones_like(columns), [both.nrows(), tf.size(distinct, tf.int64)])
    has = double(counts > 0)
    first, second = has[: ours.nrows()], has[ours.nrows() :]
    sizes = tf.reduce_sum(first, axis=1)[:, None] + tf.reduce_sum(second, axis=1)
    return 2 * tf.matmul(first, second, transpose_b=True) / sizes
