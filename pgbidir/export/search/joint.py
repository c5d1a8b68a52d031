"""Ranking whole summaries by both decoders: J = gamma F_f + (1 - gamma) F_b."""

import tensorflow as tf

from pgbidir.config import SearchConfig
from pgbidir.export.search.scoring import NEVER, double, mix, score
from pgbidir.export.search.seam import Direction, Nest, Paths
from pgbidir.export.search.tensors import best_first, by_article, flat, slots_of, varying
from pgbidir.special import START, STOP


def rank_jointly(summaries: Paths, backward: Direction, config: SearchConfig) -> Paths:
    backward_score = _force(backward, mirrored(summaries), config)
    joint = mix(config.forward_share, summaries.own_score, backward_score)
    # If the backward decoder rules out every one, the forward decoder's ranking is all that there is.
    scores = tf.where(tf.reduce_any(joint > NEVER, axis=1, keepdims=True), joint, summaries.own_score)
    return slots_of(summaries._replace(score=scores), best_first(scores))


def mirrored(paths: Paths) -> Paths:
    """Reverses each summary's `ids`."""
    ids = tf.reverse_sequence(flat(paths.ids), flat(paths.lengths), seq_axis=1)
    return paths._replace(ids=by_article(ids, paths.ids))


def _force(direction: Direction, given: Paths, config: SearchConfig) -> tf.Tensor:
    """Returns this decoder's scores [B, K] of summaries that are fed to it."""
    steps = given.lengths + given.stopped

    def advance(
        t: tf.Tensor, last_ids: tf.Tensor, state: Nest, total: tf.Tensor, coverage: tf.Tensor
    ) -> Nest:
        log_probs, state, attention = direction.step(last_ids, state, direction.memory)
        ids = tf.where(t < given.lengths, given.ids[:, :, t], STOP)
        log_prob = tf.gather(log_probs, ids, batch_dims=2)
        total = tf.where(t < steps, total + double(log_prob), total)
        coverage = tf.where((t < steps)[:, :, None], coverage + double(attention), coverage)
        return t + 1, ids, state, total, coverage

    state, total = slots_of(direction.start, tf.zeros_like(steps)), tf.zeros_like(given.score)
    start = tf.constant(0), tf.fill(tf.shape(steps), START), state, total, total[:, :, None]
    shapes = *varying(start[:-1], 2), varying(start[-1], 3)
    *_, total, coverage = tf.while_loop(lambda t, *_: t < tf.reduce_max(steps), advance, start, shapes)
    return score(total, steps, coverage, config)
