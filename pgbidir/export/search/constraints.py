"""The words that a hypothesis may not take next."""

import tensorflow as tf

from pgbidir.config import SearchConfig
from pgbidir.export.search.tensors import nonzero
from pgbidir.special import STOP, UNK


def blocked_words(ids: tf.Tensor, full_stop: int, config: SearchConfig) -> tf.Tensor:
    """ids [R, t] -> [n, 2] rows and words. [STOP] is always one: it is a candidate of its own."""
    rows = tf.range(tf.shape(ids)[0])
    always = (STOP, UNK) if config.block_unk else (STOP,)
    blocked = [tf.stack([rows, tf.fill(tf.shape(rows), word)], axis=1) for word in always]
    if config.block_ngram:
        blocked.append(_repeats(ids, config.block_ngram, full_stop))
    return tf.concat(blocked, axis=0)


def _repeats(ids: tf.Tensor, n: int, full_stop: int) -> tf.Tensor:
    starts = tf.range(tf.maximum(tf.shape(ids)[1] - n + 1, 0))
    ngrams = tf.gather(ids, starts[:, None] + tf.range(n), axis=1)  # [R, t - n + 1, n]
    repeated = tf.reduce_all(ngrams[:, :, :-1] == ngrams[:, -1:, 1:], axis=-1)
    places = nonzero(repeated & tf.reduce_all(ngrams != full_stop, axis=-1))
    return tf.stack([places[:, 0], tf.gather_nd(ngrams[:, :, -1], places)], axis=1)
