"""A checkpoint's networks, each run in NumPy or in TensorFlow."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pgbidir import bundled
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config
from pgbidir.data.examples import pad_sources
from pgbidir.inference import numpy_model, numpy_selector
from pgbidir.registry import MODELS
from pgbidir.runtime import import_tensorflow
from pgbidir.search.selection import SelectorScores

if TYPE_CHECKING:
    from pgbidir.inference.stepping import Stepper


class Networks:
    """Runs our selector and the shipped decoders in NumPy, which starts at once, and the rest in TensorFlow.

    The two agree only to rounding, so a user's decoders stay where their outputs came from.
    """

    def __init__(self, checkpoint: Checkpoint, config: Config) -> None:
        self._checkpoint, self.config, self.vocab = checkpoint, config, checkpoint.vocab
        self.generates, self.selects = MODELS[config.model].generates, MODELS[config.model].selects
        self._steppers: dict[tuple[int, int], Stepper] = {}
        self._in_numpy = bundled.ships(checkpoint.path) and numpy_model.supports(config)
        if not self._in_numpy and not numpy_selector.supports(config):
            _ = self.model  # so that weights that do not fit are refused on loading

    @cached_property
    def model(self) -> Any:
        """The `keras.Model`."""
        import_tensorflow()
        from pgbidir.checkpoint.restore import restore_model

        return restore_model(self._checkpoint, self.config)

    def stepper(self, positions: int, beam_size: int) -> "Stepper | numpy_model.NumpyStepper":
        """Returns the generator behind the searches' seam. What is compiled for these sizes is kept."""
        if self._in_numpy:
            return numpy_model.NumpyStepper(self._weights(), self.config)
        if (positions, beam_size) not in self._steppers:
            model = self.model  # first, for it starts TensorFlow
            from pgbidir.inference.stepping import Stepper

            self._steppers[positions, beam_size] = Stepper(model, positions, beam_size)
        return self._steppers[positions, beam_size]

    def score_sentences(self, windows: Sequence[numpy_selector.Window]) -> list[SelectorScores]:
        """Scores windows from their ids [S], as `Vocab.numbered` gives them, and their sentences' lengths."""
        if numpy_selector.supports(self.config):
            return list(numpy_selector.NumpySelector(self._weights("selector/"), self.config).score(windows))
        return [self._selector(list(ids), np.arange(len(sizes)).repeat(sizes)) for ids, sizes in windows]

    def _weights(self, prefix: str = "") -> Mapping[str, np.ndarray]:
        """Returns the weights for a NumPy twin: the Keras model's once it exists, since it may be trained."""
        if "model" not in vars(self):
            return self._checkpoint.weights
        return {
            name: one.numpy() for name, one in self.model.named_weights().items() if name.startswith(prefix)
        }

    @cached_property
    def _selector(self) -> Callable[[list[int], Any], SelectorScores]:
        """The Keras selector, as a function of one window's ids [S] and sentence numbers [S]."""
        tf = import_tensorflow()
        from pgbidir.inference.graphs import SharedGraphs

        signature = [tf.TensorSpec(shape, tf.int32) for shape in ([1, None], [1], [1, None, 1])]
        graphs = SharedGraphs(self.model)
        graph = graphs.of("score", self.model.score_sentences, signature)

        def score(ids: list[int], numbers: np.ndarray) -> SelectorScores:
            scores = graph(graphs.weights(), *pad_sources([ids], [numbers[:, None]], 1, len(ids)))
            return tf.nest.map_structure(lambda one: None if one is None else one.numpy()[0], scores)

        return score
