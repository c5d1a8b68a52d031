"""The training loss (See et al., Eq. 6, 7, 12 and 13; Al-Sabahi et al. weigh two of them by gamma)."""

import tensorflow as tf

from pgbidir.config import TrainConfig
from pgbidir.data.examples import Batch
from pgbidir.layers.attention import IMPOSSIBLE
from pgbidir.layers.decoder import Decoder, DecoderOutputs
from pgbidir.layers.pointer import is_possible, mix
from pgbidir.layers.projection import Words
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.special import START, UNK
from pgbidir.training.packing import packed_sum


def losses(
    network: PointerGenerator, batch: Batch, config: TrainConfig, coverage: bool
) -> dict[str, tf.Tensor]:
    """`total` is what training lowers: `loss`, plus the weighted `coverage_loss` if coverage is on."""
    mask = tf.sequence_mask(batch.target_lengths, batch.targets.shape[-1], tf.float32)  # [B, T]
    # The mean over examples of the mean over tokens; rows that only pad the batch have no tokens.
    weights = tf.math.divide_no_nan(mask, tf.reduce_sum(mask, axis=1, keepdims=True)) / batch.examples
    # Without the pointer, the 2017 code takes the mean over all the batch's tokens.
    word_weights = weights if network.config.pointer_gen else mask / batch.tokens

    shares = (config.gamma, 1 - config.gamma) if network.config.bidirectional else (1.0,)
    results = dict.fromkeys(("loss", "coverage_loss", "p_gen"), tf.constant(0.0))
    for i, (decoder, taught) in enumerate(
        zip(network.decoders, teacher_force(network, batch, coverage), strict=True)
    ):
        loss = _word_loss(decoder, taught, batch, batch.targets[:, i], word_weights)
        results[f"{decoder.name}_loss"] = loss
        results["loss"] += shares[i] * loss
        if coverage:
            results["coverage_loss"] += shares[i] * tf.reduce_sum(weights * _overlap(taught.log_attention))
        results["p_gen"] += shares[i] * tf.reduce_sum(weights * tf.sigmoid(taught.switch))
    return results | {"total": results["loss"] + config.cov_loss_wt * results["coverage_loss"]}


def teacher_force(network: PointerGenerator, batch: Batch, coverage: bool) -> list[DecoderOutputs]:
    """Feeds each decoder [START] and then its targets."""
    inputs = tf.pad(batch.targets[..., :-1], [[0, 0], [0, 0], [1, 0]], constant_values=START)
    steps = tf.reduce_max(batch.target_lengths)
    return [
        network.decoders[i].teacher_force(network.embed(inputs[:, i]), steps, state, memory, coverage)
        for i, (state, memory) in enumerate(
            network.encode(batch.source, batch.source_lengths, batch.source_features)
        )
    ]


def _overlap(log_attention: tf.Tensor) -> tf.Tensor:
    """sum_i min(a_i, coverage_i), with the coverage from before the step: [B, T, S] -> [B, T]."""
    attention = tf.exp(log_attention)
    return tf.reduce_sum(tf.minimum(attention, tf.cumsum(attention, axis=1, exclusive=True)), axis=-1)


def _word_loss(
    decoder: Decoder, taught: DecoderOutputs, batch: Batch, targets: tf.Tensor, weights: tf.Tensor
) -> tf.Tensor:
    """The sum of weights * -log P(target), both [B, T]. The extended distribution is never built."""
    projection, vocab_size = decoder.projection, decoder.config.vocab_size
    log_prob = projection.log_prob_tuned if decoder.tuned else projection.log_prob_plain
    shortlist = batch.shortlist if batch.shortlist.shape[0] else None

    def term(words: Words, output: tf.Tensor, targets: tf.Tensor, *pointing: tf.Tensor) -> tf.Tensor:
        ids = tf.where(targets < vocab_size, targets, UNK)
        generated = log_prob(output, words, ids if shortlist is None else tf.searchsorted(shortlist, ids))
        if not pointing:
            return -generated
        switch, copied = pointing
        # A word that can be neither generated nor copied, being outside a local window, counts as [UNK].
        only_copied = (targets >= vocab_size) & is_possible(copied)
        return -mix(switch, tf.where(only_copied, IMPOSSIBLE, generated), copied)

    per_token = [taught.output, targets]
    if decoder.pointer:
        copied = decoder.pointer.log_copy(taught.log_attention, batch.source, targets, targets < vocab_size)
        per_token += [taught.switch, copied]
    rows = [tf.reshape(values, [-1, *values.shape[2:]]) for values in per_token]
    words, weights = projection.words(shortlist), tf.reshape(weights, [-1])
    return (
        packed_sum(term, words, rows, weights)
        if decoder.tuned
        else tf.reduce_sum(weights * term(words, *rows))
    )
