"""Makes a summary out of an article's own sentences.

    sentences -> `windows` -> a `Ranking` of each -> `choose` -> `join`, in the article's order

Nothing here knows a model: `ranking` makes the rankings. The export does the same inside a graph.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

import numpy as np

from pgbidir.config.summary import SummaryConfig
from pgbidir.inference.windows import Window
from pgbidir.text.marks import without_marks
from pgbidir.text.prose import CLOSED_STOP, Sentence
from pgbidir.text.tokenizer import ngrams

MAX_CHARACTERS = 10_000_000  # three times War and Peace
SHORT = 300  # bytes of UTF-8 in a text that is its own summary
PROSE = 0.15  # the share of its tokens that prose has in eligible sentences, at the least
HEADING = 16  # tokens in a heading, at the most
LINE = 8  # tokens in a line that is worth choosing from a text that is not prose
REPEATED = 0.5  # a sentence is passed over if the summary has more than this share of its trigrams
MISSES = 3  # sentences that are passed over for their length, once one is in, before the summary ends
WORDS_PER_SENTENCE = 20  # only to guess how many sentences a limit in words will take
WIDE_STOPS = "。！？"  # no space follows them
NO_STOP = r"[^.!?…。！？؟।][\"'”’)\]%]"  # an end that is no sentence's, as a letter or a digit is
_UNFINISHED = re.compile(rf"(?:[^\W_]|{NO_STOP})\Z")
_FINISHED = re.compile(rf"{CLOSED_STOP}\Z")


class Candidate(NamedTuple):
    """A sentence in the form that a summary would have it in."""

    sentence: int  # its place in the article
    text: str
    tokens: Sequence[str]
    gain: float = 0.0  # what the model expects it to add; 0 if the model did not pick it


class Ranking(NamedTuple):
    """What a model makes of one window."""

    candidates: list[Candidate]  # each eligible sentence once, in the order in which to take them
    natural: int  # how many of them make a summary, if no length is asked for
    terms: Mapping[str, np.ndarray] = {}  # of a selecting model: a number for each sentence, by name


class Length(NamedTuple):
    """The most that a summary may have; 0 is no limit. At most one of the two is set."""

    sentences: int
    words: int

    @classmethod
    def asked(cls, config: SummaryConfig, article: str) -> "Length":
        by_ratio = max(1, int(config.ratio * count_words(without_marks(article)))) if config.ratio else 0
        return cls(config.sentences, config.words or by_ratio)

    def for_windows(self, count: int) -> "Length":
        """Gives a text of several windows a length, if none is asked for: 3 sentences for 2, 20 for 100."""
        return self if any(self) or count == 1 else Length(math.ceil(2 * math.sqrt(count)), 0)

    def per_window(self, count: int) -> int:
        """Returns how many sentences to ask of each of `count` windows; 0 leaves that to the model."""
        return math.ceil((self.words // WORDS_PER_SENTENCE + 2 if self.words else self.sentences) / count)

    def or_natural(self, ranking: Ranking) -> "Length":
        """Gives a text of one window the model's length, if none is asked for: at most half of it."""
        return self if any(self) else Length(min(ranking.natural, (len(ranking.candidates) + 1) // 2), 0)

    def holds(self, sentences: int, words: int) -> bool:
        return sentences <= (self.sentences or sentences) and words <= (self.words or words)


def count_words(text: str) -> int:
    """Counts what white space parts, as `wc -w` does."""
    return len(text.split())


def is_short(sentences: Sequence[Sentence], length: Length) -> bool:
    """Tells whether a text is its own summary."""
    if any(size > SHORT for size in accumulate(len(sentence.text.encode()) for sentence in sentences)):
        return False
    return length.holds(len(sentences), sum(count_words(sentence.text) for sentence in sentences))


def is_prose(sentences: Sequence[Sentence]) -> bool:
    """Tells whether a text has enough eligible sentences to be summarized by them, unlike a chat."""
    tokens = sum(len(sentence.tokens) for sentence in sentences)
    return sum(len(sentence.tokens) for sentence in sentences if sentence.eligible) >= PROSE * tokens


def without_headings(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Leaves out short ineligible lines that end in a word, since a selector takes a title for the lead."""
    return [
        sentence
        for sentence in sentences
        if sentence.eligible or len(sentence.tokens) > HEADING or not _is_unfinished(sentence.text)
    ]


def _is_unfinished(text: str) -> bool:
    return bool(_UNFINISHED.search(text[-2:])) and not _FINISHED.search(text)


def with_lines_eligible(sentences: Sequence[Sentence]) -> list[Sentence]:
    """For a text that is not prose: lets its longer lines be chosen, or failing those, any."""
    eligible = [sentence.eligible or len(sentence.tokens) >= LINE for sentence in sentences]
    fit = eligible if any(eligible) else [True] * len(sentences)
    return [sentence._replace(eligible=is_fit) for sentence, is_fit in zip(sentences, fit, strict=True)]


def in_turns(windows: Sequence[Window], rankings: Sequence[Ranking]) -> list[Candidate]:
    """Lists every window's first candidate, then every second, and so on. New subjects lead each round."""
    if len(rankings) == 1:  # as for nearly every article, which is spared the sort
        return rankings[0].candidates
    keyed = [
        ((turn, window.links, -candidate.gain, candidate.sentence), candidate)
        for window, ranking in zip(windows, rankings, strict=True)
        for turn, candidate in enumerate(ranking.candidates)
    ]
    return [candidate for _, candidate in sorted(keyed, key=lambda pair: pair[0])]


def choose(candidates: Sequence[Candidate], length: Length, barred: Collection[int] = ()) -> list[Candidate]:
    """Takes candidates in their order while they fit, except those that repeat what has been taken.

    If not one fits, the first is taken alone: a sentence over the limit is more use than half of one.
    """
    candidates = [candidate for candidate in candidates if candidate.sentence not in barred]
    chosen: list[Candidate] = []
    said: set[tuple[str, ...]] = set()
    words = misses = 0
    for candidate in candidates:
        trigrams, size = set(ngrams(["", *candidate.tokens, ""], 3)), count_words(candidate.text)
        if len(trigrams & said) > REPEATED * len(trigrams):
            continue
        if length.holds(len(chosen) + 1, words + size):
            chosen.append(candidate)
            said |= trigrams
            words += size
        else:
            misses += bool(chosen)
        if misses == MISSES or len(chosen) == length.sentences > 0:
            break
    return chosen or candidates[:1]


def join(texts: Sequence[str], tokenized: bool) -> str:
    """Puts sentences on one line. A heading gets a full stop, so that it does not run into the next."""
    if tokenized:
        return " ".join(texts)
    gaps = ("" if text[-1] in WIDE_STOPS else ". " if _is_unfinished(text) else " " for text in texts[:-1])
    return "".join(text + gap for text, gap in zip_longest(texts, gaps, fillvalue=""))
