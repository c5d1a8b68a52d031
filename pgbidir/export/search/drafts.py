"""The backward decoder's summaries, kept so that it can be asked about any place in them."""

from typing import NamedTuple

import tensorflow as tf

from pgbidir.export.search.scoring import double
from pgbidir.export.search.seam import Nest, Paths, Recall
from pgbidir.search.drafts import NO_WORD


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
