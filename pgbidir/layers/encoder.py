"""The bidirectional encoder of words, and the one of sentences that hierarchical attention adds."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.layers.cells import LSTM, Cell, CellState
from pgbidir.layers.kernels import PLAIN, Kernels, is_compiling
from pgbidir.registry import CELLS

# Later sentences count as part of the last. Both size a weight, so they are part of the checkpoint format.
MAX_SENTENCES = 64
POSITION_DIM = 16


class EncoderOutputs(NamedTuple):
    """What one direction of the encoder, or both side by side, made of the articles."""

    outputs: tf.Tensor  # [B, S, A] in the article's order; meaningless on padding
    final: CellState  # each part [B, A]


Directions = tuple[EncoderOutputs, EncoderOutputs]  # forward, backward


def small_normal(config: Config) -> keras.Initializer:
    """Returns the 2017 code's initializer for embeddings, bridges and the output projection."""
    return keras.initializers.TruncatedNormal(stddev=config.trunc_norm_init_std)


def new_cell(config: Config, name: str) -> Cell:
    """Returns the cell that the config names, with the 2017 code's initializer."""
    uniform = keras.initializers.RandomUniform(-config.rand_unif_init_mag, config.rand_unif_init_mag)
    return CELLS.load(config.cell)(config.hidden_dim, uniform, name=name)


class Encoder(keras.layers.Layer):
    """One bidirectional layer of the config's `cell` and `hidden_dim`.

    Example: `forward, backward = Encoder(Config(hidden_dim=64))(embedded, lengths)`
    """

    def __init__(
        self, config: Config, kernels: Kernels = PLAIN, name: str = "encoder", **kwargs: Any
    ) -> None:
        super().__init__(name=name, **kwargs)
        self.kernels = kernels
        self.forward, self.backward = new_cell(config, "forward"), new_cell(config, "backward")

    def build(self, embedded_shape: tuple) -> None:
        self.forward.build(embedded_shape)
        self.backward.build(embedded_shape)

    def call(self, embedded: tf.Tensor, lengths: tf.Tensor) -> Directions:
        """Reads embedded [B, S, E] both ways, as far as its lengths [B], which are at least 1."""

        def flip(sequences: tf.Tensor) -> tf.Tensor:
            # Padding stays at the end, so neither cell meets it before a word and neither needs a mask.
            return tf.reverse_sequence(sequences, lengths, seq_axis=1)

        forward = self._scan(self.forward, embedded, lengths)
        backward = self._scan(self.backward, flip(embedded), lengths)
        return forward, backward._replace(outputs=flip(backward.outputs))

    def _scan(self, cell: Cell, embedded: tf.Tensor, lengths: tf.Tensor) -> EncoderOutputs:
        if self.kernels.cudnn and type(cell) is LSTM and not is_compiling():
            return EncoderOutputs(*cell.scan_cudnn(embedded, lengths))
        scan = cell.scan_tuned if self.kernels.tuned else cell.scan_plain
        states = scan(tf.transpose(embedded, [1, 0, 2]))  # each part [S, B, H]
        last = tf.stack([lengths - 1, tf.range(tf.size(lengths))], axis=1)
        final = tf.nest.map_structure(lambda part: tf.gather_nd(part, last), states)
        return EncoderOutputs(tf.transpose(states.h, [1, 0, 2]), final)


def wired(wiring: str, forward: EncoderOutputs, backward: EncoderOutputs) -> Directions:
    """Returns what the forward and the backward decoder read of the encoder's two directions."""
    if wiring == "both":
        both = tf.nest.map_structure(lambda *parts: tf.concat(parts, axis=-1), forward, backward)
        return both, both
    if wiring == "crossed":
        return forward._replace(final=backward.final), backward._replace(final=forward.final)
    return (backward, forward) if wiring == "rev" else (forward, backward)


class Sentences(NamedTuple):
    outputs: tf.Tensor  # [B, M, A + POSITION_DIM]; meaningless past an article's last sentence
    of_words: tf.Tensor  # [B, S] each word's sentence


class SentenceEncoder(keras.layers.Layer):
    """Nallapati et al.'s second encoder, which runs over the word encoder's states at the sentences' ends."""

    def __init__(self, config: Config, kernels: Kernels = PLAIN) -> None:
        super().__init__(name="sentences")
        self.config, self.encoder = config, Encoder(config, kernels)

    def build(self, input_shape: None = None) -> None:
        self.encoder.build((None, None, 2 * self.config.hidden_dim))
        shape = MAX_SENTENCES, POSITION_DIM
        self.positions = self.add_weight(shape, small_normal(self.config), name="embeddings")

    def call(self, words: Directions, numbers: tf.Tensor, is_word: tf.Tensor) -> list[Sentences]:
        """Takes each word's sentence number [B, S], and returns the sentences for each decoder."""
        slots = min(MAX_SENTENCES, numbers.shape[1] or MAX_SENTENCES)
        numbers = tf.minimum(numbers, slots - 1)
        sizes = tf.reduce_sum(tf.one_hot(tf.where(is_word, numbers, -1), slots, dtype=tf.int32), axis=1)
        last = tf.cumsum(sizes, axis=1) - 1  # [B, M]
        first = tf.minimum(last - sizes + 1, last)
        ends = [
            tf.gather(one.outputs, at, batch_dims=1) for one, at in zip(words, (last, first), strict=True)
        ]
        encoded = self.encoder(tf.concat(ends, axis=-1), tf.math.count_nonzero(sizes, 1, dtype=tf.int32))
        positions = tf.tile(self.positions[None, :slots], [tf.shape(numbers)[0], 1, 1])
        return [
            Sentences(tf.concat([direction.outputs, positions], axis=-1), numbers)
            for direction in wired(self.config.wiring, *encoded)
        ]
