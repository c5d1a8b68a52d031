"""ABS and ABS+ (Rush, Chopra and Weston 2015): a feed-forward language model, and an attentive bag of words.

With y_c the last C words, and x_i the article's:

    h    = tanh(U [E y_c])
    p    = softmax_i(F x_i . P [G y_c])
    enc  = sum_i p_i mean(F x_{i-2..i+2})
    P(w) = softmax(V h + W enc)
"""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.examples import Batch
from pgbidir.layers.attention import Attended, Attention, Memory
from pgbidir.layers.decoder import BaseDecoder, DecoderOutputs, DecoderState, Readout, Starts
from pgbidir.layers.encoder import small_normal
from pgbidir.layers.kernels import Kernels
from pgbidir.layers.projection import Projection
from pgbidir.layers.rows import Dropout, after_start, for_each_row, masked_log_softmax, places
from pgbidir.models.base import Figures, Model
from pgbidir.models.likelihood import likelihood
from pgbidir.special import SPECIAL_WORDS, START, UNK

SMOOTHING_RADIUS = 2  # the paper's Q


class Window(NamedTuple):
    words: tf.Tensor  # [N, C] the last ids, oldest first


class BagAttention(Attention):
    """Scores each word by its own embedding, and averages the smoothed ones."""

    def build(self, window_shape: tuple) -> None:
        self.query = keras.layers.Dense(self.width, use_bias=False, name="query")
        self.query.build(window_shape)

    def all_steps(self, windows: tf.Tensor, memory: Memory) -> Attended:
        """Returns log attention [B, K, S] and the context [B, K, H] for embedded windows [B, K, C * E]."""
        scores = tf.matmul(self.query(windows), memory.features, transpose_b=True)
        log_attention = masked_log_softmax(scores, memory.mask[:, None])
        return log_attention, self._weights(log_attention) @ memory.values


class WindowDecoder(BaseDecoder):
    """Predicts a word from the `context_words` before it. It is fed ids, and embeds them itself."""

    def __init__(
        self, config: Config, projection: Projection, tables: list, kernels: Kernels, name: str
    ) -> None:
        """`tables` are the embeddings E and G."""
        super().__init__(config, projection, name=name)
        self.tables, self.output_dim = tables, 2 * config.hidden_dim
        self.hidden = keras.layers.Dense(config.hidden_dim, "tanh", name="hidden")
        self.attention = BagAttention(config, config.hidden_dim, kernels)
        self.pointer = self.new_pointer(kernels)
        self.dropout = Dropout(config.dropout)

    def build(self, input_shape: None = None) -> None:
        for layer in (self.hidden, self.attention):
            layer.build((None, self.config.context_words * self.config.emb_dim))
        for layer in (self.pointer, self.projection):
            if layer and not layer.built:
                layer.build((None, self.output_dim))

    def first_state(self, memory: Memory) -> DecoderState:
        words = tf.fill([tf.shape(memory.mask)[0], self.config.context_words], START)
        return DecoderState(Window(words), tf.zeros_like(memory.values[:, 0]), {})

    def teacher_force(
        self, ids: tf.Tensor, steps: tf.Tensor, state: DecoderState, memory: Memory, coverage: bool
    ) -> DecoderOutputs:
        """No step depends on another, so all T are computed at once."""
        words = tf.concat([state.cell.words[:, 1:], ids], axis=1)
        windows = tf.stack([words[:, i : i + ids.shape[1]] for i in range(self.config.context_words)], axis=2)
        log_attention, output = self._read(windows, memory)
        return DecoderOutputs(log_attention, tf.cast(output, tf.float32), self.switch(output))

    def step(
        self, ids: tf.Tensor, state: DecoderState, memory: Memory
    ) -> tuple[tf.Tensor, DecoderState, Readout]:
        words = tf.concat([state.cell.words[:, 1:], ids[:, None]], axis=1)
        articles, positions = tf.unstack(tf.shape(memory.mask))
        log_attention, output = self._read(tf.reshape(words, [articles, -1, words.shape[1]]), memory)
        attention = tf.exp(tf.reshape(log_attention, [-1, positions]))
        output = tf.reshape(output, [-1, self.output_dim])
        readout = Readout(tf.cast(output, tf.float32), self.switch(output), attention)
        after = DecoderState(Window(words), output[:, self.config.hidden_dim :], {})
        return self.distribution(readout, memory), after, readout

    def _read(self, windows: tf.Tensor, memory: Memory) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns log attention [B, K, S] and [h, enc] [B, K, 2H] for windows of ids [B, K, C]."""
        e, g = (
            self.dropout(tf.concat(tf.unstack(_look_up(table, windows), axis=2), axis=-1))
            for table in self.tables
        )
        log_attention, context = self.attention.all_steps(g, memory)
        return log_attention, self.dropout(tf.concat([self.hidden(e), context], axis=-1))


class OverlapDecoder(WindowDecoder):
    """Adds ABS+'s four weighted features to each log P of a search. Training does not see them."""

    def build(self, input_shape: None = None) -> None:
        super().build()
        self.overlap = self.add_weight((4,), "zeros", trainable=False, autocast=False, name="overlap")

    def step(
        self, ids: tf.Tensor, state: DecoderState, memory: Memory
    ) -> tuple[tf.Tensor, DecoderState, Readout]:
        log_probs, after, readout = super().step(ids, state, memory)
        source, backward = for_each_row(memory.source, ids), self.name == "backward"
        features = overlap_features(
            source[:, ::-1] if backward else source, state.cell.words[:, -1], ids, tf.shape(log_probs)[1]
        )
        # Less the most that a word can gain, every score stays a log of at most 1.
        gains = tf.tensordot(features, self.overlap.value, 1) - tf.reduce_sum(tf.nn.relu(self.overlap.value))
        return log_probs + gains, after, readout


def overlap_features(source: tf.Tensor, before: tf.Tensor, last: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
    """Returns [N, width, 4] for each word that might follow the ids `before` and `last` [N].

    A feature is 1 if source [N, S] has that word; has it after `last`; after both; or anywhere before `last`.
    """
    is_word = (source >= len(SPECIAL_WORDS)) & (source < width)
    at_before, at_last = (is_word & (source == ids[:, None]) for ids in (before, last))

    def shifted(flags: tf.Tensor) -> tf.Tensor:
        return tf.pad(flags, [[0, 0], [1, 0]])[:, :-1]

    precedes = tf.cumsum(tf.cast(at_last, tf.int32), axis=1, exclusive=True, reverse=True) > 0
    flags = tf.stack([is_word, shifted(at_last), shifted(shifted(at_before) & at_last), precedes], axis=-1)
    by_place = tf.cast(flags & is_word[..., None], tf.float32)
    by_word = tf.scatter_nd(places(tf.where(is_word, source, UNK)), by_place, [tf.shape(source)[0], width, 4])
    return tf.minimum(by_word, 1.0)


@keras.saving.register_keras_serializable("pgbidir")
class ABS(Model):
    """Three embeddings, and one `WindowDecoder` or two. It has no recurrence, and so no encoder."""

    decoder_class = WindowDecoder

    def build(self, input_shape: None) -> None:
        config, kernels = self.config, self.kernels
        widths = {"embedding": config.emb_dim, "query_words": config.emb_dim, "source": config.hidden_dim}
        self.embedding, self.query_words, self.source_words = tables = [
            keras.layers.Embedding(config.vocab_size, width, small_normal(config), name=name)
            for name, width in widths.items()
        ]
        shared = Projection(config, kernels=kernels) if config.share_projection else None
        self.decoders = [
            self.decoder_class(config, shared or Projection(config, None, kernels), tables[:2], kernels, name)
            for name in (("forward", "backward") if config.bidirectional else ("forward",))
        ]
        for table in tables:
            table.build((None, None))
        for decoder in self.decoders:
            decoder.build(None)

    def outputs_for(self, batch: Batch, coverage: bool) -> dict[str, Any]:
        memory, inputs = self.encode(batch.source, batch.source_lengths), after_start(batch.targets)
        return {
            f"{decoder.name}_decoder": decoder.teacher_force(
                inputs[:, i], inputs.shape[-1], decoder.first_state(memory), memory, coverage
            )
            for i, decoder in enumerate(self.decoders)
        }

    def losses_for(self, batch: Batch, outputs: dict[str, Any], training: bool, coverage: bool) -> Figures:
        return likelihood(self, batch, outputs, training, coverage)

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        """Returns the ids as they are, for a decoder to keep in its window."""
        return ids

    def encode(self, source: tf.Tensor, lengths: tf.Tensor) -> Memory:
        """Returns the embedded words [B, S, H] as `features`, and their moving average as `values`."""
        mask, radius = tf.sequence_mask(lengths, tf.shape(source)[1]), SMOOTHING_RADIUS
        embedded = _look_up(self.source_words, source) * tf.cast(mask, self.compute_dtype)[..., None]
        padded = tf.pad(embedded, [[0, 0], [radius, radius], [0, 0]])
        shifts = [padded[:, i : i - 2 * radius or None] for i in range(2 * radius + 1)]
        return Memory(tf.add_n(shifts) / len(shifts), embedded, mask, source)

    def encode_for_search(self, source: tf.Tensor, lengths: tf.Tensor, source_features: Any = None) -> Starts:
        """Returns the state and the memory from which each decoder's `step` begins."""
        memory = self.encode(source, lengths)
        return [(decoder.first_state(memory), decoder.with_shortlist(memory)) for decoder in self.decoders]


@keras.saving.register_keras_serializable("pgbidir")
class ABSPlus(ABS):
    """ABS, whose search also weighs each word's overlap with the article."""

    decoder_class = OverlapDecoder

    def search_weights(self) -> list[keras.Variable]:
        return [decoder.overlap for decoder in self.decoders]


def _look_up(table: keras.layers.Embedding, ids: tf.Tensor) -> tf.Tensor:
    embedded = tf.gather(table.embeddings.value, tf.where(ids < table.input_dim, ids, UNK))
    return tf.cast(embedded, table.compute_dtype)
