"""Bidirectional beam search (Al-Sabahi et al., Eq. 17): a forward expansion that consults backward drafts.

Shapes: R = A * K prefixes, and D drafts for each.
"""

from typing import NamedTuple

import tensorflow as tf

from pgbidir.config import SearchConfig
from pgbidir.export.search.beam import Beam, Candidates, Live, likeliest
from pgbidir.export.search.drafts import ALIGNMENTS, Drafts
from pgbidir.export.search.scoring import NEVER, double, mix
from pgbidir.export.search.tensors import append, by_article, flat, rows_of
from pgbidir.export.search.top_k import Blocks
from pgbidir.search.bbs import NO_NODE
from pgbidir.special import STOP


class BackwardTerm(NamedTuple):
    """max_k R_k(t, w), computed only for the words that are asked about."""

    words: Blocks  # the backward decoder's distributions
    pointers: tf.Tensor  # [R, D] the row of `words` for each prefix and draft
    futures: tf.Tensor  # [R, D] the second term of R_k; -inf where the prefix has no place in the draft

    def bounds(self) -> tf.Tensor:
        """Returns an upper bound [R, M] of the term in each block of words."""
        return tf.reduce_max(tf.gather(self.words.maxima, self.pointers) + self.futures[:, :, None], axis=1)

    def read(self, prefixes: tf.Tensor, blocks: tf.Tensor) -> tf.Tensor:
        """Returns the term [..., BLOCK] for these prefixes [...] and blocks of words [...]."""
        pointers, futures = rows_of((self.pointers, self.futures), prefixes)
        return tf.reduce_max(self.words.read(pointers, blocks[..., None]) + futures[..., None], axis=-2)

    def of(self, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the term for `ids` [R, C], and log p_b under the draft that gives it."""
        log_probs = self.words.at(self.pointers[:, None], ids[:, :, None])  # [R, C, D]
        terms, best = tf.math.top_k(log_probs + self.futures[:, None])
        return terms[:, :, 0], tf.gather(log_probs, best, batch_dims=2)[:, :, 0]


def expand_with_drafts(
    drafts: Drafts,
    config: SearchConfig,
    beam: Beam,
    live: Live,
    words: Blocks,
    stop: tf.Tensor,
    beam_size: int,
) -> Candidates:
    gamma = config.forward_share
    nodes, futures = _consult(drafts, beam.ids, live.articles, config.bbs_align)
    placed = tf.reduce_any(nodes != NO_NODE, axis=-1, keepdims=True)  # [A, K, 1]
    plain = likeliest(beam, live, words, stop, beam_size)

    def consulted() -> Candidates:
        term = _backward_term(drafts, live.articles, nodes, futures)
        ids, forward = (by_article(part, stop) for part in _best_words(words, term, gamma, beam_size))
        ids = tf.where(placed, append(ids, tf.fill(tf.shape(stop), STOP)), plain.ids)
        forward = tf.where(placed, append(forward, stop), plain.log_probs)
        # log p_f stands in for the backward decoder where a prefix has no place, or no word to take.
        heard = placed & (forward[:, :, :1] > NEVER)
        terms, backward = (tf.where(heard, part, forward) for part in _with_stop(term, ids))
        gains = tf.where(placed, mix(gamma, forward, backward), forward)
        guided = tf.reduce_any(placed, axis=1, keepdims=True)  # elsewhere the forward score ranks alone
        totals = tf.where(guided, mix(gamma, beam.total[:, :, None] + forward, terms), plain.totals)
        return Candidates(ids, forward, gains, totals)

    return tf.cond(tf.reduce_any(placed), consulted, lambda: plain)


def _consult(
    drafts: Drafts, prefixes: tf.Tensor, articles: tf.Tensor, alignment: str
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the node that each prefix points at in each draft, and that draft's future: both [A, K, D]."""
    lengths = tf.gather(drafts.lengths, articles)[:, None]  # [A, 1, D]
    places = ALIGNMENTS[alignment](prefixes, tf.gather(drafts.ids, articles))
    placed = places < lengths
    _, count, longest = tf.unstack(tf.shape(drafts.ids))
    at = (articles[:, None, None] * count + tf.range(count)) * longest + tf.where(placed, places, 0)
    means, nodes = (tf.gather(tf.reshape(part, [-1]), at) for part in (drafts.means, drafts.nodes))
    words_to_come = tf.reduce_max(lengths, axis=-1, keepdims=True) - tf.shape(prefixes)[-1] - 1  # N - t
    futures = tf.where(placed, double(tf.maximum(words_to_come, 0)) * means, NEVER)
    futures = tf.where(placed, futures - tf.reduce_max(futures, axis=-1, keepdims=True), NEVER)
    return tf.where(placed, nodes, NO_NODE), futures


def _backward_term(drafts: Drafts, articles: tf.Tensor, nodes: tf.Tensor, futures: tf.Tensor) -> BackwardTerm:
    """Recalls each distinct node once."""
    # Any node of the same article can stand in for a missing one, since its future is -inf.
    spare = tf.maximum(tf.reduce_max(nodes, axis=[1, 2]), articles)[:, None, None]
    distinct, numbers = tf.unique(tf.reshape(tf.where(nodes == NO_NODE, spare, nodes), [-1]))
    pointers = tf.reshape(numbers, tf.shape(nodes))
    owners = tf.broadcast_to(articles[:, None, None], tf.shape(nodes))
    owners = tf.math.unsorted_segment_max(owners, pointers, tf.size(distinct))
    log_probs = drafts.recall(owners, rows_of(drafts.states, distinct))
    return BackwardTerm(Blocks(log_probs), flat(pointers), flat(futures))


def _best_words(
    words: Blocks, term: BackwardTerm, gamma: float, beam_size: int
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the ids [R, C - 1] that both decoders together rank highest, and their log p_f."""

    def read(prefixes: tf.Tensor, blocks: tf.Tensor) -> tf.Tensor:
        return mix(gamma, words.read(prefixes, blocks), term.read(prefixes, blocks))

    ids, values = words.best_under(beam_size, mix(gamma, words.maxima, term.bounds()), read)
    return ids, tf.where(values > NEVER, words.at(tf.range(tf.shape(ids)[0])[:, None], ids), NEVER)


def _with_stop(term: BackwardTerm, ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the term and log p_b of candidates [A, K, C]. [STOP], the last, borrows the best word's."""
    terms, backward = term.of(flat(append(ids[:, :, :-1], ids[:, :, 0])))
    return by_article(terms, ids), by_article(backward, ids)
