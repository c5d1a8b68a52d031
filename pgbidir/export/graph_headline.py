"""The twin of `systems.headliner`: it takes one article through `headlines`, in stock TensorFlow ops."""

import tensorflow as tf

from pgbidir.config import Config
from pgbidir.export import graph_prose
from pgbidir.export.generator import Generator, clean
from pgbidir.export.graph_faithful import Summary, length_asked
from pgbidir.headlines import network, writing
from pgbidir.layers import arrays
from pgbidir.selecting import article
from pgbidir.selecting.article import Sentences


class Headliner:
    def __init__(self, generator: Generator, config: Config) -> None:
        self._generator, self._config = generator, config
        self._weights = {name: tf.constant(weight) for name, weight in network.shipped().items()}

    def summarize(
        self, text: tf.Tensor, sentences: tf.Tensor, words: tf.Tensor, ratio: tf.Tensor, query: tf.Tensor
    ) -> Summary:
        """Takes what `Extractor.summarize` does. No signature gives it a query."""
        text = clean(text, 4 * article.MAX_CHARACTERS)
        most_words = length_asked(self._config, text, sentences, words, ratio).words
        opening = tf.strings.substr(text, 0, writing.OPENING, unit="UTF8_CHAR")
        read = graph_prose.read(opening, query, self._config.tokenizer)
        nothing = tf.constant(""), tf.constant(0.0)
        return tf.cond(tf.size(read.texts) > 0, lambda: self._headline(read, most_words), lambda: nothing)

    def _headline(self, read: Sentences, most_words: tf.Tensor) -> Summary:
        read, _ = article.arranged(arrays, read, with_headings=True)
        number = writing.carrier(arrays, self._weights, read)
        _, draft, _ = self._generator.write(writing.passage(arrays, read, number))
        line, score = writing.headline(arrays, self._weights, read, number, draft, most_words)
        return line, tf.cast(score, tf.float32)
