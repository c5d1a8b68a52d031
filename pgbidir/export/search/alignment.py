"""Where in each draft a prefix's next word belongs: prefixes [A, K, t], drafts [A, D, N] -> [A, K, D]."""

import tensorflow as tf

from pgbidir.search.alignment import LONGEST_MATCH
from pgbidir.search.drafts import NO_WORD

_BEGINNING = -2  # matches itself like a word, so that an empty prefix points at a draft's first word
_NOTHING = -3  # stands before a prefix's beginning, and matches nothing


def by_position(prefixes: tf.Tensor, drafts: tf.Tensor) -> tf.Tensor:
    articles, slots, written = tf.unstack(tf.shape(prefixes))
    return tf.fill([articles, slots, tf.shape(drafts)[1]], written)


def by_content(prefixes: tf.Tensor, drafts: tf.Tensor) -> tf.Tensor:
    """The place after the longest match of the prefix's last words; of equals, the nearest to its length."""
    written, longest = tf.shape(prefixes)[-1], tf.shape(drafts)[-1]
    matches = _match_lengths(_with_margin(prefixes, _NOTHING), _with_margin(drafts, NO_WORD))
    places = tf.range(longest + 1)
    remoteness = 2 * tf.abs(places - written) + tf.cast(places > written, tf.int32)  # no two are equal
    best = tf.argmax(matches * (tf.reduce_max(remoteness) + 1) - remoteness, axis=-1, output_type=tf.int32)
    return tf.where(tf.reduce_max(matches, axis=-1) > 0, best, longest)


def _match_lengths(prefixes: tf.Tensor, drafts: tf.Tensor) -> tf.Tensor:
    """How many of each prefix's last words a draft has before each of its places: [A, K, D, N + 1]."""
    end = tf.shape(drafts)[-1]
    unbroken, lengths = tf.constant(True), tf.constant(0)
    for back in range(LONGEST_MATCH):
        earlier = drafts[:, None, :, LONGEST_MATCH - back : end - back]
        unbroken &= earlier == prefixes[:, :, -1 - back, None, None]
        lengths += tf.cast(unbroken, tf.int32)
    return lengths


def _with_margin(ids: tf.Tensor, filler: int) -> tf.Tensor:
    begun = tf.pad(ids, [[0, 0], [0, 0], [1, 0]], constant_values=_BEGINNING)
    return tf.pad(begun, [[0, 0], [0, 0], [LONGEST_MATCH, 0]], constant_values=filler)


ALIGNMENTS = {"position": by_position, "content": by_content}
