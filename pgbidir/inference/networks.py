"""A checkpoint's networks, each run in NumPy or in TensorFlow."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from pgbidir import bundled
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config
from pgbidir.inference import numpy_model
from pgbidir.runtime import import_tensorflow

if TYPE_CHECKING:
    from pgbidir.inference.stepping import Stepper


_SHIPPED = (bundled.MODEL.name, "news.pgb")


class Networks:
    """Runs the shipped models in NumPy, which starts at once, and any other in TensorFlow.

    The two agree only to rounding, so a user's checkpoint stays where its outputs came from.
    """

    def __init__(self, checkpoint: Checkpoint, config: Config) -> None:
        self._checkpoint, self._config = checkpoint, config
        self._steppers: dict[int, Stepper] = {}
        ships = checkpoint.path.resolve().parent == bundled.MODEL.resolve().parent
        self._in_numpy = ships and checkpoint.path.name in _SHIPPED and numpy_model.supports(config)
        if not self._in_numpy:
            _ = self.model  # so that weights that do not fit are refused on loading

    @cached_property
    def model(self) -> Any:
        """The `keras.Model`."""
        import_tensorflow()
        from pgbidir.checkpoint.restore import restore_model

        return restore_model(self._checkpoint, self._config)

    def stepper(self, beam_size: int) -> "Stepper | numpy_model.NumpyStepper":
        """Returns the generator behind the searches' seam. What is compiled for a beam's width is kept."""
        if self._in_numpy:
            return numpy_model.NumpyStepper(self._checkpoint.weights, self._config)
        if beam_size not in self._steppers:
            model = self.model
            from pgbidir.inference.stepping import Stepper

            self._steppers[beam_size] = Stepper(model, self._config.max_enc_steps, beam_size)
        return self._steppers[beam_size]
