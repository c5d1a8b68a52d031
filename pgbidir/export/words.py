"""Tokens to ids and back inside a graph: the twin of `Vocab.ids` and `number_source`."""

from typing import NamedTuple

import tensorflow as tf

from pgbidir.data.vocab import Vocab
from pgbidir.special import PAD, SPECIAL_WORDS, UNK


class Sources(NamedTuple):
    ids: tf.Tensor  # [B, S] temporary ones included
    lengths: tf.Tensor  # [B]
    own_words: tf.Tensor  # [B, S] the word of each temporary id, from V up; then empty strings


class Words:
    def __init__(self, vocab: Vocab) -> None:
        self.vocab, self._words = vocab, tf.constant(vocab.words)
        self._size, self.full_stop = len(vocab), vocab.full_stop
        # The special words are left out, so that a "[STOP]" in an article is just an unknown word.
        first = len(SPECIAL_WORDS)
        entries = tf.lookup.KeyValueTensorInitializer(self._words[first:], tf.range(first, len(vocab)))
        self.table = tf.lookup.StaticHashTable(entries, UNK)

    def number(self, tokens: tf.RaggedTensor, positions: int | tf.Tensor) -> Sources:
        """Gives ids to each article's first `positions` tokens."""
        lengths = tf.minimum(tf.cast(tokens.row_lengths(), tf.int32), positions)
        padded = tokens.to_tensor("", shape=tf.stack([tf.size(lengths), positions]))
        ids = tf.where(tf.sequence_mask(lengths, positions), self.table.lookup(padded), PAD)
        places = tf.cast(tf.where(ids == UNK), tf.int32)
        rows, unknown = places[:, 0], tf.gather_nd(padded, places)
        # The row's number in the key makes each row's numbers a run, in the order of first use.
        _, numbers = tf.unique(tf.strings.as_string(rows) + " " + unknown)
        numbers -= tf.gather(tf.math.segment_min(numbers, rows), rows)
        own_words = tf.tensor_scatter_nd_update(tf.zeros_like(padded), tf.stack([rows, numbers], 1), unknown)
        return Sources(tf.tensor_scatter_nd_update(ids, places, self._size + numbers), lengths, own_words)

    def spell(self, ids: tf.Tensor, own_words: tf.Tensor) -> tf.Tensor:
        """Turns ids [B, T] back into tokens, taking those of temporary ids from `own_words`."""
        known = tf.gather(self._words, tf.minimum(ids, self._size - 1))
        copied = tf.gather(own_words, tf.maximum(ids - self._size, 0), batch_dims=1)
        return tf.where(ids < self._size, known, copied)
