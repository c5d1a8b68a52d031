"""A network behind the `step` seam that the searches use."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import tensorflow as tf

from pgbidir.data.examples import pad_sources
from pgbidir.model.attention import Memory
from pgbidir.model.decoder import Decoder, DecoderState
from pgbidir.model.network import Network
from pgbidir.search import Direction, State, Trace


class Stepper:
    """XLA compiles once for each shape, so every count is padded up to one of a few sizes."""

    def __init__(self, network: Network, max_positions: int, beam_size: int) -> None:
        self.max_positions, self.beam_size = max_positions, beam_size
        self._encode = network.compiled(network.encode_for_search)
        self._steps = [network.compiled(partial(flat_step, network, decoder)) for decoder in network.decoders]

    def directions(self, sources: Sequence[Sequence[int]]) -> list[Direction]:
        """Encodes a batch of articles, and binds each decoder to it."""
        positions = min(self.max_positions, max(64, _power_of_two(max(map(len, sources)))))
        starts = self._encode(*pad_sources(sources, _padded_count(len(sources)), positions))
        articles = np.arange(len(sources))
        return [
            Direction(
                State(articles, tuple(array.numpy()[articles, None] for array in state)),
                _BoundStep(step, memory, self.beam_size),
            )
            for step, (state, memory) in zip(self._steps, starts, strict=True)
        ]


def flat_step(
    network: Network, decoder: Decoder, last_ids: tf.Tensor, state: DecoderState, memory: Memory
) -> tuple[tf.Tensor, DecoderState, tf.Tensor, tf.Tensor]:
    return decoder.step(network.embed(last_ids), state, memory)


class _BoundStep:
    def __init__(self, step: Callable, memory: Memory, beam_size: int) -> None:
        self._step, self._whole_memory, self._beam_size = step, memory, beam_size
        self._memory, self._articles = memory, np.arange(len(memory.mask))

    def __call__(self, last_ids: np.ndarray, state: State) -> tuple[np.ndarray, State, Trace]:
        count, beams = last_ids.shape
        # Spare rows repeat the last real one, so that they hold nothing that could upset the arithmetic.
        rows = np.minimum(np.arange(_padded_count(count)), count - 1)
        slots = np.minimum(np.arange(beams + -beams % self._beam_size), beams - 1)

        def flat(array: np.ndarray) -> np.ndarray:
            return array[rows[:, None], slots].reshape(-1, *array.shape[2:])

        def real(tensor: tf.Tensor) -> np.ndarray:
            return tensor.numpy().reshape(len(rows), len(slots), *tensor.shape[1:])[:count, :beams]

        inputs = flat(last_ids).astype(np.int32), DecoderState(*map(flat, state.arrays))
        outputs = self._step(*inputs, self._memory_of(state.articles[rows]))
        log_probs, arrays, attention, p_gen = tf.nest.map_structure(real, outputs)
        return log_probs, State(state.articles, tuple(arrays)), Trace(attention, p_gen)

    def _memory_of(self, articles: np.ndarray) -> Memory:
        if not np.array_equal(articles, self._articles):
            self._memory = tf.nest.map_structure(lambda part: tf.gather(part, articles), self._whole_memory)
            self._articles = articles
        return self._memory


def _power_of_two(count: int) -> int:
    return 1 << (count - 1).bit_length()


def _padded_count(count: int) -> int:
    """1, 2, 4, 8, and then multiples of 8."""
    return _power_of_two(count) if count < 8 else count + -count % 8
