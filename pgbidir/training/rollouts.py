"""Summaries that a model writes inside a training step, through the `step` that searches use.

D is the number of decoders. No gradient flows through these functions.
"""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from pgbidir.data.examples import Batch
from pgbidir.layers.decoder import BaseDecoder, DecoderState, Starts
from pgbidir.models import Model
from pgbidir.models.pointer_generator import opening
from pgbidir.special import PAD, START, STOP

_BLOCK = 128  # words whose probabilities are added up at once: a running sum over all V is slow

Choose = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]  # the step, log P [B, K, W] -> the words [B, K]


class Written(NamedTuple):
    """Summaries as their decoder wrote them, so a backward one's are reversed."""

    ids: tf.Tensor  # [..., T] padded with [PAD]
    lengths: tf.Tensor  # [...] with [STOP], if it came in time; 0 in a row that only pads the batch


def starts_of(model: Model, batch: Batch) -> Starts:
    """Encodes what the generator reads of a batch, without dropout, for a softmax over all words."""
    read = opening(batch, model.config)
    starts = model.encode_for_search(read.source, read.source_lengths, read.source_features)
    return [(state, memory._replace(shortlist=())) for state, memory in starts]


def write_greedily(model: Model, batch: Batch) -> Written:
    """Returns the forward decoder's greedy summaries [B, 1, 1, T]."""
    return _write(model, batch, [lambda t, log_probs: _likeliest(log_probs)], hypotheses=1)


def sample_and_greedy(model: Model, batch: Batch, uniforms: tf.Tensor, temperature: float = 1.0) -> Written:
    """Returns [B, D, 2, T]: each decoder's sample, drawn by `uniforms` [B, D, T], and its greedy summary."""

    def chooser(own: tf.Tensor) -> Choose:
        def choose(t: tf.Tensor, log_probs: tf.Tensor) -> tf.Tensor:
            sampled = draw(_tempered(log_probs[:, 0], temperature), tf.gather(own, t, axis=1))
            return tf.stack([sampled, _likeliest(log_probs[:, 1])], axis=1)

        return choose

    return _write(model, batch, list(map(chooser, tf.unstack(uniforms, axis=1))), hypotheses=2)


def with_own_words(model: Model, batch: Batch, is_own: tf.Tensor) -> tf.Tensor:
    """Returns the targets [B, 2, T], but where `is_own` [B, 2, T] with the decoder's likeliest word.

    That word follows from the mixed words before it, as in scheduled sampling (Bengio et al. 2015).
    """
    fed, steps = tf.unstack(batch.targets, axis=1), tf.reduce_max(batch.target_lengths)
    for i, (decoder, start) in enumerate(zip(model.decoders, starts_of(model, batch), strict=True)):

        def choose(t: tf.Tensor, log_probs: tf.Tensor, i: int = i) -> tf.Tensor:
            own, target = (tf.gather(array[:, i], t, axis=1)[:, None] for array in (is_own, batch.targets))
            return tf.where(own, _likeliest(log_probs), target)

        ids = _decode(model, decoder, start, choose, 1, batch.targets.shape[-1], lambda t, ids: t < steps)
        fed[i] = ids[:, 0]
    return tf.stack(fed, axis=1)


def draw(log_probs: tf.Tensor, uniforms: tf.Tensor) -> tf.Tensor:
    """Returns the word [N] at which the running sum of exp(log_probs) [N, W] passes `uniforms` [N]."""
    rows, words = log_probs.shape
    blocks = tf.reshape(tf.pad(tf.exp(log_probs), [[0, 0], [0, -words % _BLOCK]]), [rows, -1, _BLOCK])
    sums = tf.reduce_sum(blocks, axis=2)
    block, rest = _passing(sums, uniforms * tf.reduce_sum(sums, axis=1))
    return block * _BLOCK + _passing(tf.gather(blocks, block, batch_dims=1), rest)[0]


def _passing(masses: tf.Tensor, level: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Finds the last column that has mass and starts at or below `level`, and how far into it that lies."""
    before = tf.cumsum(masses, axis=1, exclusive=True)
    reached = (before <= level[:, None]) & (masses > 0)  # so that rounding never picks an impossible word
    column = tf.reduce_max(tf.where(reached, tf.range(masses.shape[1]), 0), axis=1)
    return column, level - tf.gather(before, column, batch_dims=1)


def _tempered(log_probs: tf.Tensor, temperature: float) -> tf.Tensor:
    """Divides log P [N, W] by the temperature. A row's best is made 0, or all its exp could underflow."""
    if temperature == 1:
        return log_probs
    return (log_probs - tf.reduce_max(log_probs, axis=1, keepdims=True)) / temperature


def _likeliest(log_probs: tf.Tensor) -> tf.Tensor:
    return tf.argmax(log_probs, axis=-1, output_type=tf.int32)


def _write(model: Model, batch: Batch, choosers: list[Choose], hypotheses: int) -> Written:
    """Runs a decoder for each chooser until all its summaries [B, K, T] have stopped."""
    limit, real = model.config.max_dec_steps, (batch.target_lengths > 0)[:, None]

    def goes_on(t: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
        return (t < limit) & tf.reduce_any(real & tf.reduce_all(tf.not_equal(ids, STOP), axis=-1))

    parts = zip(model.decoders, starts_of(model, batch), choosers, strict=False)
    ids = tf.stack([_decode(model, *part, hypotheses, limit, goes_on) for part in parts], axis=1)
    lengths = tf.reduce_min(tf.where(tf.equal(ids, STOP), tf.range(limit) + 1, limit), axis=-1)
    lengths = tf.where(real[..., None], lengths, 0)
    return Written(tf.where(tf.sequence_mask(lengths, limit), ids, PAD), lengths)


def _decode(
    model: Model,
    decoder: BaseDecoder,
    start: tuple,
    choose: Choose,
    hypotheses: int,
    limit: int,
    goes_on: Callable,
) -> tf.Tensor:
    """Feeds a decoder the words that `choose` picks while `goes_on(step, ids)`, and returns ids [B, K, T]."""
    first, memory = start
    articles, memory = memory.mask.shape[0], memory._replace(words=decoder.projection.words())

    def advance(t: tf.Tensor, ids: tf.Tensor, last: tf.Tensor, state: DecoderState) -> tuple:
        log_probs, after, _ = decoder.step(model.embed(tf.reshape(last, [-1])), state, memory)
        width = model.config.vocab_size + (memory.mask.shape[1] if model.config.pointer_gen else 0)
        words = choose(t, tf.reshape(log_probs, [articles, hypotheses, width]))
        after = tf.nest.map_structure(lambda new, old: tf.ensure_shape(new, old.shape), after, state)
        return t + 1, tf.where(tf.equal(tf.range(limit), t), words[..., None], ids), words, after

    state = tf.nest.map_structure(lambda part: tf.repeat(part, hypotheses, axis=0), first)
    empty, last = tf.fill([articles, hypotheses, limit], PAD), tf.fill([articles, hypotheses], START)
    return tf.while_loop(lambda t, ids, *_: goes_on(t, ids), advance, (0, empty, last, state))[1]
