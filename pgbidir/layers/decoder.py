"""The attentional decoder. The backward decoder is this same layer, trained on reversed summaries."""

from typing import NamedTuple

import keras
import tensorflow as tf

from pgbidir.config import ModelConfig
from pgbidir.layers.attention import ATTENTIONS, IMPOSSIBLE, Memory
from pgbidir.layers.encoder import CELLS, CellState, EncoderOutputs
from pgbidir.layers.pointer import POINTERS
from pgbidir.layers.projection import Projection
from pgbidir.layers.rows import for_each_row
from pgbidir.layers.sentences import Sentences
from pgbidir.layers.shortlist import spread


class DecoderState(NamedTuple):
    cell: CellState  # each part [N, H]
    context: tf.Tensor  # [N, A]
    coverage: tf.Tensor  # [N, S] the sum of all attention so far


class Readout(NamedTuple):
    """All that a step's distribution follows from, in a few hundred numbers."""

    output: tf.Tensor  # [N, H] what the projection reads
    switch: tf.Tensor  # [N] the logit of p_gen
    attention: tf.Tensor  # [N, S]


class DecoderOutputs(NamedTuple):
    """A decoder's steps when it is fed the reference."""

    output: tf.Tensor  # [B, T, H] what the projection reads
    switch: tf.Tensor  # [B, T] the logit of p_gen
    log_attention: tf.Tensor  # [B, T, S]


class Decoder(keras.layers.Layer):
    """Its cell, attention and pointer are parts that the config picks."""

    def __init__(self, config: ModelConfig, projection: Projection, tuned: bool, name: str) -> None:
        super().__init__(name=name)
        self.config, self.tuned = config, tuned
        self.memory_dim = config.hidden_dim * (2 if config.wiring == "both" else 1)
        cell = CELLS[config.cell]
        self.bridges = [
            keras.layers.Dense(config.hidden_dim, "relu", name=f"bridge_{part}")
            for part in (cell.State._fields if config.wiring == "both" else ())
        ]
        self.to_input = keras.layers.Dense(config.emb_dim, name="input")
        self.cell = cell(config.hidden_dim, name="cell")
        self.attention = ATTENTIONS[config.attention](config, self.memory_dim, tuned)
        self.pointer = POINTERS[config.pointer_kind]() if config.pointer_gen else None
        self.to_output = keras.layers.Dense(
            config.emb_dim if config.tie_embedding else config.hidden_dim, name="output"
        )
        self.projection = projection

    def build(self, input_shape: None = None) -> None:
        E, H, A = self.config.emb_dim, self.config.hidden_dim, self.memory_dim
        state = (H,) * len(self.cell.State._fields)
        for bridge in self.bridges:
            bridge.build((None, A))
        self.to_input.build((None, E + A))
        self.cell.build((None, E))
        self.attention.build((None, sum(state)))
        if self.pointer:
            self.pointer.build((None, sum(self.pointer.inputs(state, A, E, E))))
        self.to_output.build((None, H + A))
        if not self.projection.built:
            self.projection.build((None, self.to_output.units))

    def start(
        self, reading: EncoderOutputs, mask: tf.Tensor, source: tf.Tensor, sentences: Sentences | None
    ) -> tuple[DecoderState, Memory]:
        cell = reading.final
        if self.bridges:
            cell = self.cell.State(*(bridge(part) for bridge, part in zip(self.bridges, cell, strict=True)))
        state = DecoderState(cell, tf.zeros_like(reading.final.h), tf.zeros_like(mask, tf.float32))
        return state, self.attention.build_memory(reading, mask, source, sentences)

    def attend(self, state: DecoderState, memory: Memory, coverage: bool) -> tuple[DecoderState, tf.Tensor]:
        """-> the state with its new context and coverage, and the log attention [N, S]."""
        log_attention, context = self.attention(state.cell, state.coverage if coverage else None, memory)
        return state._replace(context=context, coverage=state.coverage + tf.exp(log_attention)), log_attention

    def recur(
        self, embedded: tf.Tensor, state: DecoderState, memory: Memory, coverage: bool
    ) -> tuple[DecoderState, tf.Tensor, tf.Tensor]:
        """The part of a step that the next one needs: embedded [N, E] -> state, x [N, E], log attention."""
        x = self.to_input(tf.concat([embedded, state.context], axis=1))
        state, log_attention = self.attend(state._replace(cell=self.cell(x, state.cell)), memory, coverage)
        return state, x, log_attention

    def read_out(
        self, cell: CellState, context: tf.Tensor, x: tf.Tensor, embedded: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The part that can wait until after the loop -> output [..., H], the logit of p_gen [...]."""
        output = self.to_output(tf.concat([cell.h, context], axis=-1))
        if not self.pointer:
            return output, tf.fill(tf.shape(output)[:-1], -IMPOSSIBLE)  # p_gen is 1
        inputs = tf.concat(self.pointer.inputs(cell, context, x, embedded), axis=-1)
        return output, self.pointer(inputs)[..., 0]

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
        return state, Readout(*self.read_out(state.cell, state.context, x, embedded), tf.exp(log_attention))

    def distribution(self, readout: Readout, source: tf.Tensor, shortlist: tuple) -> tf.Tensor:
        """log P [N, V + S], or [N, V] with no pointer. `source` and `shortlist` are the memory's."""
        output = readout.output
        if shortlist:
            ids, words = shortlist
            by_article = tf.reshape(output, [tf.shape(ids)[0], -1, output.shape[-1]])
            logits = tf.reshape(self.projection(by_article, words), [tf.shape(output)[0], -1])
            log_vocab = spread(tf.nn.log_softmax(logits), for_each_row(ids, output), self.config.vocab_size)
        else:
            log_vocab = self._log_softmax(self.projection(output, self.projection.words()))
        if not self.pointer:
            return log_vocab
        copyable = self.attention.copyable(readout.attention, source)
        return self.pointer.distribution(readout.switch, log_vocab, *copyable, tf.shape(source)[1])

    def _log_softmax(self, logits: tf.Tensor) -> tf.Tensor:
        if not self.tuned:
            return tf.nn.log_softmax(logits)
        # XLA would fuse that op into the product before it, and so slow the product down.
        return logits - tf.reduce_logsumexp(logits, axis=1, keepdims=True)

    def teacher_force(
        self, embedded: tf.Tensor, steps: tf.Tensor, state: DecoderState, memory: Memory, coverage: bool
    ) -> DecoderOutputs:
        """Teacher forcing over embedded [B, T, E]. Only the first `steps` are run; the rest are zeros."""
        length = embedded.shape[1]
        inputs = tf.TensorArray(tf.float32, length).unstack(tf.transpose(embedded, [1, 0, 2]))

        def body(t: tf.Tensor, state: DecoderState, kept: list[tf.TensorArray]) -> tuple:
            state, x, log_attention = self.recur(inputs.read(t), state, memory, coverage)
            values = *state.cell, state.context, x, log_attention
            return t + 1, state, [array.write(t, value) for array, value in zip(kept, values, strict=True)]

        like = *state.cell, state.context, embedded[:, 0], state.coverage
        kept = [tf.TensorArray(tf.float32, length, element_shape=value.shape) for value in like]
        # Read inside the loop, each weight would be copied onto the tape at every step.
        with keras.StatelessScope([(weight, tf.convert_to_tensor(weight)) for weight in self.weights]):
            *_, kept = tf.while_loop(
                lambda t, *_: t < steps, body, (0, state, kept), maximum_iterations=length
            )
        *cell, context, x, log_attention = (tf.transpose(array.stack(), [1, 0, 2]) for array in kept)
        return DecoderOutputs(*self.read_out(self.cell.State(*cell), context, x, embedded), log_attention)
