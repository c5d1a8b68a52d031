"""A small network that finds the words by which a sentence leans on others: "he", "this gap", "the HSC".

Every model that chooses sentences shares it. tools/train_pointers.py trains it, on a parser's labels.
Shapes: the article has S tokens, and the sentences that are judged have N.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pgbidir import bundled
from pgbidir.selecting.arrays import Array, Arrays
from pgbidir.selecting.features import renumbered

KINDS = (
    "previous",  # it means something in the sentence before: a pronoun, a demonstrative or a connective
    "mention",  # it needs an earlier mention of the same word: a surname, an abbreviation, "the scheme"
    "outside",  # it means what no summary has: "Figure 2", "as follows"
)
REACH = (-2, -1, 0, 1, 2, 3)  # the places around a token that the first layer reads
FLAGS = 8
AT_ONCE = 20_000  # tokens that the network reads, which bounds its memory
UNKNOWN, EDGE = 0, 1  # the network's ids for a word that it lacks, and for a place outside the sentence


class Tokens(NamedTuple):
    """Sentences laid end to end."""

    ids: Array  # [N] the summarizing model's, with the article's temporary ones
    rows: Array  # [N] rising numbers that tell the sentences apart
    sentences: Array  # [N] the place in the article of each token's sentence


class Inputs(NamedTuple):
    words: Array  # [N, len(REACH) + 1] the network's ids around a token, and before its word's first mention
    flags: Array  # [N, FLAGS]
    starts: Array  # [N] the place of the first token of each one's sentence


@cache
def shipped() -> dict[str, np.ndarray]:
    """Returns the weights by name, and under `words` the network's vocabulary, from id 2."""
    with np.load(bundled.POINTERS) as stored:
        return {name: one if name == "words" else one.astype(np.float32) for name, one in stored.items()}


def own_ids(words: Sequence[str], known: Sequence[str]) -> np.ndarray:
    """Returns [V + 1] the network's id for each of a model's words, and last for its temporary ones."""
    id_of = {word: id for id, word in enumerate(known, start=EDGE + 1)}
    return np.array(
        [*(id_of.get(word.lower().replace("’", "'"), UNKNOWN) for word in words), UNKNOWN], np.int32
    )


class Reader:
    """Makes the network's inputs for sentences of one article."""

    def __init__(self, xp: Arrays, article: Tokens, table: Array) -> None:
        """`table` is from `own_ids`."""
        self.xp, self.article, self.table = xp, article, table
        self.limit = xp.max(article.ids) + 1  # any other id is of a word that only a shortening has
        places = xp.arange(xp.size(article.ids))
        self.first = xp.minimum(xp.segment_min(places, article.ids, self.limit + 1), places[-1])

    def first_mentions(self, ids: Array) -> Array:
        """Returns the place in the article where each of these words first stands."""
        return self.xp.take(self.first, self.xp.minimum(ids, self.limit))

    def inputs(self, tokens: Tokens) -> Inputs:
        xp, (ids, rows, sentences), article = self.xp, tokens, self.article
        places = xp.arange(xp.size(ids))
        starts, ends = (xp.int32(xp.searchsorted(rows, rows, side=side)) for side in ("left", "right"))

        def beside(values: Array, offset: int, edge: Array) -> Array:
            there = xp.minimum(xp.maximum(places + offset, starts), ends - 1)
            return xp.where(there == places + offset, xp.take(values, there), edge)

        first, last = self.first_mentions(ids), xp.size(article.ids) - 1
        left = xp.take(article.ids, xp.maximum(first - 1, 0))
        right = xp.take(article.ids, xp.minimum(first + 1, last))
        is_old = xp.take(article.sentences, first) < sentences
        keys = xp.int64(rows) * (xp.int64(self.limit) + 1) + xp.int64(xp.minimum(ids, self.limit))
        numbers = renumbered(xp, keys)
        is_repeat = xp.take(xp.segment_min(places, numbers, xp.size(ids)), numbers) < places
        flags = [
            is_old,
            beside(is_old, -1, False),
            beside(is_old, 1, False),
            is_repeat,
            beside(is_repeat, 1, False),
            beside(ids, -1, -1) == left,  # as at its first mention, so perhaps a name in full
            beside(ids, 1, -1) == right,
            xp.log1p(xp.float32(places - starts)) / 2,
        ]
        own, own_left = (xp.take(self.table, xp.minimum(one, xp.size(self.table) - 1)) for one in (ids, left))
        words = [*(beside(own, offset, EDGE) for offset in REACH), xp.where(is_old, own_left, EDGE)]
        return Inputs(xp.stack(words, axis=1), xp.stack([xp.float32(one) for one in flags], axis=1), starts)


def chances(xp: Arrays, weights: Mapping[str, Array], inputs: Inputs) -> Array:
    """Returns [N, len(KINDS)] the probabilities of `logits`, which it runs on some sentences at a time."""

    def add_more(found: Array) -> Array:
        start = xp.size(found)
        end = xp.searchsorted(inputs.starts, inputs.starts[start : start + 1] + AT_ONCE)[0]
        some = Inputs(inputs.words[start:end], inputs.flags[start:end], inputs.starts[start:end] - start)
        return xp.concat([found, xp.sigmoid(logits(xp, weights, some))])

    none = inputs.flags[:0, : len(KINDS)]
    return xp.repeat_while(lambda found: xp.size(found) < xp.size(inputs.starts), add_more, none)


def logits(xp: Arrays, weights: Mapping[str, Array], inputs: Inputs) -> Array:
    """Returns [N, len(KINDS)]."""

    def dense(name: str, *parts: Array) -> Array:
        return xp.dense(xp.concat(parts, axis=1), weights[f"{name}/kernel"], weights[f"{name}/bias"])

    table = weights["embeddings"]
    embedded = xp.reshape(xp.take(table, inputs.words), [-1, (len(REACH) + 1) * table.shape[1]])
    states = xp.relu(dense("window", embedded, inputs.flags))
    # A sum over the sentence's earlier tokens shows whether a pronoun has its noun there already.
    marks = xp.float64(xp.sigmoid(dense("marks", states)))
    running = xp.cumsum(marks, axis=0) - marks
    earlier = xp.log1p(xp.float32(xp.relu(running - xp.take(running, inputs.starts))))
    return dense("kinds", xp.relu(dense("hidden", states, earlier)))
