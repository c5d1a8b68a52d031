"""The twin of `inference.faithful` and `inference.extractor`, in stock TensorFlow ops, for one article."""

from functools import partial
from typing import NamedTuple

import tensorflow as tf

from pgbidir.config import Config
from pgbidir.export.generator import Generator, clean
from pgbidir.export.graph_prose import read_sentences, without_marks
from pgbidir.export.graph_ranking import (
    Candidates,
    Sentences,
    by_generator,
    by_selector,
    is_unfinished,
    join,
    whole,
)
from pgbidir.export.graph_unicode import character_class
from pgbidir.export.graph_windows import windows
from pgbidir.export.search.scoring import double
from pgbidir.export.search.tensors import append, best_first, nonzero, rows_of, varying
from pgbidir.export.words import Words
from pgbidir.inference import faithful
from pgbidir.inference.extractor import SENTENCES_TO_REWRITE, reading_all
from pgbidir.inference.ranking import reading_passages
from pgbidir.models import Model
from pgbidir.registry import MODELS

Summary = tuple[tf.Tensor, tf.Tensor]  # its text, and its score


class Length(NamedTuple):
    sentences: tf.Tensor  # [] 0 is no limit
    words: tf.Tensor  # []

    def holds(self, sentences: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
        fits = (self.sentences == 0) | (sentences <= self.sentences)
        return fits & ((self.words == 0) | (words <= self.words))

    def or_sentences(self, count: tf.Tensor) -> "Length":
        return Length(tf.where((self.sentences == 0) & (self.words == 0), count, self.sentences), self.words)


class Extractor:
    """Summarizes with the article's own sentences, or with `--faithful=free` rewrites a selector's best."""

    def __init__(self, model: Model, words: Words, config: Config) -> None:
        self._words, self._config = words, config
        if MODELS[config.model].selects:
            self._rank = partial(by_selector, model=model, words=words, config=config)
        else:
            generator = Generator(model, words, reading_passages(config))
            self._rank = partial(by_generator, generator=generator, config=config)
        self._rewriter = Generator(model, words, reading_all(config)) if config.faithful == "free" else None

    def summarize(
        self, article: tf.Tensor, sentences: tf.Tensor, words: tf.Tensor, ratio: tf.Tensor
    ) -> Summary:
        """Takes scalars. The first of the lengths that is above 0 holds; with none, the config's does."""
        article = clean(article, 4 * faithful.MAX_CHARACTERS + 4)
        is_too_long = tf.strings.length(article, "UTF8_CHAR") > faithful.MAX_CHARACTERS
        article = tf.where(is_too_long, "", article)
        length = self._length(article, sentences, words, ratio)
        read = Sentences(*read_sentences(article, self._config.tokenizer))
        is_short = tf.reduce_sum(tf.strings.length(read.texts)) <= faithful.SHORT
        summary, score = tf.cond(
            is_short & length.holds(tf.size(read.texts), tf.reduce_sum(_count_words(read.texts))),
            lambda: (_joined(read.texts), tf.constant(0.0)),
            lambda: self._of_long_text(_choosable(read), length),
        )
        return summary, tf.where(is_too_long, -float("inf"), score)

    def _length(self, article: tf.Tensor, sentences: tf.Tensor, words: tf.Tensor, ratio: tf.Tensor) -> Length:
        config, is_asked = self._config, (sentences > 0) | (words > 0) | (ratio > 0)
        sentences = tf.where(
            is_asked, tf.clip_by_value(sentences, 0, faithful.MAX_CHARACTERS), config.sentences
        )
        count = double(_count_words(without_marks(article[None]))[0])
        words = tf.where(is_asked, words, config.words)
        ratio = tf.where(is_asked, _as_meant(ratio, count), tf.constant(config.ratio, tf.float64))
        share = tf.cast(tf.minimum(ratio, 1) * count, tf.int32)
        words = tf.where(words > 0, words, tf.where(ratio > 0, tf.maximum(share, 1), 0))
        return Length(sentences, tf.where(sentences > 0, 0, words))

    def _of_long_text(self, read: Sentences, length: Length) -> Summary:
        edges, links = windows(read.tokens, self._words.table.lookup(read.tokens.values))
        count = tf.size(links)
        for_windows = tf.cast(tf.math.ceil(2 * tf.sqrt(double(count))), tf.int32)
        length = length.or_sentences(tf.where(count > 1, for_windows, 0))
        wanted = tf.where(length.words > 0, length.words // faithful.WORDS_PER_SENTENCE + 2, length.sentences)
        each = tf.constant(SENTENCES_TO_REWRITE) if self._rewriter else -(-wanted // count)
        candidates, natural = self._in_turns(read, edges, links, each)

        if self._rewriter:
            filling = Length(tf.constant(0), tf.constant(self._config.max_enc_steps))
            chosen = _choose(candidates._replace(texts=candidates.tokens), filling)
            _, summary, score = self._rewriter.write(_joined(tf.gather(read.texts, chosen.sentences))[None])
            return summary[0], score[0]
        chosen = _choose(
            candidates, length.or_sentences(tf.minimum(natural, (tf.size(candidates.gains) + 1) // 2))
        )
        return _joined(chosen.texts), tf.cast(tf.reduce_sum(chosen.gains), tf.float32)

    def _in_turns(
        self, read: Sentences, edges: tf.Tensor, links: tf.Tensor, count: tf.Tensor
    ) -> tuple[Candidates, tf.Tensor]:
        """Ranks each window, and interleaves their candidates. Also returns the last one's natural length."""
        blank = whole(read, edges[:0])

        def add_window(index: tf.Tensor, _: tf.Tensor, arrays: list[tf.TensorArray]) -> tuple:
            window = rows_of(read, tf.range(edges[index], edges[index + 1]))
            ranked, natural = tf.cond(
                tf.reduce_any(window.eligible), lambda: self._rank(window, count), lambda: (blank, 0)
            )
            turns = tf.range(tf.size(ranked.gains))
            own_links = tf.cast(links[index], tf.int32) + 0 * turns
            parts = *ranked._replace(sentences=ranked.sentences + edges[index]), turns, own_links
            return (
                index + 1,
                natural,
                [one.write(index, part) for one, part in zip(arrays, parts, strict=True)],
            )

        arrays = [
            tf.TensorArray(part.dtype, tf.size(links), infer_shape=False, element_shape=[None])
            for part in (*blank, edges, edges)
        ]
        _, natural, arrays = tf.while_loop(
            lambda index, *_: index < tf.size(links), add_window, (0, 0, arrays), parallel_iterations=1
        )
        *parts, turns, links = (tf.reshape(array.concat(), [-1]) for array in arrays)
        candidates = Candidates(*parts)
        order = best_first(-candidates.sentences)
        for key in (candidates.gains, -links, -turns):  # each sort is stable, so the last key counts most
            order = tf.gather(order, best_first(tf.gather(key, order)))
        return rows_of(candidates, order), natural


def _as_meant(ratio: tf.Tensor, words: tf.Tensor) -> tf.Tensor:
    """Returns a request's float32 ratio as float64, taking it for a whole number of words if it may be one.

    0.7 in float32 is just under 0.7, and 10 words would otherwise get 6. The divisor must not be a constant:
    TensorFlow's optimizer would multiply by its reciprocal instead, which rounds differently.
    """
    nearest = tf.round(double(ratio) * words) / words
    return tf.where(tf.cast(nearest, tf.float32) == ratio, nearest, double(ratio))


def _choosable(read: Sentences) -> Sentences:
    """Lets lines be chosen from a text that is not prose, and leaves out headings."""
    sizes = read.tokens.row_lengths()
    in_prose = tf.reduce_sum(tf.boolean_mask(sizes, read.eligible))
    lines = read.eligible | (sizes >= faithful.LINE)
    is_prose = double(in_prose) >= faithful.PROSE * double(tf.reduce_sum(sizes))
    read = read._replace(eligible=tf.where(is_prose, read.eligible, lines | ~tf.reduce_any(lines)))
    return rows_of(
        read, nonzero(read.eligible | (sizes > faithful.HEADING) | ~is_unfinished(read.texts))[:, 0]
    )


def _choose(candidates: Candidates, length: Length) -> Candidates:
    """Returns the candidates that make the summary, in the article's order."""
    trigrams = tf.strings.ngrams(tf.strings.split(" " + candidates.tokens + " ", " "), 3)
    distinct, numbers = tf.unique(trigrams.values)
    trigrams, sizes = trigrams.with_values(numbers), _count_words(candidates.texts)

    def goes_on(
        index: tf.Tensor, chosen: tf.Tensor, said: tf.Tensor, words: tf.Tensor, misses: tf.Tensor
    ) -> tf.Tensor:
        has_room = (length.sentences == 0) | (tf.size(chosen) < length.sentences)
        return (index < tf.size(sizes)) & (misses < faithful.MISSES) & has_room

    def offer(
        index: tf.Tensor, chosen: tf.Tensor, said: tf.Tensor, words: tf.Tensor, misses: tf.Tensor
    ) -> tuple:
        own = tf.unique(trigrams[index]).y
        is_new = tf.reduce_sum(tf.gather(said, own)) <= faithful.REPEATED * double(tf.size(own))
        fits = length.holds(tf.size(chosen) + 1, words + sizes[index])
        taken = is_new & fits
        return (
            index + 1,
            append(chosen, index)[: tf.size(chosen) + tf.cast(taken, tf.int32)],
            tf.tensor_scatter_nd_max(said, own[:, None], tf.fill(tf.shape(own), double(taken))),
            words + tf.where(taken, sizes[index], 0),
            misses + tf.cast(is_new & ~fits & (tf.size(chosen) > 0), tf.int32),
        )

    zero = tf.constant(0)
    start = zero, sizes[:0], tf.zeros_like(distinct, tf.float64), zero, zero
    chosen = append(tf.while_loop(goes_on, offer, start, varying(start, 1))[1], zero)
    chosen = rows_of(candidates, chosen[: tf.maximum(tf.size(chosen) - 1, 1)])  # if none fits, the first
    return rows_of(chosen, best_first(-chosen.sentences))


def _joined(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.reduce_join(join(texts, tf.zeros_like(texts, tf.int32)))


def _count_words(texts: tf.Tensor) -> tf.Tensor:
    """Counts the words of texts [n] as `str.split` would."""
    marks = tf.strings.regex_replace(texts, f"[^{character_class(str.isspace)}]+", "w")
    return tf.strings.length(tf.strings.regex_replace(marks, "[^w]+", ""))
