"""From log-probabilities to scores, in float64."""

import numpy as np
import tensorflow as tf

from pgbidir.config import SearchConfig

NEVER = np.float64(-np.inf)


def double(tensor: tf.Tensor) -> tf.Tensor:
    return tf.cast(tensor, tf.float64)


def score(total: tf.Tensor, steps: tf.Tensor, coverage: tf.Tensor, config: SearchConfig) -> tf.Tensor:
    """Scores a log-probability `total` [...] summed over `steps`, with `coverage` [..., S]."""
    length = double(steps + 1)
    mean = total / (((5 + length) / 6) ** config.length_penalty if config.length_penalty else length)
    if not config.coverage_penalty:
        return mean
    return mean - config.coverage_penalty * tf.reduce_sum(tf.nn.relu(coverage - 1), axis=-1)


def mix(gamma: float, forward: tf.Tensor, backward: tf.Tensor) -> tf.Tensor:
    """Returns gamma * forward + (1 - gamma) * backward. What is impossible forwards stays so."""
    if gamma == 1:  # the two ends stand apart because 0 * -inf is NaN
        return forward
    if gamma == 0:
        return tf.where(forward > NEVER, backward, NEVER)
    return gamma * forward + (1 - gamma) * backward
