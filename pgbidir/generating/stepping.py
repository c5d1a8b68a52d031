"""A model behind the `step` seam that the searches use.

XLA compiles once for each shape, so every count is padded up to one of a few sizes. Spare rows repeat the
last real one, and so hold nothing that could upset the arithmetic.
"""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from pgbidir.data.examples import pad_sources
from pgbidir.generating.graphs import SharedGraphs, Weights
from pgbidir.generating.numpy_model import padded_masks
from pgbidir.layers.attention import Memory
from pgbidir.layers.decoder import Decoder, DecoderState, Readout
from pgbidir.layers.rows import rows_of
from pgbidir.models import Model
from pgbidir.search import Direction, State, Trace


class Stepper:
    """Puts a Keras model behind the `step` seam, for sources of up to `max_positions` tokens."""

    def __init__(self, model: Model, max_positions: int, beam_size: int) -> None:
        self.max_positions = max_positions
        self._graphs = graphs = SharedGraphs(model)
        self._encode = graphs.of("encode", model.encode_for_search)
        self._decoders = [_CompiledDecoder(model, graphs, i, beam_size) for i in range(len(model.decoders))]

    def directions(
        self,
        sources: Sequence[Sequence[int]],
        source_features: Sequence[np.ndarray | None] = (None,),
        copy_masks: Sequence[np.ndarray] = (),
    ) -> list[Direction]:
        """Encodes a batch of articles, and binds each decoder to it.

        Args:
            sources: each article's ids, temporary ones included.
            source_features: for each article, what the model is told of its words [len(source), F].
            copy_masks: for each article, the weight [len(source)] of each word's being copied; or none.
        """
        positions = min(self.max_positions, max(64, _power_of_two(max(map(len, sources)))))
        rows = len(_padded_rows(len(sources)))
        weights = self._graphs.weights()
        starts = self._encode(weights, *pad_sources(sources, source_features, rows, positions))
        copy_mask = tf.constant(padded_masks(copy_masks, rows, positions)) if copy_masks else ()
        articles, directions = np.arange(len(sources)), []
        for decoder, (state, memory) in zip(self._decoders, starts, strict=True):
            bound = _BoundDecoder(decoder, weights, state, memory._replace(copy_mask=copy_mask))
            start = State(articles, tuple(array.numpy()[articles, None] for array in tf.nest.flatten(state)))
            directions.append(Direction(start, bound.step, bound.recall))
        return directions


class _CompiledDecoder:
    def __init__(self, model: Model, graphs: SharedGraphs, index: int, beam_size: int) -> None:
        decoder: Decoder = model.decoders[index]

        def step(last_ids: tf.Tensor, state: DecoderState, memory: Memory) -> tuple:
            log_probs, state, readout = decoder.step(model.embed(last_ids), state, memory)
            return log_probs, state, readout, tf.sigmoid(readout.switch)

        def recall(readout: Readout, articles: tf.Tensor, memory: Memory) -> tf.Tensor:
            return decoder.distribution(readout, rows_of(memory, articles))

        self.step, self.recall = graphs.of(f"step {index}", step), graphs.of(f"recall {index}", recall)
        self.projection, self.beam_size = decoder.projection, beam_size


class _BoundDecoder:
    def __init__(
        self, decoder: _CompiledDecoder, weights: Weights, first: DecoderState, memory: Memory
    ) -> None:
        self._decoder, self._first, self._whole_memory = decoder, first, memory
        self._memory, self._articles = memory, np.arange(len(memory.mask))
        self._weights, self._words = weights, decoder.projection.precomputed()

    def step(self, last_ids: np.ndarray, state: State) -> tuple[np.ndarray, State, Trace]:
        count, beams = last_ids.shape
        rows = _padded_rows(count)
        slots = np.minimum(np.arange(beams + -beams % self._decoder.beam_size), beams - 1)

        def flat(array: np.ndarray) -> np.ndarray:
            return array[rows[:, None], slots].reshape(-1, *array.shape[2:])

        def real(tensor: tf.Tensor) -> np.ndarray:
            # The search writes into it. `numpy()` would always copy, and nothing else holds these tensors.
            array = np.require(tensor.__array__(), requirements="W")
            return array.reshape(len(rows), len(slots), *tensor.shape[1:])[:count, :beams]

        before = tf.nest.pack_sequence_as(self._first, list(map(flat, state.arrays)))
        memory = self._memory_of(state.articles[rows])._replace(words=self._words)
        outputs = self._decoder.step(self._weights, flat(last_ids).astype(np.int32), before, memory)
        log_probs, *arrays, output, switch, attention, p_gen = map(real, tf.nest.flatten(outputs))
        return log_probs, State(state.articles, tuple(arrays)), Trace(attention, p_gen, (output, switch))

    def recall(self, articles: np.ndarray, trace: Trace) -> np.ndarray:
        # A product with fewer rows than this takes no less time: it is bound by reading the projection.
        rows, memory = _padded_rows(len(articles), least=16), self._whole_memory
        readout = Readout(*(array[rows] for array in (*trace.readout, trace.attention)))
        log_probs = self._decoder.recall(self._weights, readout, articles[rows], memory.without_states())
        return np.asarray(log_probs)[: len(articles)]

    def _memory_of(self, articles: np.ndarray) -> Memory:
        if not np.array_equal(articles, self._articles):
            self._memory, self._articles = rows_of(self._whole_memory, articles), articles
        return self._memory


def _power_of_two(count: int) -> int:
    return 1 << (count - 1).bit_length()


def _padded_rows(count: int, least: int = 1) -> np.ndarray:
    """Returns 0 to count - 1, and then the last again, up to a length of 1, 2, 4, 8, 16, 24, 32, 48, ..."""
    size = _power_of_two(max(count, least))
    if size >= 32 and count <= size * 3 // 4:
        size = size * 3 // 4
    return np.minimum(np.arange(size), count - 1)
