"""Bidirectional beam search (Al-Sabahi et al., Eq. 17): a forward expansion that consults backward drafts.

Shapes as in `beam` and `drafts`, with R prefixes that have a place in some draft, and B blocks of words.
"""

from dataclasses import dataclass

import numpy as np

from pgbidir.config import SearchConfig
from pgbidir.search.beam import Beam, Candidates, likeliest
from pgbidir.search.drafts import ALIGNMENTS, Drafts
from pgbidir.search.scoring import mix
from pgbidir.search.top_k import Blocks

NO_NODE = -1


@dataclass(frozen=True)
class BackwardTerm:
    """max_k R_k(t, w) for R prefixes, computed only for the words that are asked about."""

    words: Blocks  # the backward decoder's distributions
    pointers: np.ndarray  # [R, D] the row of `words` for each prefix and draft
    futures: np.ndarray  # [R, D] the second term of R_k; -inf where the prefix has no place in the draft

    def bounds(self) -> np.ndarray:
        """Returns an upper bound [R, B] of the term in each block of words."""
        return (self.words.maxima[self.pointers] + self.futures[..., None]).max(axis=1)

    def read(self, prefixes: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """Returns the term [..., BLOCK] for these prefixes [...] and blocks of words [...]."""
        best = np.full((*blocks.shape, self.words.size), -np.inf)
        for pointers, futures in zip(self.pointers.T, self.futures.T, strict=True):
            np.maximum(best, self.words.read(pointers[prefixes], blocks) + futures[prefixes, None], out=best)
        return best

    def of(self, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the term for `ids` [R, C], and log p_b under the draft that gives it."""
        log_probs = self.words.table[self.pointers[..., None], ids[:, None]]  # [R, D, C]
        terms = log_probs + self.futures[..., None]
        best = terms.argmax(axis=1)[:, None]
        return terms.max(axis=1), np.take_along_axis(log_probs, best, axis=1)[:, 0]


def expand_with_drafts(
    drafts: Drafts, config: SearchConfig, beam: Beam, words: Blocks, stop: np.ndarray, beam_size: int
) -> Candidates:
    gamma = config.forward_share
    nodes, futures = _consult(drafts, beam, config.bbs_align)
    ids, forward, _, totals = likeliest(beam, words, stop, beam_size)
    # For a prefix with no place in any draft, log p_f stands in for the backward decoder.
    terms, gains = forward.copy(), forward.copy()
    placed = (nodes != NO_NODE).any(axis=-1)  # [A, K]
    if placed.any():
        term = _backward_term(drafts, beam.state.articles, nodes, futures, placed)
        ids[placed, :-1], forward[placed, :-1] = _best_words(
            words, np.flatnonzero(placed), term, gamma, beam_size
        )
        terms[placed], backward = _with_stop(term, ids[placed], forward[placed])
        gains[placed] = mix(gamma, forward[placed], backward)
    guided = placed.any(axis=1)  # [A]; in other articles the forward score ranks alone
    totals[guided] = mix(gamma, beam.total[..., None] + forward, terms)[guided]
    return Candidates(ids, forward, gains, totals)


def _consult(drafts: Drafts, beam: Beam, alignment: str) -> tuple[np.ndarray, np.ndarray]:
    """Returns the node that each prefix points at in each draft, and that draft's future: both [A, K, D]."""
    articles = beam.state.articles
    lengths = drafts.lengths[articles, None]  # [A, 1, D]
    places = ALIGNMENTS[alignment](beam.ids, drafts.ids[articles])
    placed = places < lengths
    at = (articles[:, None, None], np.arange(lengths.shape[-1]), np.where(placed, places, 0))
    words_to_come = np.maximum(lengths.max(axis=-1, keepdims=True) - beam.ids.shape[-1] - 1, 0)  # N - t
    futures = np.where(placed, words_to_come * drafts.means[at], -np.inf)
    # Measured from the prefix's best draft, the futures choose among drafts but favour no prefix. Aligned by
    # position, that takes one constant from all of an article's candidates.
    np.subtract(futures, futures.max(axis=-1, keepdims=True), out=futures, where=placed)
    return np.where(placed, drafts.nodes[at], NO_NODE), futures


def _backward_term(
    drafts: Drafts, articles: np.ndarray, nodes: np.ndarray, futures: np.ndarray, placed: np.ndarray
) -> BackwardTerm:
    """Recalls each distinct node once: prefixes point at the same places, and drafts that end alike meet."""
    pointed = nodes != NO_NODE
    distinct, first = np.unique(nodes[pointed], return_index=True)
    words = Blocks(drafts.log_probs(articles[np.nonzero(pointed)[0][first]], distinct))
    return BackwardTerm(words, distinct.searchsorted(nodes[placed]), futures[placed])


def _best_words(
    words: Blocks, rows: np.ndarray, term: BackwardTerm, gamma: float, beam_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the ids [R, C - 1] that both decoders together rank highest, and their log p_f."""

    def read(prefixes: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        return mix(gamma, words.read(rows[prefixes], blocks), term.read(prefixes, blocks))

    ids, values = words.best_under(beam_size, mix(gamma, words.maxima[rows], term.bounds()), read)
    return ids, np.where(values > -np.inf, words.table[rows[:, None], ids], -np.inf)


def _with_stop(term: BackwardTerm, ids: np.ndarray, forward: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the backward term and log p_b of candidates [R, C], of which the last is [STOP].

    [STOP] borrows those of the best word, so that the forward decoder alone decides between the two.
    """
    terms, backward = term.of(np.concatenate([ids[:, :-1], ids[:, :1]], axis=1))
    has_a_word = forward[:, :1] > -np.inf
    return np.where(has_a_word, terms, forward), np.where(has_a_word, backward, forward)
