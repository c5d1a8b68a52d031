"""The vocabulary, and the 2017 code's two files for it."""

import csv
import io
import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, repeat
from pathlib import Path
from typing import Self

import numpy as np

from pgbidir.documents import read_lines
from pgbidir.errors import UserError
from pgbidir.special import MAX_TAGS, SPECIAL_WORDS, UNK
from pgbidir.text.tokenizer import split_tokens

log = logging.getLogger(__name__)

# The 2017 code refuses a vocabulary file that lists one of these.
_RESERVED = frozenset((*SPECIAL_WORDS, "<s>", "</s>"))


class Vocab:
    def __init__(self, words: Iterable[str], tags: Mapping[str, Iterable[str]] | None = None) -> None:
        """`words` take the ids after the special ones, and the `tags` of each kind those from 1."""
        self.tags = {kind: tuple(listed) for kind, listed in (tags or {}).items()}
        self._tag_ids = {kind: {tag: id for id, tag in enumerate(self.tags[kind], 1)} for kind in self.tags}
        self.words = (*SPECIAL_WORDS, *words)
        # The special words are left out, so that a "[STOP]" in an article is just an unknown word.
        self._ids = {word: id for id, word in enumerate(self.words) if id >= len(SPECIAL_WORDS)}

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    def ids(self, words: Iterable[str]) -> list[int]:
        return list(map(self._ids.get, words, repeat(UNK)))

    def numbered(self, words: Sequence[str]) -> np.ndarray:
        """Returns a source's ids [S]. Those from V up are temporary: its unknown words, by first use.

        They are `number_source`'s, with no Python loop over the known words.
        """
        ids = np.fromiter(map(self._ids.get, words, repeat(UNK)), np.int64, len(words))
        places, temporary = np.flatnonzero(ids == UNK), defaultdict[str, int](count(len(self)).__next__)
        ids[places] = [temporary[words[place]] for place in places.tolist()]
        return ids

    @property
    def full_stop(self) -> int:
        """The id of the full stop, or -1."""
        return self._ids.get(".", -1)

    def tag_ids(self, kind: str, tags: Iterable[str]) -> list[int]:
        return list(map(self._tag_ids[kind].get, tags, repeat(0)))

    def with_tags(self, tags: Mapping[str, Iterable[str]]) -> "Vocab":
        """Returns a copy with just these kinds of tags. Its own keep their ids; others follow if they fit."""
        joined = {
            kind: list(dict.fromkeys([*self.tags.get(kind, ()), *tags[kind]]))[:MAX_TAGS] for kind in tags
        }
        return Vocab(self.words[len(SPECIAL_WORDS) :], joined)

    def difference(self, other: "Vocab") -> str:
        """Says where this first departs from `other`, in words; empty if it does not."""
        for id, (ours, theirs) in enumerate(zip(self.words, other.words, strict=False)):
            if ours != theirs:
                return f"its word number {id + 1} is {ours!r}, not {theirs!r}"
        return "" if len(self) == len(other) else f"it has {len(self):,} words, not {len(other):,}"

    @classmethod
    def most_frequent(cls, counts: Iterable[tuple[str, int]], size: int) -> Self:
        return cls(word for word, _ in ranked(counts, size))

    @classmethod
    def read(cls, path: Path, size: int = 0) -> Self:
        """Reads the first `size` words (0 for all) of `word count` lines, or of a `vocab_metadata.tsv`."""
        lines = [line for line in enumerate(read_lines(path), start=1) if split_tokens(line[1], 1)]
        if [line for _, line in lines[: len(SPECIAL_WORDS)]] == list(SPECIAL_WORDS):
            entries = [(number, _unquoted(line)) for number, line in lines[len(SPECIAL_WORDS) :]]
        else:
            entries = _counted_words(path, lines, size)
        seen: dict[str, int] = {}
        for number, word in entries[: size - len(SPECIAL_WORDS) if size else None]:
            if word in _RESERVED or word in seen:
                problem = f"is already on line {seen[word]}" if word in seen else "is reserved"
                raise UserError(f"{path}:{number}: the word {word!r} {problem}: remove this line")
            seen[word] = number
        return cls(seen)

    def as_metadata(self) -> str:
        """Returns the content of `vocab_metadata.tsv`."""
        text = io.StringIO()
        csv.writer(text, delimiter="\t").writerows([word] for word in self.words)
        return text.getvalue()


class TagCheck:
    """Says once, for each kind, that the tags are of another set than the model learned."""

    def __init__(self, vocab: Vocab) -> None:
        self._unsaid = dict(vocab.tags)

    def add(self, kind: str, ids: Sequence[int]) -> None:
        if kind in self._unsaid and 2 * ids.count(0) > len(ids) >= 5:
            log.warning(
                f"most {kind} tags of an article are new to the model, which learned "
                f"{', '.join(map(repr, self._unsaid.pop(kind)[:3]))} and the like: "
                "give tags of that set, or name the --tagger that it was trained with"
            )


def ranked(counts: Iterable[tuple[str, int]], size: int) -> list[tuple[str, int]]:
    """Lists the words of a vocabulary of `size` (0 for all) with their counts, commonest first."""
    usable = (entry for entry in counts if entry[1] and entry[0] not in _RESERVED)
    ordered = sorted(usable, key=lambda entry: (-entry[1], entry[0]))
    return ordered[: size - len(SPECIAL_WORDS)] if size else ordered


def as_vocab_file(counts: Iterable[tuple[str, int]]) -> str:
    return "".join(f"{word} {count}\n" for word, count in counts)


def _unquoted(field: str) -> str:
    return field[1:-1].replace('""', '"') if len(field) > 2 and field[0] == field[-1] == '"' else field


def _counted_words(path: Path, lines: Sequence[tuple[int, str]], size: int) -> list[tuple[int, str]]:
    """Like the 2017 code, passes over a line that has not exactly two fields, so that the ids agree."""
    entries: list[tuple[int, str]] = []
    malformed = []
    for number, line in lines:
        if size and len(entries) == size - len(SPECIAL_WORDS):
            break
        fields = split_tokens(line, 3)
        if len(fields) == 2:
            entries.append((number, fields[0]))
        else:
            malformed.append(number)
    if len(malformed) >= len(entries):
        raise UserError(
            f"{path}:{min(malformed, default=1)}: not a vocabulary: give a file of `word count` lines, "
            "or leave out --vocab_path"
        )
    if malformed:
        log.warning("%s:%d: skipped %d line(s) that are not `word count`", path, malformed[0], len(malformed))
    return entries
