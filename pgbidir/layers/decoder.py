"""The attentional decoder. The backward decoder is this same layer, trained on reversed summaries."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.layers.attention import Attention, AttentionState, Memory
from pgbidir.layers.cells import CellState
from pgbidir.layers.encoder import EncoderOutputs, Sentences, new_cell, small_normal
from pgbidir.layers.fused_loop import can_fuse, fused_loop
from pgbidir.layers.kernels import PLAIN, Kernels
from pgbidir.layers.pointer import SoftPointer
from pgbidir.layers.projection import Projection, shortlists
from pgbidir.layers.rows import IMPOSSIBLE, Dropout, for_each_row
from pgbidir.registry import ATTENTIONS, POINTERS


class DecoderState(NamedTuple):
    cell: CellState  # each part [N, H]
    context: tf.Tensor  # [N, A]
    attention: AttentionState  # whatever the attention carries, such as its coverage


Starts = list[tuple[DecoderState, Memory]]  # for each decoder


class Readout(NamedTuple):
    """All that a step's distribution follows from, in a few hundred numbers."""

    output: tf.Tensor  # [N, H] what the projection reads
    switch: tf.Tensor  # [N] the logit of p_gen
    attention: tf.Tensor  # [N, S]


class DecoderOutputs(NamedTuple):
    """A decoder's steps when it is fed the reference."""

    log_attention: tf.Tensor  # [B, T, S]
    output: tf.Tensor  # [B, T, H] what the projection reads
    switch: tf.Tensor  # [B, T] the logit of p_gen


class BaseDecoder(keras.layers.Layer):
    """What training, the searches and the export ask of a decoder.

    `start` begins on the encoder's outputs. Training then runs `teacher_force`, and a search runs `step`.
    A subclass defines those three, and sets the attributes below.
    """

    attention: Attention
    pointer: SoftPointer | None
    output_dim: int  # the width of what the projection reads
    stops_at_steps = False  # true if `teacher_force` runs only `steps`, so that grouping by length saves time

    def __init__(self, config: Config, projection: Projection, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.config, self.projection = config, projection
        self.memory_dim = config.hidden_dim * (2 if config.wiring == "both" else 1)

    def start(
        self, encoded: EncoderOutputs, mask: tf.Tensor, source: tf.Tensor, sentences: Sentences | None
    ) -> tuple[DecoderState, Memory]:
        """Returns the first state and the memory, for `source` [B, S] with `mask` true on its words."""
        raise NotImplementedError

    def teacher_force(
        self, embedded: tf.Tensor, steps: tf.Tensor, state: DecoderState, memory: Memory, coverage: bool
    ) -> DecoderOutputs:
        """Feeds the decoder embedded [B, T, E]. Only the first `steps` count; the rest need not be run."""
        raise NotImplementedError

    def step(
        self, embedded: tf.Tensor, state: DecoderState, memory: Memory
    ) -> tuple[tf.Tensor, DecoderState, Readout]:
        """Takes one step of a search from the last words embedded [N, E]. The first result is log P."""
        raise NotImplementedError

    def distribution(self, readout: Readout, memory: Memory) -> tf.Tensor:
        """Returns log P [N, V + S], or [N, V] with no pointer."""
        log_vocab = self.projection.log_probs(readout.output, memory.shortlist, memory.words)
        if not self.pointer:
            return log_vocab
        attention = readout.attention
        if tf.is_tensor(memory.copy_mask):
            kept = attention * for_each_row(memory.copy_mask, attention)
            total = tf.reduce_sum(kept, axis=1, keepdims=True)
            attention = tf.where(total > 0, tf.math.divide_no_nan(kept, total), attention)
        copyable = self.attention.copyable(attention, memory.source)
        return self.pointer.distribution(readout.switch, log_vocab, *copyable, tf.shape(memory.source)[1])

    def with_shortlist(self, memory: Memory) -> Memory:
        """Gives a search's memory each article's shortlist, if the config asks for one."""
        if not self.config.uses_shortlist:
            return memory
        ids = shortlists(memory.source, self.config.shortlist, self.config.vocab_size)
        return memory._replace(shortlist=(ids, self.projection.words(ids)))

    def new_pointer(self, kernels: Kernels) -> SoftPointer | None:
        return POINTERS.load(self.config.pointer_kind)(kernels) if self.config.pointer_gen else None

    def switch(self, inputs: tf.Tensor) -> tf.Tensor:
        """Returns the logit of p_gen [...] for the pointer's inputs. With no pointer, p_gen is 1."""
        if not self.pointer:
            return tf.fill(tf.shape(inputs)[:-1], -IMPOSSIBLE)
        return tf.cast(self.pointer(inputs)[..., 0], tf.float32)

    def weights_read_once(self) -> keras.StatelessScope:
        """Returns a scope for a loop, which would otherwise copy each weight onto the tape at every step."""
        return keras.StatelessScope([(weight, tf.convert_to_tensor(weight)) for weight in self.weights])


class Decoder(BaseDecoder):
    """See et al.'s decoder, with the cell, attention and pointer that the config names."""

    stops_at_steps = True

    def __init__(
        self, config: Config, projection: Projection, kernels: Kernels = PLAIN, **kwargs: Any
    ) -> None:
        super().__init__(config, projection, **kwargs)
        self.output_dim = config.emb_dim if config.tie_embedding else config.hidden_dim
        self.cell = new_cell(config, "cell")
        small = dict.fromkeys(("kernel_initializer", "bias_initializer"), small_normal(config))
        self.bridges = [
            keras.layers.Dense(config.hidden_dim, "relu", **small, name=f"bridge_{part}")
            for part in (self.cell.State._fields if config.wiring == "both" else ())
        ]
        self.to_input = keras.layers.Dense(config.emb_dim, name="input")
        self.attention = ATTENTIONS.load(config.attention)(config, self.memory_dim, kernels)
        self.pointer = self.new_pointer(kernels)
        self.to_output = keras.layers.Dense(self.output_dim, name="output")
        self.dropout = Dropout(config.dropout)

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
            self.projection.build((None, self.output_dim))

    def start(
        self, encoded: EncoderOutputs, mask: tf.Tensor, source: tf.Tensor, sentences: Sentences | None
    ) -> tuple[DecoderState, Memory]:
        cell = encoded.final
        if self.bridges:
            cell = self.cell.State(*(bridge(part) for bridge, part in zip(self.bridges, cell, strict=True)))
        memory = self.attention.build_memory(encoded, mask, source, sentences)
        context = tf.zeros_like(encoded.final.h)
        return DecoderState(cell, context, self.attention.initial_state(memory)), memory

    def teacher_force(
        self, embedded: tf.Tensor, steps: tf.Tensor, state: DecoderState, memory: Memory, coverage: bool
    ) -> DecoderOutputs:
        if self._can_fuse(memory):
            return _fused([self], [embedded], steps, [(state, memory)], coverage)[0]
        length = embedded.shape[1]
        inputs = tf.TensorArray(embedded.dtype, length).unstack(tf.transpose(embedded, [1, 0, 2]))

        def body(t: tf.Tensor, state: DecoderState, kept: list[tf.TensorArray]) -> tuple:
            state, x, log_attention = self._recur(inputs.read(t), state, memory, coverage)
            values = *state.cell, state.context, x, log_attention
            return t + 1, state, [array.write(t, value) for array, value in zip(kept, values, strict=True)]

        like = *state.cell, state.context, embedded[:, 0], tf.cast(memory.mask, tf.float32)
        kept = [tf.TensorArray(value.dtype, length, element_shape=value.shape) for value in like]
        with self.weights_read_once():
            *_, kept = tf.while_loop(
                lambda t, *_: t < steps, body, (0, state, kept), maximum_iterations=length
            )
        *cell, context, x, log_attention = (tf.transpose(array.stack(), [1, 0, 2]) for array in kept)
        return DecoderOutputs(log_attention, *self._read_out(self.cell.State(*cell), context, x, embedded))

    def step(
        self, embedded: tf.Tensor, state: DecoderState, memory: Memory
    ) -> tuple[tf.Tensor, DecoderState, Readout]:
        state, x, log_attention = self._recur(embedded, state, memory, self.config.coverage)
        readout = Readout(*self._read_out(state.cell, state.context, x, embedded), tf.exp(log_attention))
        return self.distribution(readout, memory), state, readout

    def attend(self, state: DecoderState, memory: Memory, coverage: bool) -> tuple[DecoderState, tf.Tensor]:
        """Returns the state with its new context, and the log attention [N, S]."""
        log_attention, *after = self.attention(state.cell, state.attention, memory, coverage=coverage)
        return DecoderState(state.cell, *after), log_attention

    def _can_fuse(self, memory: Memory) -> bool:
        return type(self) is Decoder and can_fuse(self.cell, self.attention, memory)

    def _recur(
        self, embedded: tf.Tensor, state: DecoderState, memory: Memory, coverage: bool
    ) -> tuple[DecoderState, tf.Tensor, tf.Tensor]:
        """Runs the cell and the attention. Returns the state, the cell's input [N, E] and log attention."""
        x = self.to_input(tf.concat([embedded, state.context], axis=1))
        state, log_attention = self.attend(state._replace(cell=self.cell(x, state.cell)), memory, coverage)
        return state, x, log_attention

    def _read_out(
        self, cell: CellState, context: tf.Tensor, x: tf.Tensor, embedded: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the projection's input [..., H] and the logit of p_gen [...].

        No later step depends on them, so training computes them for all steps at once.
        """
        output = tf.cast(self.to_output(self.dropout(tf.concat([cell.h, context], axis=-1))), tf.float32)
        inputs = self.pointer.inputs(cell, context, x, embedded) if self.pointer else [output]
        return output, self.switch(tf.concat(inputs, axis=-1))


def teacher_force_all(
    decoders: list[Any], embedded: list[tf.Tensor], steps: tf.Tensor, starts: Starts, coverage: bool
) -> list[DecoderOutputs]:
    """Runs each decoder's `teacher_force`; in one loop, if the kernels ask for that."""
    kernels = decoders[0].projection.kernels
    if kernels.fixed_loops:
        steps = tf.constant(embedded[0].shape[1])
    all_fuse = all(type(one) is Decoder and one._can_fuse(starts[0][1]) for one in decoders)
    if kernels.one_loop and all_fuse and len({type(one.attention) for one in decoders}) == 1:
        return _fused(decoders, embedded, steps, starts, coverage)
    each = zip(decoders, embedded, starts, strict=True)
    return [decoder.teacher_force(words, steps, *start, coverage) for decoder, words, start in each]


def _fused(
    decoders: list[Decoder], embedded: list[tf.Tensor], steps: tf.Tensor, starts: Starts, coverage: bool
) -> list[DecoderOutputs]:
    each = zip(decoders, embedded, fused_loop(decoders, embedded, steps, starts, coverage), strict=True)
    return [
        DecoderOutputs(log_attention, *decoder._read_out(cell, context, x, words))
        for decoder, words, (cell, context, x, log_attention) in each
    ]
