"""The backward decoder's summaries, and where in each of them a forward prefix's next word belongs.

Both alignments take prefixes [A, K, t] and drafts [A, D, N], and give places [A, K, D].
"""

from typing import NamedTuple

import tensorflow as tf

from pgbidir.export.search.scoring import double
from pgbidir.export.search.seam import Nest, Paths, Recall
from pgbidir.search.drafts import LONGEST_MATCH, NO_WORD

_BEGINNING = -2  # matches itself like a word, so that an empty prefix points at a draft's first word
_NOTHING = -3  # stands before a prefix's beginning, and matches nothing


class Drafts(NamedTuple):
    lengths: tf.Tensor  # [B, D]
    ids: tf.Tensor  # [B, D, N] in reading order, padded with NO_WORD
    means: tf.Tensor  # [B, D, N] mean log-probability of the words after a place; at the last, of all
    nodes: tf.Tensor  # [B, D, N] the node that wrote each word
    states: Nest  # by node
    recall: Recall


def gather_drafts(paths: Paths, states: Nest, recall: Recall) -> Drafts:
    places = tf.range(tf.maximum(tf.reduce_max(paths.lengths), 1))
    lengths = paths.lengths[:, :, None]

    def back_from(end: tf.Tensor, history: tf.Tensor) -> tf.Tensor:
        return tf.gather(history, (end - places) % tf.maximum(lengths, 1), batch_dims=2)

    # A path runs from the last word to the first, so its running mean is that of what follows.
    running = tf.cumsum(paths.log_probs, axis=-1) / double(tf.range(tf.shape(paths.ids)[-1]) + 1)
    ids = tf.where(places < lengths, back_from(lengths - 1, paths.ids), NO_WORD)
    means, nodes = back_from(lengths - 2, running), back_from(lengths - 1, paths.nodes)
    return Drafts(paths.lengths, ids, means, nodes, states, recall)


def by_position(prefixes: tf.Tensor, drafts: tf.Tensor) -> tf.Tensor:
    articles, slots, written = tf.unstack(tf.shape(prefixes))
    return tf.fill([articles, slots, tf.shape(drafts)[1]], written)


def by_content(prefixes: tf.Tensor, drafts: tf.Tensor) -> tf.Tensor:
    """Finds the place after the longest match of a prefix's end. Of equals, that nearest its length wins."""
    written, longest = tf.shape(prefixes)[-1], tf.shape(drafts)[-1]
    matches = _match_lengths(_with_margin(prefixes, _NOTHING), _with_margin(drafts, NO_WORD))
    places = tf.range(longest + 1)
    remoteness = 2 * tf.abs(places - written) + tf.cast(places > written, tf.int32)  # no two are equal
    best = tf.argmax(matches * (tf.reduce_max(remoteness) + 1) - remoteness, axis=-1, output_type=tf.int32)
    return tf.where(tf.reduce_max(matches, axis=-1) > 0, best, longest)


def _match_lengths(prefixes: tf.Tensor, drafts: tf.Tensor) -> tf.Tensor:
    """Counts the prefix's last words that a draft has before each of its places: [A, K, D, N + 1]."""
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
