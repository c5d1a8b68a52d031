"""What a sentence needs beside it in a summary, lest it dangle or mislead.

Shapes: the article has M sentences. U units, which are sentences whole or shortened, have N tokens in all.
"""

from collections.abc import Mapping
from typing import NamedTuple

from pgbidir.selecting import pointers
from pgbidir.selecting.arrays import Array, Arrays
from pgbidir.selecting.article import Sentences
from pgbidir.text.marks import SPEAKER
from pgbidir.text.rewrites import any_of

DANGLING = 0.06  # of expected ROUGE-1 + ROUGE-2 F1, which a summary loses for a sure pointer at nothing
MISLEADING = 1e6  # and for a claim without its reversal
_DOUBTFUL = 0.2  # a word that is less likely to be a pointer is none
CONTINUING = 0.25  # of a sure pointer's cost, for going on with a paragraph that the reader has not begun
CLAIM_REACH = 4  # sentences before a reversal that may be what it overturns
OPENING_REACH = 12  # so may the opening, if it is no further back

_CLAIM = (
    "(?:advice|claims?|beliefs?|idea|view|story|reports?|rumou?rs?|theory|assumption|findings?"
    "|results?|figures?|account|wisdom|guidance|notion|conclusion|diagnosis|allegations?|warning|estimates?)"
)
_REALLY = "(?:(?:simply|just|all|entirely|completely|quite|exactly|now|later|since|actually|in fact|also) )*"
_IS = (
    "(?:['’]s| (?:is|was|are|were|proved|(?:ha[sd]|have) (?:since )?prove[dn]|turn(?:s|ed) out(?: to be)?"
    "|(?:is|was|were|ha(?:s|ve) been) (?:now |later |since )?(?:shown|found|known|thought) to be))"
)
_FALSE = (
    "(?:wrong|false|untrue|mistaken|incorrect|unfounded|outdated|fake"
    "|an? (?:myth|hoax|lie|mistake|fabrication|misconception)"
    "|(?:not|no longer) (?:true|the case|so|correct|right|valid|recommended))"
)
_UNDONE = "(?:retracted|recanted|withdrawn|overturned|debunked|disprove[dn]|refuted|discredited|quashed)"
_THAT_CLAIM = f"(?:this|that|it|they|(?:the|this|that|these|those|such|their|his|her) (?:[a-z]+ )?{_CLAIM})"
_REVERSING = [
    "the (?:exact |very )?(?:opposite|reverse|contrary) (?:is|was|turn|appear|seem|prove|happen|hold)[a-z]*",
    f"(?:shows?|showed|found|finds?|suggests?|says?|said) {_REALLY}(?:the opposite|the reverse|otherwise)",
    "none of (?:this|that|it|which) (?:is|was|turned out|happened)",
    f"{_THAT_CLAIM}(?:, [a-z ]+,)?{_IS} {_REALLY}{_FALSE}",
    f"{_THAT_CLAIM}(?: (?:is|was|are|were) ?n['’]t (?:true|the case|so)|(?: has| had)? never happened)",
    f"(?:(?:since|later|now|subsequently)(?: been)?|{_CLAIM} (?:is|was|were|has been|have been)) {_UNDONE}",
    "on the contrary|nothing could be further from the truth",
]
# A sentence that takes back what went before. No corpus marks these, so they are patterns; a false alarm only
# keeps a few sentences out.
REVERSAL = (
    f"(?i:(?:.*[^a-z])?{any_of(_REVERSING)}(?:[^a-z].*)?"
    "|(?:but )?(?:wrong|not so|not true|false|no longer|not any ?more) ?[.!])"
)
# What tells a reader nothing, wherever it stands: the rest of a broken sentence, a few words, or a question.
FRAGMENT = f"(?:{SPEAKER})?(?:(?:[a-z]+[ ,]|[)}}\\]]).*|[!-~]+(?: [!-~]+){{0,3}}|.*[?])"


class Needs(NamedTuple):
    """Each need belongs to a unit, and is met by a sentence, or by an earlier one that has a word."""

    owners: Array  # [n] units, rising
    costs: Array  # [n]
    sentences: Array  # [n] the sentence that meets it, or where its word first stands; -1 if none does
    words: Array  # [n] the word's id, or -1


class Judge:
    """Finds the needs of one article's units."""

    def __init__(
        self, xp: Arrays, read: Sentences, ids: Array, weights: Mapping[str, Array], table: Array
    ) -> None:
        """`weights` and `table` are the network's, from `pointers.shipped` and `pointers.own_ids`."""
        self.xp, self.read, self.weights = xp, read, weights
        # A word that only a heading has had is new to the reader.
        body = xp.nonzero(xp.take(read.is_body(), read.of_tokens))
        self.body = pointers.Tokens(xp.take(ids, body), *[xp.take(read.of_tokens, body)] * 2)
        self.reader = pointers.Reader(xp, self.body, table)
        places, count = xp.arange(xp.size(read.texts)), xp.size(read.texts)
        documents = xp.maximum(read.documents, 0)
        openings = xp.segment_min(xp.where(read.eligible, places, count), documents, documents[-1] + 1)
        self.is_opening = places == xp.take(openings, documents)

        # Each sentence's next reversal, and that of the opening.
        self.is_reversal = xp.matches(read.texts, REVERSAL) & read.is_body() & ~self.is_opening
        reversals = xp.concat([xp.nonzero(self.is_reversal), places[-1:] + OPENING_REACH + 1])
        following = xp.int32(xp.take(reversals, xp.searchsorted(reversals, places, side="right")))
        is_near = following - places <= xp.where(self.is_opening, OPENING_REACH, CLAIM_REACH)
        is_near &= xp.take(documents, xp.minimum(following, count - 1)) == documents
        self.overturned_by = xp.where(is_near, following, -1)

    def eligible(self) -> Array:
        """Marks the sentences [M] to choose from. If all are overturned, a bare "Wrong." joins them."""
        has_others = self.xp.any(self.read.eligible & (self.overturned_by < 0))
        return self.read.eligible | (self.is_reversal & ~has_others)

    def needs(self, sentences: Array, ids: Array, of_tokens: Array) -> Needs:
        """Takes each unit's sentence [U], and its tokens' ids [N] and units [N]."""
        xp, count = self.xp, self.xp.size(sentences)
        tokens = pointers.Tokens(ids, of_tokens, xp.take(sentences, of_tokens))
        chances = xp.float64(pointers.chances(xp, self.weights, self.reader.inputs(tokens)))
        # Nothing stands before the opening, so it is as clear as the text is.
        scale = DANGLING / (1 - _DOUBTFUL) * xp.float64(~xp.take(self.is_opening, tokens.sentences))
        costs = xp.relu(chances - _DOUBTFUL) * scale[:, None]  # [N, len(KINDS)]
        previous, outside = (-xp.segment_min(-costs[:, kind], of_tokens, count) for kind in (0, 2))
        previous = xp.maximum(previous, DANGLING * xp.float64(xp.take(self.is_reversal, sentences)))
        texts, has_paragraphs = xp.take(self.read.texts, sentences), xp.sum(xp.int32(self.read.opens)) > 3
        goes_on = has_paragraphs & ~xp.take(self.read.opens | self.is_opening, sentences)
        previous = xp.maximum(previous, CONTINUING * DANGLING * xp.float64(goes_on))
        is_cased = xp.any(xp.matches(texts, ".*[A-Z].*"))
        is_fragment = is_cased & xp.matches(texts, FRAGMENT) & ~xp.take(self.is_reversal, sentences)
        outside = xp.maximum(outside, DANGLING * xp.float64(is_fragment))
        reversal, units = xp.take(self.overturned_by, sentences), xp.arange(count)
        introduced = xp.int32(xp.take(self.body.sentences, self.reader.first_mentions(ids)))
        none = xp.zeros_like(units) - 1
        kinds = [
            Needs(units, previous, xp.int32(sentences) - 1, none),
            Needs(units, outside, none, none),
            Needs(units, MISLEADING * xp.float64(reversal >= 0), reversal, none),
            Needs(
                of_tokens, costs[:, 1] * xp.float64(introduced < tokens.sentences), introduced, xp.int32(ids)
            ),
        ]
        found = Needs._make(xp.concat(column) for column in zip(*kinds, strict=True))
        kept = xp.nonzero(found.costs > 0)
        kept = xp.take(kept, xp.best_first(-xp.take(found.owners, kept)))
        return Needs._make(xp.take(column, kept) for column in found)
