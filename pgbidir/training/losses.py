"""The training loss (See et al., Eq. 6, 7, 12 and 13; Al-Sabahi et al. weigh two of them by gamma)."""

import tensorflow as tf

from pgbidir.config import TrainConfig
from pgbidir.data.examples import Batch
from pgbidir.model.attention import IMPOSSIBLE
from pgbidir.model.decoder import Decoder, Taught
from pgbidir.model.network import Network
from pgbidir.model.pointer import log_copy, mix
from pgbidir.special import START
from pgbidir.training.packing import packed_sum


def losses(network: Network, batch: Batch, config: TrainConfig, coverage: bool) -> dict[str, tf.Tensor]:
    """`total` is what training lowers: `loss`, plus the weighted `coverage_loss` if coverage is on."""
    mask = tf.sequence_mask(batch.target_lengths, batch.targets.shape[-1], tf.float32)  # [B, T]
    # The mean over examples of the mean over tokens; rows that only pad the batch have no tokens.
    weights = tf.math.divide_no_nan(mask, tf.reduce_sum(mask, axis=1, keepdims=True)) / batch.examples
    # Without the pointer, the 2017 code takes the mean over all the batch's tokens.
    word_weights = weights if network.config.pointer_gen else mask / batch.tokens

    shares = (config.gamma, 1 - config.gamma) if network.config.bidirectional else (1.0,)
    results = dict.fromkeys(("loss", "coverage_loss", "p_gen"), tf.constant(0.0))
    for i, (decoder, taught) in enumerate(
        zip(network.decoders, teach(network, batch, coverage), strict=True)
    ):
        loss = -_log_likelihood(
            decoder, taught, batch.source, batch.targets[:, i], word_weights, network.tuned
        )
        results[f"{decoder.name}_loss"] = loss
        results["loss"] += shares[i] * loss
        if coverage:
            results["coverage_loss"] += shares[i] * tf.reduce_sum(weights * _overlap(taught.log_attention))
        p_gen = 1.0 if taught.switch is None else tf.sigmoid(taught.switch)
        results["p_gen"] += shares[i] * tf.reduce_sum(weights * p_gen)
    return results | {"total": results["loss"] + config.cov_loss_wt * results["coverage_loss"]}


def teach(network: Network, batch: Batch, coverage: bool) -> list[Taught]:
    """Feeds each decoder [START] and then its targets."""
    inputs = tf.pad(batch.targets[..., :-1], [[0, 0], [0, 0], [1, 0]], constant_values=START)
    steps = tf.reduce_max(batch.target_lengths)
    return [
        network.decoders[i].teach(network.embed(inputs[:, i]), steps, state, memory, coverage)
        for i, (state, memory) in enumerate(network.encode(batch.source, batch.source_lengths))
    ]


def _overlap(log_attention: tf.Tensor) -> tf.Tensor:
    """sum_i min(a_i, coverage_i), with the coverage from before the step: [B, T, S] -> [B, T]."""
    attention = tf.exp(log_attention)
    return tf.reduce_sum(tf.minimum(attention, tf.cumsum(attention, axis=1, exclusive=True)), axis=-1)


def _log_likelihood(
    decoder: Decoder, taught: Taught, source: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor, tuned: bool
) -> tf.Tensor:
    """sum of weights * log P(target), for targets and weights [B, T]."""
    per_token = [taught.output, targets]
    if taught.switch is not None:
        per_token += [taught.switch, log_copy(taught.log_attention, source, targets)]
    rows = [tf.reshape(values, [-1, *values.shape[2:]]) for values in per_token]
    shared = [decoder.projection.matrix(), tf.convert_to_tensor(decoder.projection.bias)]
    weights = tf.reshape(weights, [-1])
    if tuned:
        return packed_sum(_log_prob, shared, rows, weights)
    return tf.reduce_sum(weights * _log_prob(*shared, *rows))


def _log_prob(
    kernel: tf.Tensor,
    bias: tf.Tensor,
    output: tf.Tensor,
    targets: tf.Tensor,
    switch: tf.Tensor | None = None,
    log_copied: tf.Tensor | None = None,
) -> tf.Tensor:
    """log P of the targets [N] alone: the extended distribution is never built."""
    known = targets < bias.shape[0]
    generated = -tf.nn.sparse_softmax_cross_entropy_with_logits(
        tf.where(known, targets, 0), output @ kernel + bias
    )
    return generated if switch is None else mix(switch, tf.where(known, generated, IMPOSSIBLE), log_copied)
