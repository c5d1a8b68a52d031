"""Additive attention with coverage (See et al., Eq. 1-3 and 11), and the others."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.layers.cells import CellState
from pgbidir.layers.encoder import POSITION_DIM, EncoderOutputs, Sentences
from pgbidir.layers.kernels import PLAIN, Kernels, score_plain
from pgbidir.layers.rows import IMPOSSIBLE, for_each_row, masked_log_softmax, places
from pgbidir.registry import CELLS

AttentionState = dict[str, tf.Tensor]  # each [N, ...]
Attended = tuple[tf.Tensor, tf.Tensor]  # log attention [N, S], context [N, A]


class Memory(NamedTuple):
    """What a decoder attends to. An article's hypotheses all share one copy."""

    values: tf.Tensor  # [B, S, A] the encoder's outputs m_i
    features: tf.Tensor  # [B, S, A] W_h m_i, the same at every step
    mask: tf.Tensor  # [B, S] true on words
    source: tf.Tensor  # [B, S] their ids, temporary ones included
    shortlist: tuple = ()  # in a search that has one: its ids [B, L], and the projection's rows for them
    sentences: tuple = ()  # for hierarchical attention: their features [B, M, A], and each word's [B, S]
    copy_mask: Any = ()  # for bottom-up attention: [B, S] factors on the attention that copying uses
    words: tuple = ()  # the projection's rows for all words, if a loop has made them once; not by article

    def without_states(self) -> "Memory":
        """Leaves out the large parts, which turning a readout into a distribution does not need."""
        return self._replace(values=(), features=(), sentences=())


class Attention(keras.layers.Layer):
    """Attention over every word of the article, and the base class of all attentions.

    A new one usually overrides `build` and `scores`. If it carries something from step to step, it also
    extends `initial_state` and `next_state`; the decoder, the searches and the export pass that on unseen.
    examples/own_attention.py does all four.

    Args:
        config: the model's settings.
        width: A, the width of the encoder's outputs.
    """

    def __init__(self, config: Config, width: int, kernels: Kernels = PLAIN) -> None:
        super().__init__(name="attention")
        self.config, self.width, self.kernels = config, width, kernels
        self.w_c: Any = None

    def build(self, state_shape: tuple) -> None:
        """`state_shape` is that of the cell's state, with its parts side by side."""
        self.query = keras.layers.Dense(self.width, name="query")
        self.query.build(state_shape)
        self.w_h = self.add_weight((self.width, self.width), name="w_h")
        self.v = self.add_weight((self.width,), name="v")
        if self.config.coverage:
            # With w_c at zero, a model computes the same until coverage is trained.
            self.w_c = self.add_weight((self.width,), "zeros", name="w_c")

    def build_memory(
        self, encoded: EncoderOutputs, mask: tf.Tensor, source: tf.Tensor, sentences: Sentences | None
    ) -> Memory:
        """Computes, once for each article, all that is the same at every step."""
        features = tf.tensordot(encoded.outputs, tf.cast(self.w_h, self.compute_dtype), 1)
        return Memory(encoded.outputs, features, mask, source)

    def initial_state(self, memory: Memory) -> AttentionState:
        """Returns the tensors [B, ...] that the first step starts from. Their shapes never change."""
        return {"coverage": tf.zeros_like(memory.mask, self.compute_dtype)}

    def next_state(self, state: AttentionState, attention: tf.Tensor) -> AttentionState:
        """Returns the state after a step that had this `attention` [N, S]."""
        return state | {"coverage": state["coverage"] + attention}

    def call(
        self, cell: CellState, state: AttentionState, memory: Memory, coverage: bool
    ) -> tuple[tf.Tensor, tf.Tensor, AttentionState]:
        """Returns log attention [N, S], context [N, A] and the next state. `coverage` lets scores see it."""
        visible = {name: tensor for name, tensor in state.items() if coverage or name != "coverage"}
        log_attention, context = self.attend(cell, visible, memory)
        return log_attention, context, self.next_state(state, self._weights(log_attention))

    def attend(self, cell: CellState, state: AttentionState, memory: Memory) -> Attended:
        """Returns log attention [N, S] and context [N, A]."""
        return self.weigh(self.scores(cell, state, memory), memory)

    def weigh(self, scores: tf.Tensor, memory: Memory) -> Attended:
        """Normalizes the scores [N, S], and averages the memory by them."""
        articles, positions = tf.unstack(tf.shape(memory.mask))
        scores = tf.reshape(scores, [articles, -1, positions])
        log_attention = masked_log_softmax(scores, memory.mask[:, None])
        context = self._weights(log_attention) @ memory.values
        return tf.reshape(log_attention, [-1, positions]), tf.reshape(context, [-1, self.width])

    def scores(self, cell: CellState, state: AttentionState, memory: Memory) -> tf.Tensor:
        """Returns each word's score e [N, S], before the softmax."""
        articles, positions = tf.unstack(tf.shape(memory.mask))
        query = tf.reshape(self.query(tf.concat(list(cell), axis=1)), [articles, -1, self.width])
        covered: tuple = ()
        if "coverage" in state:
            covered = tf.reshape(state["coverage"], [articles, -1, positions]), tf.convert_to_tensor(self.w_c)
        return tf.reshape(self.kernels.score(memory.features, query, self.v.value, *covered), [-1, positions])

    def copyable(self, attention: tf.Tensor, source: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Narrows attention [N, S] and source [B, S] to [N, W], on positions that hold all the attention."""
        return attention, for_each_row(source, attention)

    def _weights(self, log_attention: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.exp(log_attention), self.compute_dtype)


class BilinearAttention(Attention):
    """Scores by one product, e_i = h' W (m_i + w_c coverage_i): Luong et al.'s "general" attention."""

    def build(self, state_shape: tuple) -> None:
        self.query = keras.layers.Dense(self.width, use_bias=False, name="query")
        self.query.build((None, state_shape[-1] // len(CELLS.load(self.config.cell).State._fields)))
        if self.config.coverage:
            self.w_c = self.add_weight((self.width,), "zeros", name="w_c")

    def build_memory(
        self, encoded: EncoderOutputs, mask: tf.Tensor, source: tf.Tensor, sentences: Sentences | None
    ) -> Memory:
        return Memory(encoded.outputs, (), mask, source)

    def scores(self, cell: CellState, state: AttentionState, memory: Memory) -> tf.Tensor:
        query, (articles, positions) = self.query(cell.h), tf.unstack(tf.shape(memory.mask))
        scores = tf.matmul(tf.reshape(query, [articles, -1, self.width]), memory.values, transpose_b=True)
        scores = tf.reshape(scores, [-1, positions])
        return scores + state["coverage"] * (query @ self.w_c[:, None]) if "coverage" in state else scores


class HierarchicalAttention(Attention):
    """Weighs each word by the attention on its sentence too (Nallapati et al.)."""

    def build(self, state_shape: tuple) -> None:
        super().build(state_shape)
        self.sentence_query = keras.layers.Dense(self.width, name="sentence_query")
        self.sentence_query.build(state_shape)
        self.w_s = self.add_weight((self.width + POSITION_DIM, self.width), name="w_s")
        self.v_s = self.add_weight((self.width,), name="v_s")

    def build_memory(
        self, encoded: EncoderOutputs, mask: tf.Tensor, source: tf.Tensor, sentences: Sentences | None
    ) -> Memory:
        assert sentences
        features = tf.tensordot(sentences.outputs, tf.cast(self.w_s, self.compute_dtype), 1)
        memory = super().build_memory(encoded, mask, source, None)
        return memory._replace(sentences=(features, sentences.of_words))

    def scores(self, cell: CellState, state: AttentionState, memory: Memory) -> tf.Tensor:
        # Both softmaxes' divisors cancel in the last one, so it is enough to add the scores.
        features, of_words = memory.sentences
        query = self.sentence_query(tf.concat(list(cell), axis=1))
        query = tf.reshape(query, [tf.shape(features)[0], -1, self.width])
        by_sentence = self.kernels.score(features, query, self.v_s.value)  # [B, K, M]
        of_words = tf.clip_by_value(of_words, 0, tf.shape(features)[1] - 1)  # an export's client may send any
        scores = super().scores(cell, state, memory)
        return scores + tf.reshape(tf.gather(by_sentence, of_words, axis=2, batch_dims=1), tf.shape(scores))


class LocalAttention(Attention):
    """Attends within D words of a predicted centre, times a Gaussian of sigma D / 2 (Luong et al.).

    Unlike theirs it is normalized again, because copying needs a distribution.
    """

    def build(self, state_shape: tuple) -> None:
        super().build(state_shape)
        self.w_p = self.add_weight((self.config.hidden_dim, self.config.hidden_dim), name="w_p")
        self.v_p = self.add_weight((self.config.hidden_dim,), name="v_p")

    def attend(self, cell: CellState, state: AttentionState, memory: Memory) -> Attended:
        radius, h, positions = self.config.local_radius, cell.h, tf.shape(memory.mask)[1]
        lengths = for_each_row(tf.reduce_sum(tf.cast(memory.mask, tf.int32), axis=1, keepdims=True), h)
        share = tf.sigmoid(tf.cast(tf.tanh(h @ self.w_p) @ self.v_p[:, None], tf.float32))
        centre = tf.cast(lengths, tf.float32) * share
        window = self._window(tf.cast(centre, tf.int32) - radius, positions)  # [N, W]
        distance = tf.cast(window, tf.float32) - centre

        covered: tuple = ()
        if "coverage" in state:
            covered = tf.gather(state["coverage"], window, batch_dims=1)[:, None], self.w_c
        query = self.query(tf.concat(list(cell), axis=1))[:, None]
        scores = tf.cast(score_plain(_at(memory.features, window), query, self.v, *covered)[:, 0], tf.float32)
        scores -= distance**2 / (2 * (radius / 2) ** 2)
        log_weights = masked_log_softmax(scores, (tf.abs(distance) <= radius) & (window < lengths))

        context = (self._weights(log_weights)[:, None] @ _at(memory.values, window))[:, 0]
        nowhere = tf.fill([tf.shape(h)[0], positions], IMPOSSIBLE)
        return tf.tensor_scatter_nd_update(nowhere, places(window), log_weights), context

    def copyable(self, attention: tf.Tensor, source: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        positions = tf.shape(source)[1]
        first = tf.reduce_min(tf.where(attention > 0, tf.range(positions), positions), axis=1, keepdims=True)
        window = self._window(first, positions)
        return tf.gather(attention, window, batch_dims=1), _at(source, window)

    def _window(self, first: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
        """Returns the W positions from `first` [N, 1] on, moved if need be to lie within the article's S."""
        width = tf.minimum(2 * self.config.local_radius + 1, positions)
        return tf.clip_by_value(first, 0, positions - width) + tf.range(width)


class NoAttention(Attention):
    """Makes the plain encoder-decoder: every step's context is the encoder's final output."""

    def build(self, state_shape: tuple) -> None:
        """It has no weights."""

    def build_memory(
        self, encoded: EncoderOutputs, mask: tf.Tensor, source: tf.Tensor, sentences: Sentences | None
    ) -> Memory:
        return Memory(encoded.final.h[:, None], (), mask, source)

    def attend(self, cell: CellState, state: AttentionState, memory: Memory) -> Attended:
        nowhere = tf.fill([tf.shape(cell.h)[0], tf.shape(memory.mask)[1]], IMPOSSIBLE)
        return nowhere, for_each_row(memory.values[:, 0], nowhere)


def _at(by_article: tf.Tensor, window: tf.Tensor) -> tf.Tensor:
    """Gathers [B, S, ...] at each row's window [N, W] -> [N, W, ...]."""
    articles = for_each_row(tf.range(tf.shape(by_article)[0])[:, None], window)
    return tf.gather_nd(by_article, tf.stack([tf.broadcast_to(articles, tf.shape(window)), window], axis=-1))
