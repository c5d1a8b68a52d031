"""The tags that a corpus comes with, lined up with our tokens."""

import ast
from bisect import bisect_left, bisect_right
from contextlib import suppress
from itertools import accumulate

from pgbidir.config import Config
from pgbidir.text.readers import Record, clean
from pgbidir.text.readers.records import BadRecord
from pgbidir.text.rewrites import GLUE
from pgbidir.text.tokenizer import split_pieces, split_tokens

_LONGEST_TAG = 100


def given_tags(record: Record, config: Config) -> dict[str, list[str]]:
    """A tag for each token of the whole article, for those of the model's kinds that the record has."""
    tags = {}
    for kind in config.tag_kinds:
        if kind not in record.tags and (asked := getattr(config, f"{kind}_field")):
            raise BadRecord(record.place, f"no field {asked!r}: add it, or drop --{kind}_field")
        if listed := _listed(record.tags.get(kind), record.place, kind):
            tags[kind] = _by_token(listed, record, config.tokenizer, kind)
    return tags


def _listed(value: object, place: str, kind: str) -> list[str]:
    """From text with spaces between the tags, or a list of tags, of class numbers or of sentences."""
    if isinstance(value, str) and value.startswith("["):  # how pandas writes a list into a CSV file
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            value = ast.literal_eval(value)
    if value is None or value != value:  # an empty cell, as null or NaN
        return []
    tags = []
    for sentence in value if isinstance(value, list) else [value]:
        for item in sentence if isinstance(sentence, list) else [sentence]:
            if type(item) not in (str, int):
                raise BadRecord(place, f"its {kind} tags are not text: give a list of tags, one a word")
            tags += split_tokens(clean(str(item)))
    if any(len(tag) > _LONGEST_TAG for tag in tags):
        raise BadRecord(place, f"a {kind} tag has over {_LONGEST_TAG} characters: put spaces between tags")
    return tags


def _by_token(tags: list[str], record: Record, style: str, kind: str) -> list[str]:
    words = split_tokens(record.article)
    pieces = words if record.tokenized else split_tokens(split_pieces(record.article, style))
    if len(tags) == len(pieces):
        return tags
    if len(tags) == len(words):
        return [tags[word] for word in _words_of(pieces, words, style)]
    tokens = "" if record.tokenized else f", which make {len(pieces):,} tokens"
    raise BadRecord(
        record.place,
        f"{len(tags):,} {kind} tags for {len(words):,} words{tokens}: give the article with spaces between "
        "the words that were tagged, or drop the tags",
    )


def _words_of(pieces: list[str], words: list[str], style: str) -> list[int]:
    """The word that each piece begins in. They are matched by counting letters and digits."""
    plain = (split_pieces(word, style) if "&" in word else word for word in words)  # &amp; loses its letters
    ends = list(accumulate(map(_letters, plain)))
    places, seen, word = [], 0, -1
    for piece in pieces:
        if letters := _letters(piece):
            places.append(bisect_right(ends, seen))
            seen += letters
            word = bisect_left(ends, seen)  # "1 1/2" is one piece
        else:
            word += not piece.startswith(GLUE)
            places.append(word)
    return [min(place, len(words) - 1) for place in places]


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))
