"""What a `Summarizer` makes of one article."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np


class SourceSentence(NamedTuple):
    """A sentence of the article, and what became of it."""

    index: int  # type: ignore[assignment]  # its place among the sentences that were read, from 0
    text: str
    tokens: tuple[str, ...]
    terms: Mapping[str, float]  # what a selecting model made of it, by name
    used: str = ""  # as it stands in the summary, whole or shortened; empty if it was not chosen
    used_tokens: tuple[str, ...] = ()
    headings: tuple[str, ...] = ()  # those straight above it, a title among them
    document: str = ""  # its record's name, or else its place, or else its number

    @property
    def kept(self) -> dict[int, int]:
        """For each of `used_tokens`, by its place, its place in `tokens`. The other words were dropped."""
        return shared_places(self.used_tokens, self.tokens)


class CheckedSentence(NamedTuple):
    """A sentence of a summary under `--faithful=checked`, and what bears it out."""

    text: str
    support: float  # from 0 to 1
    passage: str = ""  # the article's sentences that it was checked against
    document: str = ""  # the nearest one's, named as in `SourceSentence`
    rejected: str = ""  # what the model wrote, if this is the article's own sentence in its place


def shared_places(ours: Sequence[str], theirs: Sequence[str]) -> dict[int, int]:
    """Returns the places of our tokens among theirs, for those that they share in the same order."""
    if list(ours) == list(theirs[: len(ours)]):  # an article, which may be too long for difflib
        return {place: place for place in range(len(ours))}
    blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    return {start + i: other + i for start, other, size in blocks for i in range(size)}


@dataclass(frozen=True)
class Summary:
    """A summary with its details.

    When it is made of the article's sentences, the arrays tell what the decoder makes of those words. They,
    `alternatives` and `sentences` are then computed when they are first read.
    """

    summary: str = ""  # readable; the tokens with spaces between them if the article came tokenized
    tokens: tuple[str, ...] = ()  # the model's own
    score: float = 0.0  # what the search ranked it by
    source: tuple[str, ...] = ()  # the article's tokens that the arrays refer to
    cut: bool = False  # whether the article went on after them, unread
    # A row for each token, and one more if the summary ended with [STOP] and not at the length limit.
    # They are left out of ==, which arrays would make raise.
    log_probs: np.ndarray = field(default_factory=lambda: np.zeros(0), compare=False)  # [steps]
    attention: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)), compare=False)  # [steps, source]
    p_gen: np.ndarray = field(default_factory=lambda: np.zeros(0), compare=False)  # [steps]
    draft: tuple[str, ...] | None = None  # the backward decoder's best summary, if the search made one
    alternatives: tuple["Summary", ...] = field(default_factory=tuple)  # the other results, best first
    switched: bool = False  # whether the pointer is a switch, so that a token took one route alone
    # The article's, if any were chosen. With `--faithful=free`, those that a selector gave the decoder.
    sentences: tuple[SourceSentence, ...] = field(default_factory=tuple, compare=False)
    checked: tuple[CheckedSentence, ...] = ()  # its own sentences, under `--faithful=checked`

    @property
    def chosen(self) -> tuple[SourceSentence, ...]:
        """The article's sentences that the summary is made of; none if the model wrote it freely."""
        return tuple(sentence for sentence in self.sentences if sentence.used)

    @property
    def copied(self) -> np.ndarray:
        """[tokens] the share of each token's probability that came from copying (See et al., Eq. 9)."""
        words = min(len(self.tokens), len(self.p_gen))  # none, for a system without a pointer
        places = np.array(self.tokens[:words], object)[:, None] == np.array(self.source, object)
        routes = (1 - self.p_gen[:words, None]) * self.attention[:words] * places
        probabilities = np.maximum(np.exp(self.log_probs[:words]), np.finfo(np.float32).tiny)
        if self.switched:
            return np.where(routes.max(axis=1, initial=0) > 0.999 * probabilities, 1.0, 0.0)
        return np.minimum(routes.sum(axis=1) / probabilities, 1)

    def _deferring(self, compute: Callable[[], Any], *names: str) -> Self:
        """Leaves these fields to `compute`, which gives an object that has them, until one is read."""
        for name in names:
            del vars(self)[name]
            vars(self).setdefault("_pending", {})[name] = compute, names
        return self

    def _computed(self) -> dict[str, Any]:
        """Returns the fields that are not deferred, or have been read."""
        return {name: value for name, value in vars(self).items() if name != "_pending"}

    if not TYPE_CHECKING:  # where it would make any misspelled attribute pass

        def __getattr__(self, name: str) -> Any:
            if name not in vars(self).get("_pending", ()):
                raise AttributeError(f"'Summary' object has no attribute {name!r}")
            compute, names = self._pending[name]
            computed = compute()
            vars(self).update({one: getattr(computed, one) for one in names})
            return vars(self)[name]

    def __getstate__(self) -> dict[str, Any]:
        """Gives a pickle the values, and not the model that would compute them."""
        return {one.name: getattr(self, one.name) for one in fields(self)}
