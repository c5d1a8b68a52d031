"""The loss whose gradient makes samples likelier or less likely, by their rewards (REINFORCE)."""

from collections.abc import Sequence
from functools import partial

import tensorflow as tf

from pgbidir.data.examples import Batch
from pgbidir.layers.attention import Memory
from pgbidir.layers.decoder import BaseDecoder, DecoderOutputs, DecoderState, Readout
from pgbidir.layers.encoder import Directions
from pgbidir.layers.packing import weighted_sum
from pgbidir.layers.projection import Words
from pgbidir.layers.rows import after_start, is_possible, rows_of
from pgbidir.models import Model
from pgbidir.models.likelihood import decoder_shares, word_loss
from pgbidir.training.rollouts import Written, starts_of


def advantages_of(rewards: tf.Tensor) -> tf.Tensor:
    """Returns each sample's reward [..., K] less the mean of the other K in `rewards` [..., K + 1].

    The last is the greedy summary's. A baseline that left a sample's own reward in would shrink the gradient.
    """
    gaps = rewards[..., :-1, None] - rewards[..., None, :]
    return tf.reduce_sum(gaps, axis=-1) / (rewards.shape[-1] - 1)


def policy_loss(
    model: Model,
    batch: Batch,
    samples: Written,
    advantages: tf.Tensor,
    coverage: bool,
    temperature: float = 1.0,
    encoded: Directions | None = None,
    decoders: Sequence[int] | None = None,
) -> tf.Tensor:
    """Returns the mean of -advantage [B, D, K] * log P(sample [B, D, K, T]), with the decoders weighted.

    Given the numbers of some `decoders`, it returns only their share.
    """
    count, limit = samples.ids.shape[2:]
    weights = tf.sequence_mask(samples.lengths, limit, tf.float32) * advantages[..., None]
    weights /= batch.examples * count
    starts, shares, losses = starts_of(model, batch, encoded), decoder_shares(model.config), []
    for i in decoders or range(len(starts)):
        decoder, lengths = model.decoders[i], tf.reshape(samples.lengths[:, i], [-1])
        order = tf.argsort(lengths, stable=True)
        rows = [tf.reshape(values[:, i], [-1, limit]) for values in (samples.ids, weights)]
        ids, own_weights, lengths = rows_of([*rows, lengths], order)
        embedded, (state, memory) = model.embed(after_start(ids)), rows_of(starts[i], order // count)
        steps = _teacher_force_by_length(decoder, embedded, lengths, state, memory, coverage)
        read = batch._replace(source=memory.source, shortlist=tf.zeros([0], tf.int32))
        loss = word_loss if temperature == 1 else partial(_tempered_word_loss, temperature=temperature)
        losses.append(shares[i] * loss(decoder, steps, read, ids, own_weights))
    return tf.add_n(losses)


def _teacher_force_by_length(
    decoder: BaseDecoder,
    embedded: tf.Tensor,
    lengths: tf.Tensor,
    state: DecoderState,
    memory: Memory,
    coverage: bool,
) -> DecoderOutputs:
    """Runs rows whose `lengths` [N] rise, in groups that each stop at their own longest.

    A batch's references are all about as long, but its samples are not.
    """
    rows = lengths.shape[0]
    size = decoder.projection.kernels.group_of(rows) if decoder.stops_at_steps else rows

    def group(first: int) -> DecoderOutputs:
        own = partial(tf.nest.map_structure, lambda part: part[first : first + size])
        longest = tf.reduce_max(own(lengths))
        return decoder.teacher_force(own(embedded), longest, own(state), own(memory), coverage)

    return tf.nest.map_structure(lambda *parts: tf.concat(parts, axis=0), *map(group, range(0, rows, size)))


def _tempered_word_loss(
    decoder: BaseDecoder,
    steps: DecoderOutputs,
    batch: Batch,
    targets: tf.Tensor,
    weights: tf.Tensor,
    temperature: float,
) -> tf.Tensor:
    """Gives `word_loss` under softmax(log P / temperature), for which it needs every word's probability."""

    def term(words: Words, targets: tf.Tensor, output: tf.Tensor, *pointing: tf.Tensor) -> tf.Tensor:
        switch, attention, source = pointing or (None, None, None)
        memory = Memory((), (), (), source, words=words)
        log_probs = decoder.distribution(Readout(output, switch, attention), memory)
        log_prob = tf.gather(tf.nn.log_softmax(log_probs / temperature), targets, batch_dims=1)
        return -tf.where(is_possible(log_prob), log_prob, 0.0)  # [PAD]'s weight of 0, times -inf, is NaN

    per_token = [targets, steps.output]
    if decoder.pointer:
        sources = tf.broadcast_to(batch.source[:, None], steps.log_attention.shape)
        per_token += [steps.switch, tf.exp(steps.log_attention), sources]
    return weighted_sum(term, decoder.projection.words(), per_token, weights, decoder.projection.kernels)
