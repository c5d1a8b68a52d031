"""Paulus et al.'s model, which attends to the article less where it has looked, and to its own steps too.

Its cell reads only the last word, so in training both attentions are products over the whole summary.
"""

from typing import Any

import keras
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.layers.attention import AttentionState, BilinearAttention, Memory
from pgbidir.layers.cells import CellState
from pgbidir.layers.decoder import BaseDecoder, DecoderOutputs, DecoderState, Readout
from pgbidir.layers.encoder import EncoderOutputs, Sentences, new_cell, small_normal
from pgbidir.layers.kernels import PLAIN, Kernels
from pgbidir.layers.projection import Projection
from pgbidir.layers.rows import IMPOSSIBLE, Dropout, for_each_row, is_possible, masked_log_softmax
from pgbidir.models.pointer_generator import PointerGenerator


class IntraTemporalAttention(BilinearAttention):
    """Divides each word's exp(score) by its sum over the earlier steps. The sum is kept as a logarithm."""

    def __init__(self, config: Config, width: int, kernels: Kernels = PLAIN) -> None:
        super().__init__(config, width, kernels)
        self.autocast = False  # the sum stays in float32 under mixed precision

    def initial_state(self, memory: Memory) -> AttentionState:
        return {"log_sum": tf.fill(tf.shape(memory.mask), IMPOSSIBLE)}

    def call(
        self, cell: CellState, state: AttentionState, memory: Memory, coverage: bool
    ) -> tuple[tf.Tensor, tf.Tensor, AttentionState]:
        scores = self._to_sum(self.scores(cell, {}, memory), for_each_row(memory.mask, cell.h))
        log_attention, context = self.weigh(_discounted(scores, state["log_sum"]), memory)
        return log_attention, context, state | {"log_sum": self._after(state["log_sum"], scores)}

    def all_steps(self, h: tf.Tensor, memory: Memory) -> tuple[tf.Tensor, tf.Tensor]:
        """Gives what a `call` on each of h [B, T, A] would: log attention [B, T, S] and context [B, T, A]."""
        scores = self._to_sum(tf.matmul(self.query(h), memory.values, transpose_b=True), memory.mask[:, None])
        by_step, first = tf.transpose(scores, [1, 0, 2]), self.initial_state(memory)["log_sum"]
        log_sums = tf.concat([first[None], tf.scan(self._after, by_step, first)[:-1]], axis=0)
        discounted = _discounted(scores, tf.transpose(log_sums, [1, 0, 2]))
        log_attention = masked_log_softmax(discounted, memory.mask[:, None])
        return log_attention, self._weights(log_attention) @ memory.values

    def _to_sum(self, scores: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        """Returns scores [..., S] in float32, as they enter the sum.

        With the paper's raw scores a model learns to make the first step's huge, which drowns all the others.
        """
        if self.config.normalize_scores:
            return masked_log_softmax(scores, mask)
        return tf.cast(scores, tf.float32)

    def _after(self, log_sum: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
        """Returns the log of the sum [N, S] after a step that had these scores [N, S]."""
        return _log_add(log_sum, scores)


class PeakDiscountedAttention(IntraTemporalAttention):
    """Lets only the peaks of the attention raise a word's sum.

    In the paper each step multiplies the sum by 1 + a, for the word's attention before it is normalized. The
    unused words' small shares then add up, and narrow the gap to the used ones. Here the sum starts at 1,
    and the factor is 1 + `peak_discount` a^2, for the attention itself.
    """

    def initial_state(self, memory: Memory) -> AttentionState:
        return {"log_sum": tf.zeros_like(memory.mask, tf.float32)}

    def _to_sum(self, scores: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
        return tf.where(mask, tf.cast(scores, tf.float32), IMPOSSIBLE)

    def _after(self, log_sum: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
        return log_sum + tf.math.log1p(self.config.peak_discount * tf.square(tf.nn.softmax(scores - log_sum)))


def _discounted(scores: tf.Tensor, log_sum: tf.Tensor) -> tf.Tensor:
    """Subtracts the log of each word's earlier exp-scores. The first step has none, and keeps its own."""
    return scores - tf.where(is_possible(log_sum), log_sum, 0.0)


def _log_add(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    larger = tf.stop_gradient(tf.maximum(a, b))
    return larger + tf.math.log(tf.exp(a - larger) + tf.exp(b - larger))


class SharedProjection(Projection):
    """Its matrix is tanh(W_emb W_proj), for the first `output_vocab_size` words of the embedding."""

    def __init__(self, config: Config, embedding: keras.layers.Embedding, kernels: Kernels = PLAIN) -> None:
        super().__init__(config, embedding, kernels)
        self.vocab_size = min(config.output_vocab_size or config.vocab_size, config.vocab_size)

    def build(self, output_shape: tuple) -> None:
        self.w_proj = self.add_weight((self.config.emb_dim, output_shape[-1]), name="w_proj")
        self.bias = self.add_weight((self.vocab_size,), small_normal(self.config), name="bias")

    def precomputed(self) -> tuple:
        return () if self.config.uses_shortlist else self.words()

    def rows(self, ids: tf.Tensor | None) -> tf.Tensor:
        embedded = super().rows(ids)
        embedded = embedded[: self.vocab_size] if ids is None else embedded
        return tf.tanh(tf.tensordot(embedded, tf.convert_to_tensor(self.w_proj), 1))


class IntraDecoder(BaseDecoder):
    """A cell as wide as the memory, which starts from the encoder's last state.

    Beside the attention's sum, a search's state holds the last `max_dec_steps` outputs of the cell, oldest
    first, as `history` [N, T, A], and `written` [N, T], which is 1 where a step has filled it.
    """

    def __init__(
        self, config: Config, projection: Projection, kernels: Kernels = PLAIN, **kwargs: Any
    ) -> None:
        super().__init__(config, projection, **kwargs)
        self.output_dim = 3 * self.memory_dim
        self.cell = new_cell(config.replace(hidden_dim=self.memory_dim), "cell")
        attention = PeakDiscountedAttention if config.peak_discount else IntraTemporalAttention
        self.attention = attention(config, self.memory_dim, kernels)
        self.intra_query = keras.layers.Dense(self.memory_dim, use_bias=False, name="intra_query")
        self.pointer = self.new_pointer(kernels)
        self.dropout = Dropout(config.dropout)

    def build(self, input_shape: None = None) -> None:
        self.cell.build((None, self.config.emb_dim))
        self.attention.build((None, self.memory_dim * len(self.cell.State._fields)))
        self.intra_query.build((None, self.memory_dim))
        for layer in (self.pointer, self.projection):
            if layer and not layer.built:
                layer.build((None, self.output_dim))

    def start(
        self, encoded: EncoderOutputs, mask: tf.Tensor, source: tf.Tensor, sentences: Sentences | None
    ) -> tuple[DecoderState, Memory]:
        memory, zeros = (
            self.attention.build_memory(encoded, mask, source, None),
            tf.zeros_like(encoded.final.h),
        )
        history = tf.tile(zeros[:, None], [1, self.config.max_dec_steps, 1])
        carried = self.attention.initial_state(memory) | {"history": history, "written": history[..., 0]}
        return DecoderState(encoded.final, zeros, carried), memory

    def teacher_force(
        self, embedded: tf.Tensor, steps: tf.Tensor, state: DecoderState, memory: Memory, coverage: bool
    ) -> DecoderOutputs:
        with self.weights_read_once():
            cells = tf.scan(lambda cell, x: self.cell(x, cell), tf.transpose(embedded, [1, 0, 2]), state.cell)
        h, t = tf.transpose(cells.h, [1, 0, 2]), tf.range(embedded.shape[1])
        log_attention, context = self.attention.all_steps(h, memory)
        own_context = self._look_back(h, h, t[None, :] < t[:, None])
        return DecoderOutputs(log_attention, *self._read_out(h, context, own_context))

    def step(
        self, embedded: tf.Tensor, state: DecoderState, memory: Memory
    ) -> tuple[tf.Tensor, DecoderState, Readout]:
        cell = self.cell(embedded, state.cell)
        log_attention, context, carried = self.attention(cell, state.attention, memory, coverage=False)
        history, written, h = carried["history"], carried["written"], cell.h[:, None]
        own_context = self._look_back(h, history, written[:, None] > 0)[:, 0]
        carried = carried | {
            "history": tf.concat([history[:, 1:], h], axis=1),
            "written": tf.concat([written[:, 1:], tf.ones_like(written[:, :1])], axis=1),
        }
        readout = Readout(*self._read_out(cell.h, context, own_context), tf.exp(log_attention))
        return self.distribution(readout, memory), DecoderState(cell, context, carried), readout

    def _look_back(self, h: tf.Tensor, history: tf.Tensor, earlier: tf.Tensor) -> tf.Tensor:
        """Attends from h [N, Q, A] to the decoder's history [N, T, A], where `earlier` [..., Q, T] is true.

        With nothing earlier, the context [N, Q, A] is zeros.
        """
        scores = tf.matmul(self.intra_query(h), history, transpose_b=True)
        weights = tf.where(earlier, tf.exp(masked_log_softmax(scores, earlier)), 0.0)
        return tf.cast(weights, history.dtype) @ history

    def _read_out(self, *parts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Joins h and the two contexts into the projection's input [..., 3A], and gives logit(p_gen)."""
        output = self.dropout(tf.concat(parts, axis=-1))
        return tf.cast(output, tf.float32), self.switch(output)


@keras.saving.register_keras_serializable("pgbidir")
class IntraAttention(PointerGenerator):
    """The pointer-generator's embedding and encoder, under one `IntraDecoder` or two."""

    decoder_class = IntraDecoder

    def new_projection(self) -> Projection:
        return SharedProjection(self.config, self.embedding, self.kernels)
