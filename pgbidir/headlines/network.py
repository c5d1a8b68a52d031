"""A small network that reads a sentence as a tree of phrases, some of which may go.

tools/train_clauses.py trains it, on what tools/label_clauses.py makes of a parser's trees.
Shapes: B sentences of N words each; W is the width of a word's state.
"""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from pgbidir import bundled
from pgbidir.headlines.words import plain
from pgbidir.selecting.arrays import Array, Arrays
from pgbidir.text.rewrites import GLUE, Rewrite, Table

# A word's role. BOUND stays as long as its head does; OPTIONAL may go, with all that hangs from it; and
# SILENT, such as an article, is not written.
ROLES = BOUND, OPTIONAL, SILENT = range(3)
# A verb's tense in a headline: as it is, "rises", "rise", left out (a helping verb), or "to" for "will".
TENSES = UNCHANGED, SINGULAR, PLURAL, UNWRITTEN, FUTURE = range(5)

LAYERS, ATTENTION_HEADS = 4, 4
REACH = 24  # words that are further apart count as this far

_DIGITS: Table = (Rewrite("[0-9]", "0"), Rewrite("0[0.,]*0", "00"))
_SHAPE: Table = (Rewrite("[A-Z][A-Z]+", "XX"), Rewrite("[A-WYZ]", "X"), Rewrite("[a-z]+", "x"), *_DIGITS)
_ENDING: Table = (Rewrite(".+(...)", r"\1"),)


class Logits(NamedTuple):
    heads: Array  # [B, N, N] of each word's hanging from each; the main verb hangs from itself
    roles: Array  # [B, N, len(ROLES)]
    tenses: Array  # [B, N, len(TENSES)]
    wanted: Array  # [B, N] of the word's being in the story's real headline
    leads: Array  # [B] of the sentence's being a statement that opens a story


@cache
def shipped() -> dict[str, np.ndarray]:
    """Returns the weights by name."""
    with np.load(bundled.CLAUSES) as stored:
        return {name: one.astype(np.float32) for name, one in stored.items() if one.dtype.kind == "f"}


class Lexicon(NamedTuple):
    ids: dict[str, int]  # of the known features; any other has the next id
    singular: dict[str, str]  # the present tense of each past form of a verb
    plural: dict[str, str]


@cache
def lexicon() -> Lexicon:
    with np.load(bundled.CLAUSES) as stored:
        known, (past, *present) = stored["features"].tolist(), stored["verbs"].tolist()
    ids = {name: id for id, name in enumerate(known)}
    return Lexicon(ids, *(dict(zip(past, forms, strict=True)) for forms in present))


def features(xp: Arrays, words: Array) -> Array:
    """Names what the network knows of words [N]: [3 N] each word, then each ending, then each shape."""
    spelled = xp.rewrite(plain(xp, words), _DIGITS)
    shapes = xp.rewrite(words, (*_SHAPE, Rewrite(GLUE, "+")))
    return xp.concat([spelled, "ending " + xp.rewrite(spelled, _ENDING), "shape " + shapes])


def read(xp: Arrays, weights: Mapping[str, Array], words: Array) -> Logits:
    """Runs the network on one sentence's words [N]. The results have no axis B."""
    names, known = features(xp, words), lexicon().ids
    ids = xp.reshape(xp.look_up(known, names, 0 * xp.arange(xp.size(names)) + len(known)), [3, 1, -1])
    states = encode(xp, weights, xp.sum(xp.take(weights["embeddings"], ids), axis=0))
    return Logits._make(one[0] for one in logits(xp, weights, states))


def encode(xp: Arrays, weights: Mapping[str, Array], embedded: Array) -> Array:
    """Returns states [B, N, W]. Each layer has a convolution, and then self-attention."""
    states = dense(xp, weights, "input", embedded)
    shape = [xp.size(states), xp.size(states, 1), ATTENTION_HEADS, states.shape[2] // ATTENTION_HEADS]
    for layer in range(LAYERS):
        inputs = _normalized(xp, states)
        edge = xp.zeros_like(inputs[:, :1])
        window = [xp.concat([edge, inputs[:, :-1]], axis=1), inputs, xp.concat([inputs[:, 1:], edge], axis=1)]
        hidden = xp.relu(dense(xp, weights, f"{layer}/window", xp.concat(window, axis=2)))
        states += dense(xp, weights, f"{layer}/mix", hidden)

        inputs = _normalized(xp, states)
        queries, keys, values = (
            xp.transpose(xp.reshape(dense(xp, weights, f"{layer}/{name}", inputs), shape), [0, 2, 1, 3])
            for name in ("queries", "keys", "values")
        )
        attention = xp.softmax(_pairs(xp, queries, keys, weights[f"{layer}/distances"]))
        context = xp.reshape(xp.transpose(attention @ values, [0, 2, 1, 3]), [*shape[:2], states.shape[2]])
        states += dense(xp, weights, f"{layer}/context", context)
    return _normalized(xp, states)


def logits(xp: Arrays, weights: Mapping[str, Array], states: Array) -> Logits:
    hidden = xp.relu(dense(xp, weights, "hidden", states))
    dependents, heads = (dense(xp, weights, name, hidden)[:, None] for name in ("dependents", "heads"))
    roles, tenses, wanted, leads = (dense(xp, weights, name, hidden) for name in Logits._fields[1:])
    arcs = _pairs(xp, dependents, heads, weights["distances"])[:, 0]
    return Logits(arcs, roles, tenses, wanted[..., 0], xp.max(leads[..., 0], axis=1))


def dense(xp: Arrays, weights: Mapping[str, Array], name: str, inputs: Array) -> Array:
    return xp.dense(inputs, weights[f"{name}/kernel"], weights[f"{name}/bias"])


def _normalized(xp: Arrays, states: Array) -> Array:
    return states * (1 / xp.sqrt(xp.sum(states * states, axis=2, keepdims=True) / states.shape[2] + 1e-5))


def _pairs(xp: Arrays, queries: Array, keys: Array, by_distance: Array) -> Array:
    """Scores each pair of words [B, H, N, N], from vectors [B, H, N, D] and a table [2 REACH + 1, H]."""
    places = xp.arange(xp.size(keys, 2))
    distances = xp.minimum(xp.maximum(places[None] - places[:, None], -REACH), REACH) + REACH
    return queries @ xp.transpose(keys, [0, 1, 3, 2]) + xp.transpose(
        xp.take(by_distance, distances), [2, 0, 1]
    )
