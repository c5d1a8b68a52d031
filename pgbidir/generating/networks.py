"""A checkpoint's networks, each run in NumPy or in TensorFlow."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config
from pgbidir.generating import numpy_model
from pgbidir.registry import MODELS
from pgbidir.runtime import import_tensorflow
from pgbidir.selecting import arrays, network
from pgbidir.selecting.features import Tokens
from pgbidir.selecting.network import SelectorScores
from pgbidir.special import START

if TYPE_CHECKING:
    from pgbidir.generating.stepping import Stepper


_SMALL = 5_000_000  # weights; up to here NumPy searches as fast as TensorFlow
_FEW = 128  # articles that NumPy searches at any size, by when it has lost the seconds of TensorFlow's start


class Networks:
    """Runs our selector and the papers' pointer-generators in NumPy, and the rest in TensorFlow.

    A large generator moves to TensorFlow once it has enough articles to repay the start. The two agree to
    rounding.
    """

    def __init__(self, checkpoint: Checkpoint, config: Config) -> None:
        self._checkpoint, self.config, self.vocab = checkpoint, config, checkpoint.vocab
        self.generates, self.selects = MODELS[config.model].generates, MODELS[config.model].selects
        self._steppers: dict[tuple[int, int], Stepper] = {}
        self._has_our_selector = config.model in ("selector", "bottom_up")
        self._has_twin = numpy_model.supports(config) and _can_step(checkpoint, config)
        own = (one.size for name, one in checkpoint.weights.items() if not name.startswith("selector/"))
        self._left_to_numpy = (math.inf if sum(own) <= _SMALL else _FEW) if self._has_twin else 0
        if not self._has_twin and not self._has_our_selector:
            _ = self.model  # so that weights that do not fit are refused on loading

    def stays_in_numpy(self, writes: bool) -> bool:
        """Tells whether no number of articles starts TensorFlow. `writes` is for --faithful=free."""
        generates = self.generates and (writes or not self.selects)
        return (self._has_our_selector or not self.selects) and (
            not generates or self._left_to_numpy == math.inf
        )

    @cached_property
    def model(self) -> Any:
        """The `keras.Model`."""
        import_tensorflow()
        from pgbidir.checkpoint.restore import restore_model

        return restore_model(self._checkpoint, self.config)

    def stepper(self, articles: int, positions: int, beam_size: int) -> "Stepper | numpy_model.NumpyStepper":
        """Returns the generator behind the searches' seam. What is compiled for these sizes is kept."""
        self._left_to_numpy -= articles
        if self._left_to_numpy >= 0:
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


def _can_step(checkpoint: Checkpoint, config: Config) -> bool:
    """Tries the weights in NumPy. Those that do not fit are left to the Keras model, which names them."""
    try:
        for direction in numpy_model.NumpyStepper(checkpoint.weights, config).directions([[START]]):
            log_probs, *_ = direction.step(np.array([[START]]), direction.start)
    except (KeyError, ValueError):
        return False
    return log_probs.shape[-1] == config.vocab_size + config.pointer_gen
