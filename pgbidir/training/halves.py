"""A step in two halves: the encoder, and all that reads its outputs.

cuDNN's encoder cannot be compiled with the rest. And a self-critical step reads each article three times, but
this way runs the encoder, and its gradient, only once.
"""

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.examples import Batch
from pgbidir.layers.encoder import Directions
from pgbidir.models import Model

Tensors = dict[str, tf.Tensor]
Differentiated = tuple[Tensors, Tensors]  # the figures, and the gradient of their `total` by weight


def has_halves(config: Config) -> bool:
    """Tells whether the model takes `encoded`. Parts of a user's own may not expect that."""
    return config.cell == "lstm" and config.model in ("pointer_generator", "intra_attention")


def differentiate(
    figures_of: Callable[[], Tensors], weights: Mapping[str, tf.Variable], encoded: Directions | None
) -> Differentiated:
    """Returns the figures and their gradient. The encoder's outputs, if given, count among the weights."""
    outputs = _by_name(encoded) if encoded else {}
    with tf.GradientTape() as tape:
        tape.watch(outputs)
        figures = figures_of()
    return figures, _dense(tape.gradient(figures["total"], {**weights, **outputs}))


class FirstHalf:
    """Runs the encoder for a second half, and then carries that half's gradient on to these `weights`."""

    def __init__(self, model: Model, weights: Mapping[str, tf.Variable]) -> None:
        def encode(batch: Batch) -> Directions:
            return model(batch, training=True, encode_only=True)

        self._encode = encode if model.kernels.cudnn else model.as_graph(encode)
        self._weights = weights

    def around(self, batch: Batch, second_half: Callable[[Directions], Differentiated]) -> Differentiated:
        with tf.GradientTape() as tape:
            encoded = self._encode(batch)
        figures, gradients = second_half(encoded)
        # A wiring of one decoder leaves one direction unread.
        outputs = {name: one for name, one in _by_name(encoded).items() if name in gradients}
        d_outputs = {name: tf.cast(gradients[name], one.dtype) for name, one in outputs.items()}
        own = {name: d for name, d in gradients.items() if name not in outputs}
        return figures, added(own, _dense(tape.gradient(outputs, self._weights, d_outputs)))


def added(gradients: Tensors, more: Tensors) -> Tensors:
    """Adds two gradients. Each may lack the weights that its loss does not depend on."""
    return gradients | {name: gradients[name] + d if name in gradients else d for name, d in more.items()}


def _by_name(encoded: Directions) -> Tensors:
    return {f"encoded:{place}": one for place, one in enumerate(tf.nest.flatten(encoded))}


def _dense(gradients: Mapping[str, Any]) -> Tensors:
    """Made dense, the embedding's gradient adds up a word's repeats, and so the norm is the true one."""
    return {
        name: tf.cast(tf.convert_to_tensor(d), tf.float32) for name, d in gradients.items() if d is not None
    }
