"""`--grounded`: a decoder writes only the article's words and a list of others, and copies amounts whole.

Shapes: B articles, A of them still searched, K hypotheses for each, S source positions, W words.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pgbidir.config import Config
from pgbidir.data.examples import pad_sources
from pgbidir.data.vocab import Vocab
from pgbidir.search import Direction, State, Trace
from pgbidir.special import PAD, STOP, UNK

# A token that belongs to the next one, and one that belongs to the last: $ 5 billion. PTB spells £ as #.
CURRENCY = r"[a-zA-Z]{0,3}[$#£€¥]"
SCALE = r"hundred|thousand|(?:m|b|tr)illion|[mb]l?n|trln|percent(?:age)?|pct|%"


def free_words(vocab: Vocab, config: Config) -> np.ndarray:
    """Says which words [V] may be written though the article lacks them."""
    free = np.zeros(len(vocab), bool)
    free[[STOP, *vocab.ids(config.novel_words.split())]] = True
    free[UNK] = False
    return free


def grounded(
    direction: Direction,
    sources: Sequence[Sequence[int]],
    tokens: Sequence[Sequence[str]],
    free: np.ndarray,
    backward: bool,
) -> Direction:
    """Returns the direction with a log P of -inf for each word that may not come next.

    Its state also holds the places [A, K, S] from which the next word may be copied.
    """
    source, _, _ = pad_sources(sources, (None,), len(sources), max(map(len, sources)))
    to_last = np.zeros(source.shape, bool)  # [B, S] whether a token is tied to the one before it
    for row, own in enumerate(tokens):
        to_last[row, 1 : len(own)] = [
            bool(re.fullmatch(CURRENCY, first) or re.fullmatch(SCALE, second))
            for first, second in pairwise(own)
        ]
    to_next = np.roll(to_last, -1, axis=1)
    if backward:
        source, to_last, to_next = source[:, ::-1], to_next[:, ::-1], to_last[:, ::-1]
    begins = ~to_last & (source != PAD)

    def step(last_ids: np.ndarray, state: State) -> tuple[np.ndarray, State, Trace]:
        (*arrays, places), rows = state.arrays, state.articles
        log_probs, after, trace = direction.step(last_ids, State(rows, tuple(arrays)))
        copied = places & (source[rows, None] == last_ids[..., None])
        tied = copied & to_next[rows, None]
        may_leave = ~tied.any(axis=-1, keepdims=True) | (copied & ~tied).any(axis=-1, keepdims=True)
        places = np.roll(tied, 1, axis=-1) | (may_leave & begins[rows, None])
        allowed = may_leave & np.pad(free, (0, max(source.shape[1], log_probs.shape[-1] - len(free))))
        row, slot, place = np.nonzero(places)
        allowed[row, slot, source[rows[row], place]] = True
        log_probs = np.where(allowed[..., : log_probs.shape[-1]], log_probs, -np.inf)
        return log_probs, State(rows, (*after.arrays, places)), trace

    start = direction.start
    return Direction(State(start.articles, (*start.arrays, begins[:, None])), step, direction.recall)
