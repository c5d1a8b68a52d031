"""`--grounded`: a decoder writes only the article's words and a list of others, and copies amounts whole.

So too a negation with what it denies, and beside one it adds no word, which could say the same without it.

Shapes: B articles, A of them still searched, K hypotheses for each, S source positions, W words.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pgbidir.config import Config
from pgbidir.data.examples import pad_sources
from pgbidir.data.vocab import Vocab
from pgbidir.search import Direction, State, Trace
from pgbidir.special import PAD, STOP, UNK
from pgbidir.text import english

# A token that belongs to the next one, and one that belongs to the last: $ 5 billion. PTB spells £ as #.
CURRENCY = r"[a-zA-Z]{0,3}[$#£€¥]"
SCALE = r"hundred|thousand|(?:m|b|tr)illion|[mb]l?n|trln|percent(?:age)?|pct|%|n't"
NEGATION = "|".join([*english.NEGATIONS.split(), "n't"])
# A negation reaches over these, and over a word before "to", to the word that it denies: not expected to cut.
LIGHT = "a|an|any|be|been|being|going|have|however|longer|the|to|yet|[a-z]+ly|,"
WORD = "[a-z0-9,].*"
REACH = 5  # tokens after a negation


def free_words(vocab: Vocab, config: Config) -> np.ndarray:
    """Says which words [V] may be written though the article lacks them."""
    free = np.zeros(len(vocab), bool)
    free[[STOP, *vocab.ids(config.novel_words.split())]] = True
    free[UNK] = False
    return free


def ties(matches: Callable[[str], Any], after: Callable[[Any], Any]) -> Any:
    """Says which tokens [B, S] are tied to the one before, in NumPy or in a graph.

    `matches(pattern)` marks the tokens that fit it, and `after(marks)` the tokens that follow marked ones.
    """
    is_word, is_light, is_to = map(matches, (WORD, LIGHT, "to"))
    denied = after(matches(NEGATION)) & is_word
    for _ in range(REACH - 1):
        denied |= (after(denied & is_light) & is_word) | (after(denied) & is_to)
    return denied | after(matches(CURRENCY)) | (matches(SCALE) & after(matches(".*")))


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
    padded = [[*own, *[""] * (source.shape[1] - len(own))] for own in tokens]

    def matches(pattern: str) -> np.ndarray:
        fits = re.compile(pattern).fullmatch
        return np.array([[bool(fits(token)) for token in row] for row in padded])

    to_last = ties(matches, lambda marks: np.pad(marks[:, :-1], [(0, 0), (1, 0)])) & (source != PAD)
    may_add = ~np.any(matches(NEGATION)[:, None], axis=-1, keepdims=True)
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
        added = np.pad(free, (0, max(source.shape[1], log_probs.shape[-1] - len(free))))
        allowed = may_leave & added & (may_add[rows] | (np.arange(len(added)) == STOP))
        row, slot, place = np.nonzero(places)
        allowed[row, slot, source[rows[row], place]] = True
        log_probs = np.where(allowed[..., : log_probs.shape[-1]], log_probs, -np.inf)
        return log_probs, State(rows, (*after.arrays, places)), trace

    start = direction.start
    return Direction(State(start.articles, (*start.arrays, begins[:, None])), step, direction.recall)
