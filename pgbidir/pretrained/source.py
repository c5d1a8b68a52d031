"""A text as the check reads it: its sentences, and those of them that bear on a written one."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from pgbidir.data.texts import style_of
from pgbidir.documents import Record
from pgbidir.documents.records import names_of
from pgbidir.metrics import rouge
from pgbidir.pretrained.facts import Facts
from pgbidir.text.detokenizer import detokenize
from pgbidir.text.prose import read_sentences

PASSAGE = 3  # sentences, at the most
_WORTH_ADDING = 0.05  # of what the text shares with the written sentence, for one more to join the passage

Gram = str | tuple[str, str]  # a stemmed word, or two in a row


class Line(NamedTuple):
    """A sentence of a text or of a summary."""

    text: str  # as its record writes it, which may be in tokens
    readable: str  # as a pretrained model expects it
    eligible: bool = True  # whether a summary may have it


def lines_of(record: Record) -> list[Line]:
    sentences = read_sentences(record.article, "whitespace", record.tokenized)
    style = style_of([record], raw="")
    return [
        Line(one.text, detokenize(one.tokens, "", style) if style else one.text, one.eligible)
        for one in sentences
    ]


def stems(text: str) -> list[str]:
    return list(chain.from_iterable(rouge.tokenize(text)))


class Source:
    """One record, or several that get one summary together."""

    def __init__(self, records: Sequence[Record]) -> None:
        own, names = list(map(lines_of, records)), names_of(records)
        self.lines = list(chain.from_iterable(own))
        self.documents = [name for name, lines in zip(names, own, strict=True) for _ in lines]  # each line's
        self.copies = {line.readable.casefold(): number for number, line in enumerate(self.lines)}
        self.eligible = np.array([line.eligible for line in self.lines], bool)
        self._holders: dict[Gram, list[int]] = defaultdict(list)  # the lines that have each gram
        for number, line in enumerate(self.lines):
            for gram in _grams(line.readable):
                self._holders[gram].append(number)

    @cached_property
    def facts(self) -> Facts:
        return Facts(line.readable for line in self.lines)

    def passage(self, sentence: str) -> list[int]:
        """Returns the nearest line, and then those that best cover what is left of the sentence."""
        left, found = self._weights(sentence), list[int]()
        least = _WORTH_ADDING * sum(left.values())
        while left and len(found) < PASSAGE:
            shared = self._shared(left)
            if found and shared.max() < least:
                break
            found.append(int(shared.argmax()))
            covered = _grams(self.lines[found[-1]].readable)
            left = {gram: weight for gram, weight in left.items() if gram not in covered}
        return found

    def nearest_eligible(self, sentence: str) -> int:
        """Returns the nearest line that a summary may have; the first, if none shares a word."""
        shared = self._shared(self._weights(sentence))
        return int((np.where(self.eligible, shared, -1) if self.eligible.any() else shared).argmax())

    def _weights(self, sentence: str) -> dict[Gram, float]:
        """Gives each gram that the text shares with a sentence its inverse frequency among the lines."""
        shared = (gram for gram in _grams(sentence) if gram in self._holders)
        return {gram: math.log(1 + len(self.lines) / len(self._holders[gram])) for gram in shared}

    def _shared(self, weights: dict[Gram, float]) -> np.ndarray:
        """Returns [lines] the weight of the grams that each has."""
        shared = np.zeros(len(self.lines))
        for gram, weight in weights.items():
            shared[self._holders[gram]] += weight
        return shared


def _grams(text: str) -> dict[Gram, None]:
    """An ordered set, so that sums and their ties are the same in every process."""
    words = stems(text)
    return dict.fromkeys([*words, *pairwise(words)])
