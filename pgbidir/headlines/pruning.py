"""Cuts phrases from a sentence, the least useful first, for as long as each cut is safe.

A cut is safe if the network is nearly sure that it parts no word from its head, and takes no word that is
bound to a head that stays. Shapes: the sentence has N words, C phrases may go, and L lines are found.
"""

from typing import NamedTuple

from pgbidir.headlines.network import OPTIONAL, Logits
from pgbidir.selecting.arrays import Array, Arrays
from pgbidir.text import english
from pgbidir.text.layout import one_of

MOST_RISK = 0.25  # broken links that one cut may be expected to add
RISK = 0.1  # of expected ROUGE-1 F1, which a line loses for each link that it is expected to break
HEADLINE_WORDS = 8.0  # in a real headline
MOST_CUTS = 48  # so that no sentence takes long
_NEVER = 1e6
_DOUBLINGS = 6  # of the steps from a word to its ancestors

# Whatever the network says, these stay as long as the word that they hang from.
_NEGATED = "un[abce-hj-z][a-z]+ non-?[a-z]+ anti-[a-z]+ illegal illicit improper"  # not "under" or "union"
_BOUND = one_of(
    f"{english.NEGATIONS} n't {_NEGATED} {english.HEDGES} if unless until pending except according"
)
# And these always stay, since they may take back the rest of the sentence.
_RETRACTING = one_of(
    "false falsely hoax untrue wrongly mistakenly satirical parody fictional denies denied retracted "
    "overturned quashed acquitted debunked discredited unconfirmed unverified unfounded"
)


class Lines(NamedTuple):
    """Ever shorter forms of a sentence. The first is all of it."""

    kept: Array  # [L, N] 1 for a word that stays, else 0
    risks: Array  # [L] the links that each is expected to break


def lines(xp: Arrays, words: Array, found: Logits, is_tied: Array, worth: Array, sizes: Array) -> Lines:
    """Prunes the weakest phrase in turn: the one whose words are worth the least on average.

    Args:
        xp: the array functions.
        words: [N] from `words.plain`.
        found: what the network makes of them.
        is_tied: [N] true where a word stays or goes with the one before.
        worth: [N] the matches with a real headline that each word is expected to bring.
        sizes: [N] what each adds to the line's length.
    """
    places = xp.arange(xp.size(words))
    heads = xp.float64(xp.softmax(found.heads))
    is_self, is_next = (xp.float64(places[:, None] == places[None] + step) for step in (0, 1))
    free = xp.float64(xp.softmax(found.roles)[:, OPTIONAL]) * xp.float64(~xp.matches(words, _BOUND))
    ties = is_next * xp.float64(is_tied)[:, None] * _NEVER
    # [i, j] is the cost of keeping word i without word j.
    costs = heads + xp.transpose(heads * (1 - free)[:, None]) + ties + xp.transpose(ties)
    needed = xp.sum(heads * is_self, axis=1) + _NEVER * xp.float64(xp.matches(words, _RETRACTING))

    ancestors = xp.maximum(is_self, xp.take(is_self, likeliest(xp, found.heads)))
    for _ in range(_DOUBLINGS):
        ancestors = xp.minimum(ancestors @ ancestors, 1.0)
    phrases = xp.take(xp.transpose(ancestors), xp.best_first(free)[:MOST_CUTS])  # [C, N]

    def after_next_cut(so_far: Lines) -> tuple[Lines, Array]:
        """Returns the lines with one more, and whether the cut that made it is safe."""
        gone = phrases * so_far.kept[-1]
        kept = so_far.kept[-1] - gone
        risks = xp.sum((kept @ costs + needed) * (1 - kept), axis=1)
        added = risks - so_far.risks[-1]
        is_safe = (added < MOST_RISK) & (xp.sum(gone, axis=1) > 0) & (xp.sum(kept * sizes, axis=1) > 1)
        loss = xp.sum(gone * worth, axis=1) + RISK * HEADLINE_WORDS * added
        strengths = xp.where(is_safe, loss / (xp.sum(gone * sizes, axis=1) + 0.01), _NEVER)
        weakest = xp.best_first(-strengths)[:1]
        longer = (
            xp.concat([old, xp.take(new, weakest)]) for old, new in zip(so_far, (kept, risks), strict=True)
        )
        return Lines._make(longer), xp.any(is_safe)

    whole = Lines(xp.zeros_like(worth)[None] + 1, xp.zeros_like(worth[:1]))
    pruned, _ = xp.repeat_while(
        lambda state: state[1], lambda state: after_next_cut(state[0]), after_next_cut(whole)
    )
    return Lines._make(one[:-1] for one in pruned)


def scores(xp: Arrays, found: Lines, worth: Array, sizes: Array) -> Array:
    """Returns each line's expected ROUGE-1 F1 [L], less the price of its risk."""
    matches, lengths = (xp.sum(found.kept * one, axis=1) for one in (worth, sizes))
    return 2 * matches / (lengths + HEADLINE_WORDS) - RISK * found.risks


def likeliest(xp: Arrays, logits: Array) -> Array:
    """Returns the place of the highest in each row of [N, K]; of equals, the last."""
    is_best = logits == xp.max(logits, axis=1, keepdims=True)
    return xp.max(xp.int32(is_best) * xp.arange(xp.size(logits, 1)), axis=1)
