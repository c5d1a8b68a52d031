"""The twin of `systems.extractor`: it takes one article through `selecting`, in stock TensorFlow ops."""

import tensorflow as tf

from pgbidir.config import Config
from pgbidir.export import graph_prose
from pgbidir.export.generator import Generator, clean
from pgbidir.export.words import Words
from pgbidir.layers import arrays
from pgbidir.models import Model
from pgbidir.registry import MODELS
from pgbidir.selecting import article, pointers, scoring
from pgbidir.selecting.article import Sentences
from pgbidir.selecting.choosing import Chooser, Length
from pgbidir.selecting.features import Tokens
from pgbidir.selecting.needs import Judge
from pgbidir.selecting.network import SelectorScores

Summary = tuple[tf.Tensor, tf.Tensor]  # its text, and its score


class Extractor:
    """Summarizes with the article's own sentences, or with `--faithful=free` rewrites a selector's best."""

    def __init__(self, model: Model, words: Words, config: Config) -> None:
        self._model, self._words, self._config = model, words, config
        reading = scoring.reading_all if config.faithful == "free" else scoring.reading_passages
        self._generator = Generator(model, words, reading(config))
        weights = dict(pointers.shipped())
        self._pointer_ids = tf.constant(pointers.own_ids(words.vocab.words, weights.pop("words").tolist()))
        self._pointers = {name: tf.constant(weight) for name, weight in weights.items()}

    def summarize(
        self, text: tf.Tensor, sentences: tf.Tensor, words: tf.Tensor, ratio: tf.Tensor, query: tf.Tensor
    ) -> Summary:
        """Takes scalars."""
        config, text = self._config, clean(text, 4 * article.MAX_CHARACTERS + 4)
        is_too_long = tf.strings.length(text, "UTF8_CHAR") > article.MAX_CHARACTERS
        text = tf.where(is_too_long, "", text)
        length = length_asked(config, text, sentences, words, ratio)
        read = graph_prose.read(text, query, config.tokenizer)
        texts = read.texts[read.documents == 0]
        is_short = tf.reduce_sum(tf.strings.length(texts)) <= article.SHORT
        is_short &= length.holds(tf.size(texts), tf.reduce_sum(arrays.count_words(texts)))
        summary, score = tf.cond(
            (tf.size(texts) == 0) | (is_short & (tf.size(texts) == tf.size(read.texts))),
            lambda: (_joined(texts), tf.constant(0.0)),
            lambda: self._of_long_text(read, length),
        )
        return summary, tf.where(is_too_long, -float("inf"), score)

    def _of_long_text(self, read: Sentences, length: Length) -> Summary:
        read, _ = article.arranged(arrays, read, self._config.reads_structure)
        read = tf.cond(read.documents[0] < 0, lambda: article.about_the_query(arrays, read), lambda: read)
        nothing = tf.constant(""), tf.constant(0.0)
        return tf.cond(tf.reduce_any(read.eligible), lambda: self._chosen(read, length), lambda: nothing)

    def _chosen(self, read: Sentences, length: Length) -> Summary:
        config, ids = self._config, self._number(read.tokens)
        if MODELS[config.model].selects:
            scores = scoring.by_selector(arrays, read, ids, config, self._score)
        else:
            numbers, passages = scoring.passages_of(arrays, read, config, length.sentences + length.words > 0)
            texts = tf.RaggedTensor.from_value_rowids(tf.gather(read.texts, numbers), passages)
            written = self._generator.write(tf.map_fn(_joined, texts, fn_output_signature=tf.string))[
                0
            ].values
            both = self._number(tf.concat([read.tokens, written], axis=0))
            scores = scoring.by_generator(arrays, read, both[: tf.size(ids)], both[tf.size(ids) :])
        if config.faithful == "free":
            length = Length(*map(tf.constant, scoring.to_rewrite(config)))
        judge = Judge(arrays, read, ids, self._pointers, self._pointer_ids)
        choice = Chooser(arrays, read, ids, scoring.parts_of(arrays, read, config), scores, judge).choose(
            length,
            config.opening_bonus,
            lambda numbers: graph_prose.units_of(
                read, numbers, config.faithful == "shortened", config.tokenizer
            ),
            self._number,
        )
        summary = _joined(tf.gather(choice.units.texts, choice.taken(arrays)))
        if config.faithful != "free":
            return summary, tf.cast(choice.found.scores[0], tf.float32)
        _, summaries, written_scores = self._generator.write(summary[None])
        return summaries[0], written_scores[0]

    def _score(self, tokens: Tokens) -> SelectorScores:
        return self._model.score_sentences(*tokens.as_sources(arrays))

    def _number(self, tokens: tf.Tensor) -> tf.Tensor:
        return self._words.number(tf.RaggedTensor.from_tensor(tokens[None]), tf.size(tokens)).ids[0]


def length_asked(
    config: Config, text: tf.Tensor, sentences: tf.Tensor, words: tf.Tensor, ratio: tf.Tensor
) -> Length:
    """The first of a request's lengths that is above 0 holds; with none, the config's does."""
    is_asked = (sentences > 0) | (words > 0) | (ratio > 0)
    sentences, words = (
        tf.minimum(tf.where(is_asked, given, usual), article.MAX_CHARACTERS)
        for given, usual in ((sentences, config.sentences), (words, config.words))
    )
    count = arrays.count_words(graph_prose.without_marks(text))
    return Length.asked(arrays, sentences, words, tf.where(is_asked, ratio, config.ratio), count)


def _joined(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.reduce_join(article.joined(arrays, texts))
