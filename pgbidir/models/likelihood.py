"""The likelihood objective (See et al., Eq. 6, 7, 12 and 13; Al-Sabahi et al. weigh two of them by gamma)."""

from typing import Any

import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.examples import Batch
from pgbidir.layers.decoder import BaseDecoder, DecoderOutputs
from pgbidir.layers.packing import weighted_sum
from pgbidir.layers.pointer import mix
from pgbidir.layers.projection import Words
from pgbidir.layers.rows import IMPOSSIBLE, is_possible
from pgbidir.models.base import Figures, Model
from pgbidir.special import UNK


def likelihood(
    model: Model, batch: Batch, outputs: dict[str, Any], training: bool, coverage: bool
) -> Figures:
    """Returns the losses. `total` is `loss`, plus the weighted `coverage_loss` if coverage is on."""
    config = model.config
    mask = tf.sequence_mask(batch.target_lengths, batch.targets.shape[-1], tf.float32)  # [B, T]
    # The mean over examples of the mean over tokens; rows that only pad the batch have no tokens.
    weights = tf.math.divide_no_nan(mask, tf.reduce_sum(mask, axis=1, keepdims=True)) / batch.examples
    # Without the pointer, the 2017 code takes the mean over all the batch's tokens.
    word_weights = weights if config.pointer_gen else mask / batch.tokens
    smoothing = config.label_smoothing if training else 0.0

    results = dict.fromkeys(("loss", "coverage_loss", "p_gen"), tf.constant(0.0))
    for i, (decoder, share) in enumerate(zip(model.decoders, decoder_shares(config), strict=True)):
        steps = outputs[f"{decoder.name}_decoder"]
        loss = word_loss(decoder, steps, batch, batch.targets[:, i], word_weights, smoothing)
        results[f"{decoder.name}_loss"] = loss
        results["loss"] += share * loss
        if coverage:
            results["coverage_loss"] += share * tf.reduce_sum(weights * _overlap(steps.log_attention))
        results["p_gen"] += share * tf.reduce_sum(weights * tf.sigmoid(steps.switch))
    return results | {"total": results["loss"] + config.cov_loss_wt * results["coverage_loss"]}


def decoder_shares(config: Config) -> tuple[float, ...]:
    """Returns each decoder's share of a loss."""
    return (config.gamma, 1 - config.gamma) if config.bidirectional else (1.0,)


def _overlap(log_attention: tf.Tensor) -> tf.Tensor:
    """Returns the coverage loss [B, T]: sum_i min(a_i, coverage_i), with the coverage before each step."""
    attention = tf.exp(log_attention)
    return tf.reduce_sum(tf.minimum(attention, tf.cumsum(attention, axis=1, exclusive=True)), axis=-1)


def word_loss(
    decoder: BaseDecoder,
    steps: DecoderOutputs,
    batch: Batch,
    targets: tf.Tensor,
    weights: tf.Tensor,
    smoothing: float = 0.0,
) -> tf.Tensor:
    """Returns the sum of weights * -log P(target), both [B, T]. A weight may be negative.

    With label `smoothing`, that share of each term is the mean of -log P_vocab over all words instead.
    """
    projection = decoder.projection
    vocab_size, tuned = projection.vocab_size, projection.kernels.tuned
    log_prob = projection.log_prob_tuned if tuned else projection.log_prob_plain
    shortlist = batch.shortlist if batch.shortlist.shape[0] else None

    def term(words: Words, output: tf.Tensor, targets: tf.Tensor, *pointing: tf.Tensor) -> tf.Tensor:
        ids = tf.where(targets < vocab_size, targets, UNK)
        ids = ids if shortlist is None else tf.searchsorted(shortlist, ids)
        total = generated = log_prob(output, words, ids)
        if pointing:
            switch, copied = pointing
            # A word that can be neither generated nor copied, as outside a local window, counts as [UNK].
            only_copied = (targets >= vocab_size) & is_possible(copied)
            total = mix(switch, tf.where(only_copied, IMPOSSIBLE, generated), copied)
        if smoothing:
            total += smoothing * (generated - projection.margin(output, words, ids) - total)
        return -total

    per_token = [steps.output, targets]
    if decoder.pointer:
        copied = decoder.pointer.log_copy(steps.log_attention, batch.source, targets, targets < vocab_size)
        per_token += [steps.switch, copied]
    return weighted_sum(term, projection.words(shortlist), per_token, weights, projection.kernels)
