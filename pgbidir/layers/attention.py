"""Additive attention with coverage (See et al., Eq. 1-3 and 11), and its variants. None keeps any state."""

from typing import NamedTuple

import keras
import tensorflow as tf

from pgbidir.config import ModelConfig
from pgbidir.layers.encoder import EncoderOutputs
from pgbidir.layers.rows import for_each_row, places
from pgbidir.layers.scores import score_plain, score_tuned
from pgbidir.layers.sentences import POSITION_DIM, Sentences

# log 0, but finite: its exp is exactly 0, and no gradient meets inf - inf.
IMPOSSIBLE = -1e30

Attended = tuple[tf.Tensor, tf.Tensor]  # log attention [N, S], context [N, A]


class Memory(NamedTuple):
    """What a decoder reads. An article's hypotheses all share one copy."""

    values: tf.Tensor  # [B, S, A] m_i
    features: tf.Tensor  # [B, S, A] W_h m_i, the same at every step
    mask: tf.Tensor  # [B, S] true on words
    source: tf.Tensor  # [B, S] their ids, temporary ones included
    shortlist: tuple = ()  # in a search that has one: its ids [B, L], and the projection's rows for them
    sentences: tuple = ()  # for hierarchical attention: their features [B, M, A], and each word's [B, S]


class Attention(keras.layers.Layer):
    """Global attention: over every word."""

    def __init__(self, config: ModelConfig, width: int, tuned: bool) -> None:
        super().__init__(name="attention")
        self.config, self.width = config, width
        self.score = score_tuned if tuned else score_plain

    def build(self, state_shape: tuple) -> None:
        self.query = keras.layers.Dense(self.width, name="query")
        self.query.build(state_shape)
        self.w_h = self.add_weight((self.width, self.width), "zeros", name="w_h")
        self.v = self.add_weight((self.width,), "zeros", name="v")
        if self.config.coverage:
            self.w_c = self.add_weight((self.width,), "zeros", name="w_c")

    def build_memory(
        self, reading: EncoderOutputs, mask: tf.Tensor, source: tf.Tensor, sentences: Sentences | None
    ) -> Memory:
        return Memory(reading.outputs, tf.tensordot(reading.outputs, self.w_h, 1), mask, source)

    def call(self, state: tuple, coverage: tf.Tensor | None, memory: Memory) -> Attended:
        """The cell's state, and coverage [N, S] or None to ignore it."""
        scores = self.scores(tf.concat(list(state), axis=1), coverage, memory)
        log_attention = tf.nn.log_softmax(tf.where(memory.mask[:, None], scores, IMPOSSIBLE))
        context = tf.exp(log_attention) @ memory.values
        return tf.reshape(log_attention, [-1, tf.shape(scores)[2]]), tf.reshape(context, [-1, self.width])

    def scores(self, state: tf.Tensor, coverage: tf.Tensor | None, memory: Memory) -> tf.Tensor:
        """e [B, K, S]"""
        articles, positions = tf.unstack(tf.shape(memory.mask))
        query = tf.reshape(self.query(state), [articles, -1, self.width])
        covered = (
            () if coverage is None else (tf.reshape(coverage, [articles, -1, positions]), self.w_c.value)
        )
        return self.score(memory.features, query, self.v.value, *covered)

    def copyable(self, attention: tf.Tensor, source: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """attention [N, S] and source [B, S] -> both [N, W], on positions that hold all the attention."""
        return attention, for_each_row(source, attention)


class HierarchicalAttention(Attention):
    """a_j is proportional to P_word(j) P_sentence(sentence of j) (Nallapati et al.)."""

    def build(self, state_shape: tuple) -> None:
        super().build(state_shape)
        self.sentence_query = keras.layers.Dense(self.width, name="sentence_query")
        self.sentence_query.build(state_shape)
        self.w_s = self.add_weight((self.width + POSITION_DIM, self.width), "zeros", name="w_s")
        self.v_s = self.add_weight((self.width,), "zeros", name="v_s")

    def build_memory(
        self, reading: EncoderOutputs, mask: tf.Tensor, source: tf.Tensor, sentences: Sentences | None
    ) -> Memory:
        assert sentences
        memory = super().build_memory(reading, mask, source, None)
        return memory._replace(sentences=(tf.tensordot(sentences.outputs, self.w_s, 1), sentences.of_words))

    def scores(self, state: tf.Tensor, coverage: tf.Tensor | None, memory: Memory) -> tf.Tensor:
        """Both softmaxes' divisors cancel in the last one, so it is enough to add the scores."""
        features, of_words = memory.sentences
        query = tf.reshape(self.sentence_query(state), [tf.shape(features)[0], -1, self.width])
        by_sentence = self.score(features, query, self.v_s.value)  # [B, K, M]
        # A client of an export may send any number.
        of_words = tf.clip_by_value(of_words, 0, tf.shape(features)[1] - 1)
        return super().scores(state, coverage, memory) + tf.gather(
            by_sentence, of_words, axis=2, batch_dims=1
        )


class LocalAttention(Attention):
    """Within D words of a centre p that the decoder predicts, times a Gaussian of sigma D / 2 (Luong et al.).

    Unlike theirs it is normalized again, because copying needs a distribution.
    """

    def build(self, state_shape: tuple) -> None:
        super().build(state_shape)
        self.w_p = self.add_weight((self.config.hidden_dim, self.config.hidden_dim), "zeros", name="w_p")
        self.v_p = self.add_weight((self.config.hidden_dim,), "zeros", name="v_p")

    def call(self, state: tuple, coverage: tf.Tensor | None, memory: Memory) -> Attended:
        radius, h, positions = self.config.local_radius, state[-1], tf.shape(memory.mask)[1]
        lengths = for_each_row(tf.reduce_sum(tf.cast(memory.mask, tf.int32), axis=1, keepdims=True), h)
        centre = tf.cast(lengths, tf.float32) * tf.sigmoid(tf.tanh(h @ self.w_p) @ self.v_p[:, None])
        window = self._window(tf.cast(centre, tf.int32) - radius, positions)  # [N, W]
        distance = tf.cast(window, tf.float32) - centre

        covered = () if coverage is None else (tf.gather(coverage, window, batch_dims=1)[:, None], self.w_c)
        query = self.query(tf.concat(list(state), axis=1))[:, None]
        scores = score_plain(_at(memory.features, window), query, self.v, *covered)[:, 0]
        scores -= distance**2 / (2 * (radius / 2) ** 2)
        inside = (tf.abs(distance) <= radius) & (window < lengths)
        log_weights = tf.nn.log_softmax(tf.where(inside, scores, IMPOSSIBLE))

        context = (tf.exp(log_weights)[:, None] @ _at(memory.values, window))[:, 0]
        nowhere = tf.fill([tf.shape(h)[0], positions], IMPOSSIBLE)
        return tf.tensor_scatter_nd_update(nowhere, places(window), log_weights), context

    def copyable(self, attention: tf.Tensor, source: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        positions = tf.shape(source)[1]
        first = tf.reduce_min(tf.where(attention > 0, tf.range(positions), positions), axis=1, keepdims=True)
        window = self._window(first, positions)
        return tf.gather(attention, window, batch_dims=1), _at(source, window)

    def _window(self, first: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
        """The W positions from `first` [N, 1] on, moved if need be to lie within the S that there are."""
        width = tf.minimum(2 * self.config.local_radius + 1, positions)
        return tf.clip_by_value(first, 0, positions - width) + tf.range(width)


class NoAttention(Attention):
    """The plain encoder-decoder: every step's context is the encoder's final output."""

    def build(self, state_shape: tuple) -> None:
        """It has no weights."""

    def build_memory(
        self, reading: EncoderOutputs, mask: tf.Tensor, source: tf.Tensor, sentences: Sentences | None
    ) -> Memory:
        return Memory(reading.final.h[:, None], (), mask, source)

    def call(self, state: tuple, coverage: tf.Tensor | None, memory: Memory) -> Attended:
        nowhere = tf.fill([tf.shape(state[0])[0], tf.shape(memory.mask)[1]], IMPOSSIBLE)
        return nowhere, for_each_row(memory.values[:, 0], nowhere)


ATTENTIONS: dict[str, type[Attention]] = {
    "global": Attention,
    "local": LocalAttention,
    "hierarchical": HierarchicalAttention,
    "none": NoAttention,
}


def _at(by_article: tf.Tensor, window: tf.Tensor) -> tf.Tensor:
    """[B, S, ...] at each row's window [N, W] -> [N, W, ...]"""
    articles = for_each_row(tf.range(tf.shape(by_article)[0])[:, None], window)
    return tf.gather_nd(by_article, tf.stack([tf.broadcast_to(articles, tf.shape(window)), window], axis=-1))
