"""All that the twin knows of a model, and what it gives back."""

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

Nest = Any  # tensors in tuples; a search moves their rows about but never looks inside

# step(last_ids [A, K], state [A, K, ...], memory [A, ...]) -> log_probs [A, K, W], state, attention [A, K, S]
Step = Callable[[tf.Tensor, Nest, Nest], tuple[tf.Tensor, Nest, tf.Tensor]]

# recall(articles [N], the state after a step [N, ...]) -> that step's log_probs [N, W]
Recall = Callable[[tf.Tensor, Nest], tf.Tensor]


class Direction(NamedTuple):
    start: Nest  # [B, 1, ...]
    memory: Nest  # [B, ...]
    step: Step
    recall: Recall


class Problem(NamedTuple):
    forward: Direction
    backward: Direction | None
    min_lengths: tf.Tensor  # [B]
    full_stop: int


class Paths(NamedTuple):
    """`beam_size` slots for each article. One that holds no summary has no words and scores -inf."""

    ids: tf.Tensor  # [B, K, T] meaningless past the length, like the next two
    nodes: tf.Tensor  # [B, K, T]
    log_probs: tf.Tensor  # [B, K, T]
    lengths: tf.Tensor  # [B, K] without [STOP]
    stopped: tf.Tensor  # [B, K] 0 or 1
    score: tf.Tensor  # [B, K] what the search ranks by
    own_score: tf.Tensor  # [B, K] F, by the decoder that wrote it
