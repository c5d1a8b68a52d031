"""The attentional decoder. The backward decoder is this same layer, trained on reversed summaries."""

from typing import NamedTuple

import keras
import tensorflow as tf

from pgbidir.config import ModelConfig
from pgbidir.model.attention import IMPOSSIBLE, Attention, Memory
from pgbidir.model.encoder import Reading
from pgbidir.model.lstm import LSTM
from pgbidir.model.pointer import Pointer, final_distribution
from pgbidir.model.projection import Projection
from pgbidir.model.shortlist import spread


class DecoderState(NamedTuple):
    c: tf.Tensor  # [N, H]
    h: tf.Tensor  # [N, H]
    context: tf.Tensor  # [N, A]
    coverage: tf.Tensor  # [N, S] the sum of all attention so far


class Readout(NamedTuple):
    """All that a step's distribution follows from, in a few hundred numbers."""

    output: tf.Tensor  # [N, H] what the projection reads
    switch: tf.Tensor  # [N] the logit of p_gen
    attention: tf.Tensor  # [N, S]


class Taught(NamedTuple):
    """A decoder's steps when it is fed the reference."""

    output: tf.Tensor  # [B, T, H] what the projection reads
    switch: tf.Tensor  # [B, T] the logit of p_gen
    log_attention: tf.Tensor  # [B, T, S]


class Decoder(keras.layers.Layer):
    def __init__(self, config: ModelConfig, projection: Projection, tuned: bool, name: str) -> None:
        super().__init__(name=name)
        self.config, self.tuned = config, tuned
        self.memory_dim = config.hidden_dim * (2 if config.wiring == "both" else 1)
        if config.wiring == "both":
            self.bridge_c = keras.layers.Dense(config.hidden_dim, "relu", name="bridge_c")
            self.bridge_h = keras.layers.Dense(config.hidden_dim, "relu", name="bridge_h")
        self.to_input = keras.layers.Dense(config.emb_dim, name="input")
        self.cell = LSTM(config.hidden_dim, name="cell")
        self.attention = Attention(self.memory_dim, config.coverage, tuned)
        self.pointer = Pointer() if config.pointer_gen else None
        self.to_output = keras.layers.Dense(
            config.emb_dim if config.tie_embedding else config.hidden_dim, name="output"
        )
        self.projection = projection
        self.final_distribution = final_distribution  # an export puts a twin here

    def build(self, input_shape: None = None) -> None:
        E, H, A = self.config.emb_dim, self.config.hidden_dim, self.memory_dim
        if self.config.wiring == "both":
            self.bridge_c.build((None, A))
            self.bridge_h.build((None, A))
        self.to_input.build((None, E + A))
        self.cell.build((None, E))
        self.attention.build((None, 2 * H))
        if self.pointer:
            self.pointer.build((None, A + 2 * H + E))
        self.to_output.build((None, H + A))
        if not self.projection.built:
            self.projection.build((None, self.to_output.units))

    def start(self, reading: Reading, mask: tf.Tensor, source: tf.Tensor) -> tuple[DecoderState, Memory]:
        c, h = reading.c, reading.h
        if self.config.wiring == "both":
            c, h = self.bridge_c(c), self.bridge_h(h)
        state = DecoderState(c, h, tf.zeros_like(reading.h), tf.zeros_like(mask, tf.float32))
        return state, self.attention.remember(reading.outputs, mask, source)

    def attend(self, state: DecoderState, memory: Memory, coverage: bool) -> tuple[DecoderState, tf.Tensor]:
        """-> the state with its new context and coverage, and the log attention [N, S]."""
        log_attention, context = self.attention(
            tf.concat([state.c, state.h], axis=1), state.coverage if coverage else None, memory
        )
        return state._replace(context=context, coverage=state.coverage + tf.exp(log_attention)), log_attention

    def recur(
        self, embedded: tf.Tensor, state: DecoderState, memory: Memory, coverage: bool
    ) -> tuple[DecoderState, tf.Tensor, tf.Tensor]:
        """The part of a step that the next one needs: embedded [N, E] -> state, x [N, E], log attention."""
        x = self.to_input(tf.concat([embedded, state.context], axis=1))
        c, h = self.cell(x, state.c, state.h)
        state, log_attention = self.attend(state._replace(c=c, h=h), memory, coverage)
        return state, x, log_attention

    def read_out(
        self, c: tf.Tensor, h: tf.Tensor, context: tf.Tensor, x: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The part that can wait until after the loop -> output [..., H], the logit of p_gen [...]."""
        output = self.to_output(tf.concat([h, context], axis=-1))
        if not self.pointer:
            return output, tf.fill(tf.shape(output)[:-1], -IMPOSSIBLE)  # p_gen is 1
        return output, self.pointer(tf.concat([context, c, h, x], axis=-1))[..., 0]

    def step(
        self, embedded: tf.Tensor, state: DecoderState, memory: Memory
    ) -> tuple[tf.Tensor, DecoderState, tf.Tensor, tf.Tensor]:
        """A search's step -> log P, state, attention [N, S], p_gen [N]."""
        state, readout = self.advance(embedded, state, memory)
        log_probs = self.distribution(readout, memory.source, memory.shortlist)
        return log_probs, state, readout.attention, tf.sigmoid(readout.switch)

    def advance(
        self, embedded: tf.Tensor, state: DecoderState, memory: Memory
    ) -> tuple[DecoderState, Readout]:
        state, x, log_attention = self.recur(embedded, state, memory, self.config.coverage)
        return state, Readout(*self.read_out(state.c, state.h, state.context, x), tf.exp(log_attention))

    def distribution(self, readout: Readout, source: tf.Tensor, shortlist: tuple) -> tf.Tensor:
        """log P [N, V + S], or [N, V] with no pointer. `source` and `shortlist` are the memory's."""
        output = readout.output
        if shortlist:
            ids, words = shortlist
            by_article = tf.reshape(output, [tf.shape(ids)[0], -1, output.shape[-1]])
            logits = tf.reshape(self.projection(by_article, words), [tf.shape(output)[0], -1])
            log_vocab = spread(tf.nn.log_softmax(logits), _for_each_row(ids, output), self.config.vocab_size)
        else:
            log_vocab = self._log_softmax(self.projection(output, self.projection.words()))
        if not self.pointer:
            return log_vocab
        return self.final_distribution(
            readout.switch, log_vocab, readout.attention, _for_each_row(source, output)
        )

    def _log_softmax(self, logits: tf.Tensor) -> tf.Tensor:
        if not self.tuned:
            return tf.nn.log_softmax(logits)
        # XLA would fuse that op into the product before it, and so slow the product down.
        return logits - tf.reduce_logsumexp(logits, axis=1, keepdims=True)

    def teach(
        self, embedded: tf.Tensor, steps: tf.Tensor, state: DecoderState, memory: Memory, coverage: bool
    ) -> Taught:
        """Teacher forcing over embedded [B, T, E]. Only the first `steps` are run; the rest are zeros."""
        length = embedded.shape[1]
        inputs = tf.TensorArray(tf.float32, length).unstack(tf.transpose(embedded, [1, 0, 2]))

        def body(t: tf.Tensor, state: DecoderState, kept: list[tf.TensorArray]) -> tuple:
            state, x, log_attention = self.recur(inputs.read(t), state, memory, coverage)
            values = state.c, state.h, state.context, x, log_attention
            return t + 1, state, [array.write(t, value) for array, value in zip(kept, values, strict=True)]

        like = state.c, state.h, state.context, embedded[:, 0], state.coverage
        kept = [tf.TensorArray(tf.float32, length, element_shape=value.shape) for value in like]
        # Read inside the loop, each weight would be copied onto the tape at every step.
        with keras.StatelessScope([(weight, tf.convert_to_tensor(weight)) for weight in self.weights]):
            *_, kept = tf.while_loop(
                lambda t, *_: t < steps, body, (0, state, kept), maximum_iterations=length
            )
        c, h, context, x, log_attention = (tf.transpose(array.stack(), [1, 0, 2]) for array in kept)
        return Taught(*self.read_out(c, h, context, x), log_attention)


def _for_each_row(by_article: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """[B, S] -> [N, S], for `rows` [N, ...]."""
    return tf.repeat(by_article, tf.shape(rows)[0] // tf.shape(by_article)[0], axis=0)
