"""The tags that a corpus comes with, lined up with our tokens."""

import re
from bisect import bisect_left, bisect_right
from itertools import accumulate

from pgbidir.config import Config
from pgbidir.data.tagger import NO_ENTITY
from pgbidir.documents import Record, clean
from pgbidir.documents.records import BadRecord
from pgbidir.text.rewrites import GLUE
from pgbidir.text.tokenizer import split_pieces, split_tokens

_LONGEST_TAG = 100
# In a CSV cell, of a list as Python, NumPy or JSON prints it.
_PRINTED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,\[\]]+)""")


def given_tags(record: Record, config: Config) -> dict[str, list[str]]:
    """Returns a tag for each of the article's tokens, for those of the model's kinds that the record has."""
    tags = {}
    for kind in config.tag_kinds:
        if kind not in record.tags and (asked := getattr(config, f"{kind}_field")):
            raise BadRecord(record.place, f"no field {asked!r}: add it, or drop --{kind}_field")
        if items := _items(record.tags.get(kind), record.place, kind):
            tags[kind] = _by_token(items, record, config.tokenizer, kind)
    return tags


def _items(value: object, place: str, kind: str) -> list[str]:
    """Reads the items of a text, or of a list of texts, of class numbers or of sentences' lists."""
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        value = ["".join(groups) for groups in _PRINTED_ITEM.findall(value)]
    if value is None or value != value or value == "":  # an empty cell, however it is written
        return []
    items = []
    for sentence in value if isinstance(value, list) else [value]:
        for item in sentence if isinstance(sentence, list) else [sentence]:
            if item is not None and type(item) not in (str, int):
                raise BadRecord(place, f"its {kind} tags are not text: give a list of tags, one a word")
            items.append("" if item is None else clean(str(item)))
    return items


def _by_token(items: list[str], record: Record, style: str, kind: str) -> list[str]:
    words = split_tokens(record.article)
    pieces = words if record.tokenized else split_tokens(split_pieces(record.article, style))
    if len(items) in (len(words), len(pieces)) and (len(items) > 1 or not items[0]):
        tags = [item or NO_ENTITY for item in items]
    else:
        tags = split_tokens(" ".join(items))
    if any(len(tag) > _LONGEST_TAG for tag in tags):
        problem = f"a {kind} tag has over {_LONGEST_TAG} characters: put spaces between tags"
        raise BadRecord(record.place, problem)
    if len(tags) == len(words) and not record.tokenized:
        return [tags[word] for word in _words_of(pieces, words, style)]
    if len(tags) == len(pieces):
        return tags
    tokens = "" if record.tokenized else f", which make {len(pieces):,} tokens"
    raise BadRecord(
        record.place,
        f"{len(tags):,} {kind} tags for {len(words):,} words{tokens}: give the article with spaces between "
        "the words that were tagged, or drop the tags",
    )


def _words_of(pieces: list[str], words: list[str], style: str) -> list[int]:
    """Returns the word that each piece begins in. They are matched by counting letters and digits."""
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
