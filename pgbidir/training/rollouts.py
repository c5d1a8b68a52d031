"""Summaries that a model writes inside a training step, through the `step` that searches use.

D is the number of decoders. No gradient flows through these functions.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import tensorflow as tf

from pgbidir.data.examples import Batch
from pgbidir.layers.attention import Memory
from pgbidir.layers.decoder import BaseDecoder, DecoderState, Starts
from pgbidir.layers.encoder import Directions
from pgbidir.layers.projection import Words
from pgbidir.layers.rows import rows_of
from pgbidir.models import Model
from pgbidir.models.pointer_generator import opening
from pgbidir.special import PAD, START, STOP

# A running sum or an argmax over all V is slow, so words are taken in blocks of one of these sizes.
_BLOCKS = range(192, 63, -8)

# From log P [B, K, W] and what is given for this step [B, ...], such as random numbers, to the words [B, K].
Choose = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]


class Written(NamedTuple):
    """Summaries as their decoder wrote them, so a backward one's are reversed."""

    ids: tf.Tensor  # [..., T] padded with [PAD]
    lengths: tf.Tensor  # [...] with [STOP], if it came in time; 0 in a row that only pads the batch


def starts_of(model: Model, batch: Batch, encoded: Directions | None = None) -> Starts:
    """Encodes what the generator reads of a batch, without dropout, for a softmax over all words.

    A model that `has_halves` can be given what its encoder has made of the batch already.
    """
    read, given = opening(batch, model.config), {"encoded": encoded} if encoded else {}
    starts = model.encode_for_search(read.source, read.source_lengths, read.source_features, **given)
    return [(state, memory._replace(shortlist=())) for state, memory in starts]


def write_greedily(model: Model, batch: Batch) -> Written:
    """Returns the forward decoder's greedy summaries [B, 1, 1, T]."""
    nothing = tf.zeros([batch.source.shape[0], 1, model.config.max_dec_steps])
    return _write(model, batch, lambda log_probs, _: _likeliest(log_probs[:, 0])[:, None], nothing, 1, [0])


def sample_and_greedy(
    model: Model,
    batch: Batch,
    uniforms: tf.Tensor,
    temperature: float = 1.0,
    encoded: Directions | None = None,
    decoders: Sequence[int] | None = None,
) -> Written:
    """Returns [B, D, K + 1, T]: each decoder's samples, drawn by `uniforms` [B, D, T, K], and its greedy.

    Given the numbers of some `decoders`, it returns only theirs.
    """

    def choose(log_probs: tf.Tensor, uniform: tf.Tensor) -> tf.Tensor:
        rows = tf.reshape(log_probs[:, :-1], [-1, log_probs.shape[-1]])
        sampled = tf.reshape(draw(_tempered(rows, temperature), tf.reshape(uniform, [-1])), uniform.shape)
        return tf.concat([sampled, _likeliest(log_probs[:, -1])[:, None]], axis=1)

    decoders = decoders or range(uniforms.shape[1])
    return _write(model, batch, choose, uniforms, uniforms.shape[-1] + 1, decoders, encoded)


def with_own_words(
    model: Model, batch: Batch, is_own: tf.Tensor, encoded: Directions | None = None
) -> tf.Tensor:
    """Returns the targets [B, 2, T], but where `is_own` [B, 2, T] with the decoder's likeliest word.

    That word follows from the mixed words before it, as in scheduled sampling (Bengio et al. 2015).
    """

    def choose(log_probs: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
        return tf.where(target < 0, _likeliest(log_probs[:, 0]), target)[:, None]

    fed, steps = tf.unstack(batch.targets, axis=1), tf.reduce_max(batch.target_lengths)
    given = tf.where(is_own, -1, batch.targets)
    for i, (state, memory) in enumerate(starts_of(model, batch, encoded)):
        decoder = model.decoders[i]
        loop = _Loop(model, decoder, decoder.projection.words(), memory, choose, given[:, i])
        fed[i] = loop.run(loop.first(state, 1), lambda draft: draft.step < steps).ids[:, 0]
    return tf.stack(fed, axis=1)


def draw(log_probs: tf.Tensor, uniforms: tf.Tensor) -> tf.Tensor:
    """Returns the word [N] at which the running sum of exp(log_probs) [N, W] passes `uniforms` [N]."""
    blocks = _in_blocks(tf.exp(log_probs), 0.0)
    sums = tf.reduce_sum(blocks, axis=2)
    block, rest = _passing(sums, uniforms * tf.reduce_sum(sums, axis=1))
    return block * blocks.shape[2] + _passing(tf.gather(blocks, block, batch_dims=1), rest)[0]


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
    """Gives the argmax [N] of log P [N, W]."""
    blocks, argmax = _in_blocks(log_probs, -float("inf")), partial(tf.argmax, axis=1, output_type=tf.int32)
    block = argmax(tf.reduce_max(blocks, axis=2))
    return block * blocks.shape[2] + argmax(tf.gather(blocks, block, batch_dims=1))


def _in_blocks(values: tf.Tensor, padding: float) -> tf.Tensor:
    rows, words = values.shape
    size = min(_BLOCKS, key=lambda size: -words % size)  # one that divides them saves a copy
    padded = tf.pad(values, [[0, 0], [0, -words % size]], constant_values=padding)
    return tf.reshape(padded, [rows, -1, size])


def _write(
    model: Model,
    batch: Batch,
    choose: Choose,
    given: tf.Tensor,
    hypotheses: int,
    decoders: Sequence[int],
    encoded: Directions | None = None,
) -> Written:
    """Runs each of `decoders` on its row of `given` [B, D, T, ...], until its summaries [B, K, T] stop."""
    limit, real = model.config.max_dec_steps, batch.target_lengths > 0
    starts, group, by_decoder = starts_of(model, batch, encoded), model.kernels.group_of(real.shape[0]), []
    for i in decoders:
        decoder, (state, memory) = model.decoders[i], starts[i]
        loop = _Loop(model, decoder, decoder.projection.words(), memory, choose, given[:, i])
        by_decoder.append(loop.finish(loop.first(state, hypotheses), real, group))
    ids = tf.stack(by_decoder, axis=1)
    lengths = tf.reduce_min(tf.where(tf.equal(ids, STOP), tf.range(limit) + 1, limit), axis=-1)
    lengths = tf.where(real[:, None, None], lengths, 0)
    return Written(tf.where(tf.sequence_mask(lengths, limit), ids, PAD), lengths)


class _Drafts(NamedTuple):
    """K summaries of each article, as far as they are written."""

    step: tf.Tensor
    ids: tf.Tensor  # [B, K, T]
    last: tf.Tensor  # [B, K]
    state: DecoderState  # [B * K, ...]


class _Loop(NamedTuple):
    """Feeds a decoder the words that `choose` picks."""

    model: Model
    decoder: BaseDecoder
    words: Words  # the projection's rows, which may be costly to make
    memory: Memory
    choose: Choose
    given: tf.Tensor  # [B, T, ...]

    def first(self, state: DecoderState, hypotheses: int) -> _Drafts:
        articles, limit = self.given.shape[:2]
        state = tf.nest.map_structure(lambda part: tf.repeat(part, hypotheses, axis=0), state)
        empty, last = tf.fill([articles, hypotheses, limit], PAD), tf.fill([articles, hypotheses], START)
        return _Drafts(tf.constant(0), empty, last, state)

    def run(self, drafts: _Drafts, goes_on: Callable[[_Drafts], tf.Tensor]) -> _Drafts:
        articles, hypotheses, limit = drafts.ids.shape
        config, memory = self.model.config, self.memory._replace(words=self.words)
        width = config.vocab_size + (memory.mask.shape[1] if config.pointer_gen else 0)

        def advance(drafts: _Drafts) -> list[_Drafts]:
            t, ids, last, state = drafts
            embedded = self.model.embed(tf.reshape(last, [-1]))
            log_probs, after, readout = self.decoder.step(embedded, state, memory)
            if self.model.search_weights():  # a loss does not see them, so its samples must not either
                log_probs = self.decoder.distribution(readout, memory)
            log_probs = tf.reshape(log_probs, [articles, hypotheses, width])
            words = self.choose(log_probs, tf.gather(self.given, t, axis=1))
            after = tf.nest.map_structure(lambda new, old: tf.ensure_shape(new, old.shape), after, state)
            ids = tf.where(tf.equal(tf.range(limit), t), words[..., None], ids)
            return [_Drafts(t + 1, ids, words, after)]

        return tf.while_loop(lambda drafts: (drafts.step < limit) & goes_on(drafts), advance, [drafts])[0]

    def finish(self, drafts: _Drafts, real: tf.Tensor, group: int) -> tf.Tensor:
        """Returns ids [B, K, T] once the `real` articles' summaries have all stopped.

        Each time that a `group` of articles is done, the rest go on in a smaller loop.
        """
        articles, hypotheses = drafts.last.shape
        left = max(articles - group, 0)

        def unfinished(drafts: _Drafts) -> tf.Tensor:
            is_open = tf.reduce_any(tf.reduce_all(tf.not_equal(drafts.ids, STOP), axis=2), axis=1)
            return tf.cast(is_open & real, tf.int32)

        drafts = self.run(drafts, lambda drafts: tf.reduce_sum(unfinished(drafts)) > left)
        if not left:
            return drafts.ids
        kept = tf.argsort(-unfinished(drafts), stable=True)[:left]
        rows = tf.reshape(kept[:, None] * hypotheses + tf.range(hypotheses), [-1])
        ids, last, memory, given = rows_of((drafts.ids, drafts.last, self.memory, self.given), kept)
        rest = _Drafts(drafts.step, ids, last, rows_of(drafts.state, rows))
        finished = self._replace(memory=memory, given=given).finish(rest, rows_of(real, kept), group)
        return tf.tensor_scatter_nd_update(drafts.ids, kept[:, None], finished)
