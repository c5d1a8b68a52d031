"""Our selector, which predicts the words and bigrams that a summary would have, and its sentences.

It has no recurrence. Words pass what they know to their sentence, and to their other mentions in the article,
so what it learns of a name's importance needs no embedding for that name. `inference/numpy_selector.py` is
its twin. Shapes: H is the width of a word's state, and G of a sentence's.
"""

from functools import partial
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.layers.rows import IMPOSSIBLE, Dropout
from pgbidir.special import (
    BIGRAM_HASH,
    LEAST_SALIENCE,
    RARE,
    SENTENCE_FEATURES,
    UNK,
    USUAL_LOGITS,
    WORD_FEATURES,
)


class SelectorLogits(NamedTuple):
    sentences: tf.Tensor  # [B, M] of a softmax; impossible past the article's end
    words: (
        tf.Tensor
    )  # [B, S, 3] that the reference has the word, has it twice, and has the bigram that it ends


class Groups:
    """Each article's words, in groups by a key [B, S] that is less than `size`. Padding is in none."""

    def __init__(self, keys: tf.Tensor, size: Any, mask: tf.Tensor) -> None:
        self.rows, self.size = tf.shape(keys)[0], size
        self.ids = tf.where(mask, keys, size) + tf.range(self.rows)[:, None] * (size + 1)
        self.count = self.rows * (size + 1)

    def total(self, values: tf.Tensor) -> tf.Tensor:
        """Gives each word the sum over its group: [B, S, ...] -> [B, S, ...]."""
        return tf.gather(tf.math.unsorted_segment_sum(values, self.ids, self.count), self.ids)

    def least(self, values: tf.Tensor) -> tf.Tensor:
        """Gives each word the least value in its group: [B, S] -> [B, S]."""
        return tf.gather(tf.math.unsorted_segment_min(values, self.ids, self.count), self.ids)

    def pool(self, values: tf.Tensor) -> tf.Tensor:
        """Adds up each group: [B, S, D] -> [B, size, D]."""
        sums = tf.math.unsorted_segment_sum(values, self.ids, self.count)
        return tf.reshape(sums, [self.rows, self.size + 1, values.shape[-1]])[:, :-1]

    def spread(self, values: tf.Tensor) -> tf.Tensor:
        """Gives each word its group's value: [B, size, D] -> [B, S, D]."""
        padded = tf.pad(values, [[0, 0], [0, 1], [0, 0]])
        return tf.gather(tf.reshape(padded, [self.count, values.shape[-1]]), self.ids)


class Selector(keras.layers.Layer):
    """Scores the words and sentences of articles.

    Example: `logits = Selector(Config(vocab_size=100))(source, mask, sentence_numbers, slots=20)`
    """

    def __init__(self, config: Config, name: str = "selector", **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.config = config

    def build(self, input_shape: Any = None) -> None:
        config, h, g = self.config, self.config.selector_dim, self.config.selector_dim * 3 // 2
        normal = keras.initializers.TruncatedNormal(stddev=0.05)
        self.embedding = keras.layers.Embedding(config.vocab_size, config.emb_dim, normal, name="embedding")
        self.embedding.build(None)
        self.dropout = Dropout(config.dropout, name="dropout")
        shapes = {  # inputs, outputs, and the gain of the first weights
            "words": (3 * (config.emb_dim + WORD_FEATURES), h, 1.0),
            "sentences": (h + SENTENCE_FEATURES, g, 1.0),
            "mention": (h, h, 1.0),
            "mention_sentence": (g, h, 0.5),
            "words_2": (2 * h, h, 0.7),
            "sentences_2": (h, g, 1.0),
            "word_head": (2 * h, 3, 0.3),
            "sentence_head": (g, 4, 0.1),
        }
        for block in ("context", "context_2"):
            shapes[f"{block}_neighbours"] = 3 * g, g, 1.0
            shapes[f"{block}_article"], shapes[f"{block}_output"] = (2 * g, g, 0.5), (g, g, 0.5)
        self.dense = {name: _dense(name, *shape) for name, shape in shapes.items()}
        if config.linear_selector:
            self.linear = LinearSelector(config.vocab_size, name="linear", dtype="float32")
            self.linear.build(None)

    def call(self, source: tf.Tensor, mask: tf.Tensor, numbers: tf.Tensor, *, slots: Any) -> SelectorLogits:
        """Reads ids [B, S] where `mask` is true. There, sentence numbers are less than `slots` = M."""
        dense, relu, is_word = self.dense, tf.nn.relu, tf.cast(mask, self.compute_dtype)[..., None]
        sentences = Groups(numbers, slots, mask)
        features, mentions = word_features(source, mask, numbers, sentences, self.config.vocab_size)
        # Dropping whole words teaches it to read a text whose words it does not know.
        known = (source < self.config.vocab_size) & (self.dropout(is_word)[..., 0] > 0)
        embedded = tf.gather(self.embedding.embeddings.value, tf.where(known, source, UNK))
        inputs = tf.concat([tf.cast(part, is_word.dtype) for part in (embedded, features)], axis=-1)
        words = relu(dense["words"](_with_neighbours(inputs * is_word))) * is_word  # [B, S, H]

        sizes = sentences.pool(is_word)  # [B, M, 1]
        is_sentence = tf.sign(sizes)
        pooled = self.dropout(_shrunk(sentences.pool(words), sizes))
        states = relu(dense["sentences"](tf.concat([pooled, _sentence_features(sizes)], axis=-1)))
        states = self._in_context("context", states * is_sentence, is_sentence)  # [B, M, G]

        mention = (
            relu(dense["mention"](words) + sentences.spread(dense["mention_sentence"](states))) * is_word
        )
        everywhere = _shrunk(mentions.total(mention), mentions.total(is_word))
        words = relu(dense["words_2"](tf.concat([words + mention, everywhere], axis=-1))) * is_word
        states += relu(dense["sentences_2"](self.dropout(_shrunk(sentences.pool(words), sizes))))
        states = self._in_context("context_2", states * is_sentence, is_sentence)

        by_sentence = tf.cast(dense["sentence_head"](states), tf.float32)
        by_word = tf.cast(dense["word_head"](tf.concat([words, _before(words)], axis=-1)), tf.float32)
        return SelectorLogits(
            tf.where(sizes[..., 0] > 0, by_sentence[..., 0], IMPOSSIBLE),
            by_word + sentences.spread(by_sentence[..., 1:]) + USUAL_LOGITS,
        )

    def _in_context(self, block: str, states: tf.Tensor, is_sentence: tf.Tensor) -> tf.Tensor:
        """Adds to each sentence [B, M, G] what follows from its neighbours, the first one and their mean."""
        mean = tf.reduce_sum(states, axis=1, keepdims=True) / tf.reduce_sum(is_sentence, 1, keepdims=True)
        article = self.dense[f"{block}_article"](tf.concat([mean, states[:, :1]], axis=-1))
        hidden = tf.nn.relu(self.dense[f"{block}_neighbours"](_with_neighbours(states)) + article)
        return (states + self.dense[f"{block}_output"](self.dropout(hidden))) * is_sentence


class LinearSelector(keras.layers.Layer):
    """Scores sentences by their cue words, and words by the sentences that mention them.

    From a few thousand pairs it learns more than `Selector`, and the two together more than either.
    `training/linear_selector.py` solves for its weights before the first step, and no gradient moves them.
    """

    def __init__(self, vocab_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocab_size = vocab_size

    def build(self, input_shape: Any = None) -> None:
        fixed = partial(self.add_weight, initializer="zeros", trainable=False)
        self.cues = fixed((self.vocab_size, 2), name="cues")  # of any mention, and more for the first
        self.places = fixed((SENTENCE_FEATURES,), name="places")
        self.kernel = fixed((WORD_FEATURES + 3, 3), name="kernel")
        self.share = fixed((), name="share")  # that it has of each probability, beside `Selector`

    def call(self, source: tf.Tensor, mask: tf.Tensor, numbers: tf.Tensor, *, slots: Any) -> SelectorLogits:
        """Reads what `Selector.call` does."""
        sentences, ones = Groups(numbers, slots, mask), _real(mask)
        features, mentions = word_features(source, mask, numbers, sentences, self.vocab_size)
        known, places = tf.where(source < self.vocab_size, source, UNK), tf.cumsum(ones, axis=1)
        always, at_first = tf.unstack(tf.gather(self.cues.value, known), axis=-1)
        cues = always + at_first * _real(mentions.least(places) == places)  # [B, S]
        sizes = sentences.pool(ones[..., None])
        logits = sentences.pool(cues[..., None])[..., 0] + tf.linalg.matvec(
            _sentence_features(sizes), self.places.value
        )
        logits = tf.where(sizes[..., 0] > 0, logits, IMPOSSIBLE)
        salience = mentions.total(sentences.spread(tf.nn.softmax(logits)[..., None])[..., 0])  # [B, S]
        more = [salience, tf.math.log(salience + LEAST_SALIENCE), ones]
        inputs = tf.concat([features, tf.stack(more, axis=-1)], axis=-1)
        return SelectorLogits(logits, inputs @ self.kernel.value)


def word_features(
    source: tf.Tensor, mask: tf.Tensor, numbers: tf.Tensor, sentences: Groups, vocab_size: int
) -> tuple[tf.Tensor, Groups]:
    """Returns features [B, S, WORD_FEATURES] that no subject changes, and the groups of equal words."""
    width, ones = tf.shape(source)[1], tf.cast(mask, tf.float32)
    places = tf.zeros_like(source) + tf.range(width)
    first = Groups(source, vocab_size + width, mask).least(places)
    mentions = Groups(first, width, mask)
    multiplier, buckets = BIGRAM_HASH
    bigrams = Groups((_before(first) * multiplier + first) % buckets, buckets, mask)
    count, early = mentions.total(ones), _log(mentions.total(_real(numbers < 3)))
    # Ids run commonest first, so by Zipf's law this stands in for IDF.
    rarity = _log(tf.where(source < vocab_size, tf.minimum(source, RARE), RARE)) / 9
    is_first, first_sentence = _real(first == places), mentions.least(numbers)
    before = _real(places - sentences.least(places))  # words, in its sentence
    columns = [
        _log(count) - 1,
        (_log(count) - 0.7) * rarity * 2,
        _real(count == 1),
        rarity * 2 - 1,
        is_first,
        is_first * rarity,
        _real(first_sentence == numbers),
        _log(first_sentence) - 1,
        early,
        early * rarity,
        _log(bigrams.total(ones)) - 0.7,
        _real(bigrams.least(places) == places),
        _log(before) / 2 - 1,
        _log(tf.maximum(sentences.total(ones) - before - 1, 0)) / 2 - 1,
        _log(numbers) / 2 - 1,
        (_log(tf.reduce_sum(ones, axis=1, keepdims=True)) - 6) * ones,
    ]
    return tf.stack(columns, axis=-1), mentions


def _sentence_features(sizes: tf.Tensor) -> tf.Tensor:
    """Describes each sentence's length and place: sizes [B, M, 1] -> [B, M, SENTENCE_FEATURES]."""
    ones = tf.ones_like(sizes, tf.float32)
    number, count = tf.cumsum(ones, axis=1, exclusive=True), tf.reduce_sum(_real(sizes > 0), 1, keepdims=True)
    marked = [_real(number == place) for place in (0, 1, 2, count - 1)]
    columns = [_log(sizes) - 3, _log(number) - 2, number / count, *marked, (_log(count) - 3) * ones]
    return tf.cast(tf.concat(columns, axis=-1), sizes.dtype)


def _dense(name: str, inputs: int, outputs: int, gain: float) -> keras.layers.Dense:
    layer = keras.layers.Dense(
        outputs, kernel_initializer=keras.initializers.VarianceScaling(gain**2), name=name
    )
    layer.build((None, inputs))
    return layer


def _shrunk(sums: tf.Tensor, counts: tf.Tensor) -> tf.Tensor:
    """Returns something between a sum and a mean, so that a group's size still shows."""
    return sums / tf.maximum(counts, 1) ** 0.75


def _before(values: tf.Tensor) -> tf.Tensor:
    """Gives each place of [B, N, ...] the value before it, and the first one zeros."""
    return tf.concat([tf.zeros_like(values[:, :1]), values[:, :-1]], axis=1)


def _with_neighbours(values: tf.Tensor) -> tf.Tensor:
    """Lays out [B, N, D] as [B, N, 3D], so that a dense layer is a convolution of width 3."""
    padded = tf.pad(values, [[0, 0], [1, 1], [0, 0]])
    return tf.concat([padded[:, :-2], values, padded[:, 2:]], axis=-1)


def _real(values: tf.Tensor) -> tf.Tensor:
    return tf.cast(values, tf.float32)


def _log(counts: tf.Tensor) -> tf.Tensor:
    return tf.math.log1p(_real(counts))
