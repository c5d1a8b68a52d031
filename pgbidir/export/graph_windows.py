"""The twin of `inference.windows`, in stock TensorFlow ops."""

import tensorflow as tf

from pgbidir.export.search.tensors import nonzero
from pgbidir.inference import windows as plain
from pgbidir.special import UNK


def windows(tokens: tf.RaggedTensor, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Takes a text's sentences [M, None] and all its tokens' ids. Returns the windows' edges and links."""
    lengths, starts, total = tokens.row_lengths(), tokens.row_starts(), tf.size(ids, tf.int64)
    links = tf.gather(_links(tokens.values, ids), starts)
    sides = tf.minimum(tf.minimum(starts, total - starts), plain.REACH)
    valleys = _are_lowest(links, starts, total) & (starts > 0)
    is_cut = (total > plain.WINDOW) | tf.reduce_any(
        valleys & (links * plain.TOKENS_PER_LINK_IF_SHORT <= sides)
    )
    new_subject = (starts == 0) | (is_cut & valleys & (links * plain.TOKENS_PER_LINK <= sides))

    subjects = tf.cumsum(tf.cast(new_subject, tf.int32)) - 1
    sizes = tf.gather(tf.math.segment_sum(lengths, subjects), subjects)
    offsets = starts - tf.gather(tf.boolean_mask(starts, new_subject), subjects)
    parts = (2 * offsets + lengths) * -(-sizes // plain.WINDOW) // (2 * sizes)
    firsts = nonzero(new_subject | (parts != tf.roll(parts, 1, 0)))[:, 0]
    return tf.concat([firsts, [tf.size(lengths)]], axis=0), tf.gather(links, firsts)


def _links(tokens: tf.Tensor, ids: tf.Tensor) -> tf.Tensor:
    size, words = tf.size(ids, tf.int64), tf.unique(tokens, tf.int64).idx
    places = tf.where((ids >= plain.COMMON_WORDS) | (ids == UNK))[:, 0]
    # Keys of two words are always further apart than REACH.
    keys = tf.sort(tf.gather(words, places) * (size + plain.REACH) + places)
    linked, places = keys[1:] - keys[:-1] <= plain.REACH, keys % (size + plain.REACH)
    opens, closes = (tf.boolean_mask(ends, linked)[:, None] + 1 for ends in (places[:-1], places[1:]))
    ones = tf.ones_like(opens[:, 0])
    return tf.cumsum(tf.scatter_nd(opens, ones, [size + 1]) - tf.scatter_nd(closes, ones, [size + 1]))


def _are_lowest(links: tf.Tensor, starts: tf.Tensor, total: tf.Tensor) -> tf.Tensor:
    own, highest = links * total + starts, tf.fill([total + 1 + 2 * plain.VALLEY], tf.constant(tf.int64.max))
    places = plain.VALLEY + tf.concat([starts, [total]], axis=0)
    keys = tf.tensor_scatter_nd_update(highest, places[:, None], tf.pad(own, [[0, 1]], constant_values=-1))
    near = starts[:, None] + tf.range(2 * plain.VALLEY + 1, dtype=tf.int64)
    return tf.reduce_min(tf.gather(keys, near), axis=1) == own
