"""The loop under the tuned kernels. Given constant `steps`, XLA knows its length, unlike `tf.scan`'s."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf


def scan(step: Callable, first: Any, like: Any, length: Any, steps: Any, reverse: bool = False) -> tuple:
    """Runs `step(t, carry) -> (carry, kept)` for each t under `steps`.

    Returns the last carry, and what was kept, which is shaped `like` that, as arrays [length, ...].
    """

    def body(turn: tf.Tensor, t: tf.Tensor, carry: Any, arrays: list[tf.TensorArray]) -> tuple:
        carry, kept = step(t, carry)
        written = [array.write(t, one) for array, one in zip(arrays, tf.nest.flatten(kept), strict=True)]
        return turn + 1, t - 1 if reverse else t + 1, carry, written

    arrays = [tf.TensorArray(one.dtype, length, element_shape=one.shape) for one in tf.nest.flatten(like)]
    # XLA can tell a long loop's length only if its counter rises, as `turn` does. And were `t` worked out
    # from `steps` inside the loop, XLA would compile again for each value of `steps`.
    start = 0, steps - 1 if reverse else 0, first, arrays
    *_, last, arrays = tf.while_loop(lambda turn, *_: turn < steps, body, start)
    return last, tf.nest.pack_sequence_as(like, [array.stack() for array in arrays])
