"""A checkpoint's networks, each run in NumPy or in TensorFlow."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from pgbidir import bundled
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config
from pgbidir.data.examples import number_source, pad_sources
from pgbidir.inference import numpy_model
from pgbidir.registry import MODELS
from pgbidir.runtime import import_tensorflow
from pgbidir.search.selection import SelectorScores

if TYPE_CHECKING:
    from pgbidir.inference.stepping import Stepper

_SHIPPED = (bundled.MODEL.name, "news.pgb")


class Networks:
    """Runs the shipped models in NumPy, which starts at once, and any other in TensorFlow.

    The two agree only to rounding, so a user's checkpoint stays where its outputs came from.
    """

    def __init__(self, checkpoint: Checkpoint, config: Config) -> None:
        self._checkpoint, self.config, self.vocab = checkpoint, config, checkpoint.vocab
        self.generates, self.selects = MODELS[config.model].generates, MODELS[config.model].selects
        self._steppers: dict[tuple[int, int], Stepper] = {}
        ships = checkpoint.path.resolve().parent == bundled.MODEL.resolve().parent
        self._in_numpy = ships and checkpoint.path.name in _SHIPPED and numpy_model.supports(config)
        if not self._in_numpy:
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
            return numpy_model.NumpyStepper(self._checkpoint.weights, self.config)
        if (positions, beam_size) not in self._steppers:
            from pgbidir.inference.stepping import Stepper

            self._steppers[positions, beam_size] = Stepper(self.model, positions, beam_size)
        return self._steppers[positions, beam_size]

    def score_sentences(
        self, windows: Sequence[Sequence[Sequence[str]]]
    ) -> Iterator[tuple[list[int], SelectorScores]]:
        """Gives each window's ids and the selector's scores. A window is its sentences' tokens."""
        for window in windows:
            tokens = list(chain.from_iterable(window))
            ids, _ = number_source(tokens, self.vocab.ids(tokens), len(self.vocab))
            numbers = np.repeat(np.arange(len(window)), list(map(len, window)))
            yield ids, self._scores(ids, numbers)

    def _scores(self, ids: list[int], numbers: np.ndarray) -> SelectorScores:
        scores = self.model.score_sentences(*pad_sources([ids], [numbers[:, None]], 1, len(ids)))
        *arrays, terms = scores
        own = [None if array is None else np.asarray(array)[0] for array in arrays]
        return SelectorScores(*own, {name: np.asarray(term)[0] for name, term in terms.items()})
