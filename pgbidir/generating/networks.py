"""A checkpoint's networks, each run in NumPy or in TensorFlow."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pgbidir import bundled
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config
from pgbidir.generating import numpy_model
from pgbidir.registry import MODELS
from pgbidir.runtime import import_tensorflow
from pgbidir.selecting import arrays, network
from pgbidir.selecting.features import Tokens
from pgbidir.selecting.network import SelectorScores

if TYPE_CHECKING:
    from pgbidir.generating.stepping import Stepper


class Networks:
    """Runs our selector and the shipped decoders in NumPy, which starts at once, and the rest in TensorFlow.

    The two agree only to rounding, so a user's decoders stay where their outputs came from.
    """

    def __init__(self, checkpoint: Checkpoint, config: Config) -> None:
        self._checkpoint, self.config, self.vocab = checkpoint, config, checkpoint.vocab
        self.generates, self.selects = MODELS[config.model].generates, MODELS[config.model].selects
        self._steppers: dict[tuple[int, int], Stepper] = {}
        self._in_numpy = bundled.ships(checkpoint.path) and numpy_model.supports(config)
        self._has_our_selector = config.model in ("selector", "bottom_up")
        if not self._in_numpy and not self._has_our_selector:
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
            return numpy_model.NumpyStepper(self.weights(), self.config)
        if (positions, beam_size) not in self._steppers:
            model = self.model  # first, for it starts TensorFlow
            from pgbidir.generating.stepping import Stepper

            self._steppers[positions, beam_size] = Stepper(model, positions, beam_size)
        return self._steppers[positions, beam_size]

    def score(self, tokens: Tokens) -> SelectorScores:
        """Runs the selecting model on a batch of one."""
        if self._has_our_selector:
            weights = {name.removeprefix("selector/"): one for name, one in self.weights("selector/").items()}
            return network.score(arrays, weights, self.config, tokens)
        return self._selector(*tokens.as_sources(arrays))

    def weights(self, prefix: str = "") -> Mapping[str, np.ndarray]:
        """Returns the weights for a NumPy twin: the Keras model's once it exists, since it may be trained."""
        if "model" not in vars(self):
            return self._checkpoint.weights
        return {
            name: one.numpy() for name, one in self.model.named_weights().items() if name.startswith(prefix)
        }

    @cached_property
    def _selector(self) -> Callable[..., SelectorScores]:
        """The Keras model's `score_sentences`, from NumPy and to it."""
        tf = import_tensorflow()
        from pgbidir.generating.graphs import SharedGraphs

        signature = [tf.TensorSpec(shape, tf.int32) for shape in ([1, None], [1], [1, None, 1])]
        graphs = SharedGraphs(self.model)
        graph = graphs.of("score", self.model.score_sentences, signature)

        def score(*sources: np.ndarray) -> SelectorScores:
            scores = graph(graphs.weights(), *sources)
            return tf.nest.map_structure(lambda one: None if one is None else one.numpy(), scores)

        return score
