"""An article as arrays: its sentences with their places in its structure, and their tokens.

Shapes: M sentences, with S tokens in all.
"""

from collections.abc import Callable
from typing import NamedTuple

from pgbidir.metrics.stemming import irregular_forms
from pgbidir.selecting import features
from pgbidir.selecting.arrays import Array, Arrays
from pgbidir.selecting.features import ASIDE, HEADING, OPENS, QUERY, TITLE
from pgbidir.text import english
from pgbidir.text.layout import one_of
from pgbidir.text.prose import CLOSED_STOP
from pgbidir.text.rewrites import Rewrite

MAX_CHARACTERS = 10_000_000  # three times War and Peace
SHORT = 300  # bytes of UTF-8 in a text that is its own summary
PROSE = 0.15  # the share of its tokens that prose has in eligible sentences, at the least
HEADING_TOKENS = 16  # in a heading that is not marked as one, at the most
LINE_TOKENS = 8  # in a line that is worth choosing from a text that is not prose
STEM = 5  # characters; words that start with the same so many count as one for a title or a query
QUERY_REACH = 40  # sentences between an answer and the nearest of the query's words, at the most
QUERY_SHARE = 0.3  # of a query's content words that a text must have to bear on it

WIDE_STOPS = "。！？"  # no space follows them
FINISHED = f".*(?:{CLOSED_STOP}|[:;,…؟।{WIDE_STOPS}][\"'”’)」』]*)"
_BACK_MATTER = (
    r"(?i:(?:[0-9ivx.]+ )?(?:references?|bibliography|works cited|literature cited|sources|(?:foot|end)notes"
    "|references and (?:foot)?notes|further reading|see also|external links|acknowledge?ments?|copyright"
    "|about the authors?|(?:related|more|other|top|trending) (?:articles|stories|posts|news|links|content)"
    "|read (?:more|next)|you (?:may|might) also like):?)"
)
# These words of a query ask for a summary, and do not say of what.
_ASKING = (
    "summarize summarise summary describe explain tell discuss discussed discussion say said talk talked "
    "think thought text article document story paper meeting whole main point points key do does did can "
    "could would should will be been me us i whom whose much happened happens mention mentioned regarding"
)
_NO_CONTENT = f"{one_of(f'{english.FUNCTION_WORDS} {_ASKING}')}|[!-/:-@[-`{{-~‘’“”]+|['’]s"
_INFLECTION = (Rewrite("^([a-z]{2}[a-z]*?[^s])(?:ing|e[ds]?|s)$", r"\1"),)

Number = Callable[[Array], Array]  # gives tokens [N] their ids, with temporary ones for unknown words


class Sentences(NamedTuple):
    """What is read from one text, or from several in turn. A query, if there is one, stands first."""

    texts: Array  # [M] as the article writes them
    eligible: Array  # [M] false for what is no sentence, or would mislead outside its place
    kinds: Array  # [M] those of `features`
    opens: Array  # [M] true at the start of a paragraph
    documents: Array  # [M] rising
    tokens: Array  # [S]
    of_tokens: Array  # [S] each one's sentence

    def sizes(self, xp: Arrays) -> Array:
        """Counts each sentence's tokens."""
        return xp.segment_sum(xp.zeros_like(self.of_tokens) + 1, self.of_tokens, xp.size(self.texts))

    def only(self, xp: Arrays, is_kept: Array) -> "Sentences":
        """Returns the sentences that these flags [M] mark."""
        kept, tokens = xp.nonzero(is_kept), xp.nonzero(xp.take(is_kept, self.of_tokens))
        numbers = xp.int32(xp.cumsum(xp.int32(is_kept))) - 1
        rows = (xp.take(column, kept) for column in self[:-2])
        return Sentences._make(
            [*rows, xp.take(self.tokens, tokens), xp.take(numbers, xp.take(self.of_tokens, tokens))]
        )

    def is_body(self) -> Array:
        return features.in_body(self.kinds)

    def starts_document(self, xp: Arrays) -> Array:
        """Marks each document's first sentence, past any query."""
        is_first = self.documents != xp.concat([self.documents[:1] - 1, self.documents[:-1]])
        return is_first & (self.kinds != QUERY)


def arranged(xp: Arrays, read: Sentences, with_headings: bool) -> tuple[Sentences, Array]:
    """Returns the sentences as a selector reads them, and whether the text is prose.

    Headings are told, and sections of back matter go. In a text that is not prose, such as a chat, lines may
    be chosen. A selector that has not learned from headings takes a title for the lead, and so gets none.
    """
    sizes, is_query = read.sizes(xp), read.kinds == QUERY
    is_unfinished = ~xp.matches(xp.where(read.eligible, ".", read.texts), FINISHED)
    is_heading = (read.kinds == HEADING) | (is_unfinished & (sizes <= HEADING_TOKENS) & ~is_query)
    is_first, is_marked = read.starts_document(xp), read.kinds == HEADING

    # In plain text, the lines of a bibliography can pass for headings, so only a marked one ends it.
    names_back = xp.matches(xp.where(is_heading & ~is_first, read.texts, ""), _BACK_MATTER)
    section = xp.cumsum(xp.int32(is_first | is_marked | names_back))
    is_back = _in_any(xp, names_back, section)
    has_more = xp.sum(xp.int32(read.eligible & ~is_back)) > 0
    documents = xp.maximum(read.documents, 0)
    totals = xp.segment_sum(sizes, documents, documents[-1] + 1)
    is_late = xp.cumsum(sizes) * 2 > xp.take(2 * xp.cumsum(totals) - totals, documents)  # in its own document
    is_back &= has_more & (
        _in_any(xp, names_back & is_marked, section) | _in_any(xp, names_back & is_late, section)
    )

    is_line = ~is_back & ~is_query & ~is_marked
    in_prose = xp.sum(xp.where(read.eligible & is_line, sizes, 0))
    is_prose = xp.float64(in_prose) >= PROSE * xp.float64(xp.maximum(xp.sum(xp.where(is_line, sizes, 0)), 1))
    lines = is_line & (read.eligible | (sizes >= LINE_TOKENS))
    lines = xp.where(xp.any(lines), lines, xp.where(xp.any(is_line), is_line, ~is_query))
    eligible = xp.where(is_prose, read.eligible, lines)

    is_heading &= ~eligible
    kinds = xp.where(eligible | is_query, xp.where(is_marked, features.TEXT, read.kinds), ASIDE)
    kinds = xp.where(is_heading, xp.where(is_first, TITLE, HEADING), kinds)
    is_kept = ~is_back if with_headings else ~is_back & ~is_heading
    return read._replace(eligible=eligible, kinds=xp.int32(kinds)).only(xp, is_kept), is_prose


def about_the_query(xp: Arrays, read: Sentences) -> Sentences:
    """Leaves eligible only the sentences near the query's words, and none if the text hardly has them."""
    in_query = xp.take(read.kinds, read.of_tokens) == QUERY
    read = read._replace(tokens=_inflected_alike(xp, read.tokens, in_query))
    stems, count = xp.number_starts(read.tokens, STEM), xp.size(read.tokens)
    asked = xp.nonzero(in_query)
    asked = xp.distinct(xp.take(stems, asked)[~xp.matches(xp.take(read.tokens, asked), _NO_CONTENT)])
    is_found = xp.take(xp.segment_sum(xp.int32(~in_query), stems, count), asked) > 0
    bears = xp.float64(xp.sum(xp.int32(is_found))) >= QUERY_SHARE * xp.float64(xp.size(asked))
    is_asked = xp.take(xp.segment_sum(xp.int32(is_found), asked, count), stems) * xp.int32(~in_query)
    matches = xp.segment_sum(is_asked, read.of_tokens, xp.size(read.texts))
    is_near = features.sum_nearby(xp, matches[None], QUERY_REACH, QUERY_REACH)[0] > 0
    return read._replace(eligible=read.eligible & bears & (is_near | ~xp.any(is_found)))


def _inflected_alike(xp: Arrays, tokens: Array, in_query: Array) -> Array:
    """Respells the query's words among tokens [S] as the text has them: "pays" as "paid"."""
    count, bases = xp.size(tokens), xp.rewrite(xp.look_up(irregular_forms(), tokens, tokens), _INFLECTION)

    def first_in_text(forms: Array) -> Array:
        """Returns [S] where the text first has each one's stem, or else S."""
        stems = xp.number_starts(forms, STEM)
        return xp.take(xp.segment_min(xp.where(in_query, count, xp.arange(count)), stems, count), stems)

    others = first_in_text(bases)
    is_respelled = (first_in_text(tokens) == count) & (others < count) & ~xp.matches(tokens, _NO_CONTENT)
    return xp.take(tokens, xp.where(is_respelled, others, xp.arange(count)))


def structure_of(xp: Arrays, read: Sentences) -> tuple[Array, Array]:
    """Returns the `blocks` and `stems` [S] of `features.Tokens`."""
    blocks = read.kinds + OPENS * xp.int32(read.opens)
    return xp.take(blocks, read.of_tokens), xp.number_starts(read.tokens, STEM)


def joined(xp: Arrays, texts: Array) -> Array:
    """Gives each of texts [N] what parts it from the next. A line gets a full stop, lest it run on."""
    gaps = xp.where(xp.matches(texts, FINISHED), " ", ". ")
    is_last = xp.arange(xp.size(texts)) == xp.size(texts) - 1
    return texts + xp.where(is_last | xp.matches(texts, f".*[{WIDE_STOPS}]"), "", gaps)


def _in_any(xp: Arrays, flags: Array, groups: Array) -> Array:
    """Tells for each of [M] whether any of its group has the flag."""
    return xp.take(xp.segment_sum(xp.int32(flags), groups, xp.size(groups) + 1), groups) > 0
