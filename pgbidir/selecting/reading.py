"""From texts to the arrays of `article`, in Python. `export/graph_prose.py` does the same inside a graph."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from pgbidir.selecting import arrays, features
from pgbidir.selecting.article import Sentences
from pgbidir.selecting.choosing import Units
from pgbidir.selecting.shortening import Form, forms
from pgbidir.text import layout
from pgbidir.text.prose import Sentence
from pgbidir.text.tokenizer import tokenize

MAX_QUERY = 1000  # characters that are read of one
KINDS = {layout.HEADING: features.HEADING, layout.LISTED: features.ITEM}  # by `Sentence.start`


def as_arrays(documents: Sequence[Sequence[Sentence]], style: str, query: str = "") -> Sentences:
    """Lays documents' sentences end to end, after the query, whose document is -1."""
    asked = (
        [Sentence("", tokens, False) for tokens in [tokenize(query[:MAX_QUERY], style)] if tokens]
        if query
        else []
    )
    sentences = [*asked, *chain.from_iterable(documents)]
    kinds = [features.QUERY] * len(asked) + [
        KINDS.get(one.start, features.TEXT) for one in sentences[len(asked) :]
    ]
    return Sentences(
        arrays.texts([one.text for one in sentences]),
        np.array([one.eligible for one in sentences], bool),
        np.array(kinds, np.int32),
        np.array([bool(one.start) for one in sentences], bool),
        np.arange(-1, len(documents), dtype=np.int32).repeat([len(asked), *map(len, documents)]),
        *_flat([one.tokens for one in sentences]),
    )


def tokens_by_row(tokens: np.ndarray, of_tokens: np.ndarray, rows: Sequence[int]) -> list[list[str]]:
    """Returns the tokens of these sentences, or of these units."""
    spans = zip(of_tokens.searchsorted(rows), of_tokens.searchsorted(rows, "right"), strict=True)
    return [tokens[start:end].tolist() for start, end in spans]


def units_of(read: Sentences, numbers: np.ndarray, shortened: bool, style: str, tokenized: bool) -> Units:
    """Lists the forms that these sentences may take: whole, and perhaps `shortened`."""
    whole = map(Sentence, read.texts[numbers], tokens_by_row(read.tokens, read.of_tokens, numbers.tolist()))
    found = [forms(one, style, tokenized) if shortened else [Form(one.text, one.tokens)] for one in whole]
    listed = list(chain.from_iterable(found))
    texts = arrays.texts([one.text for one in listed])
    return Units(numbers.repeat(list(map(len, found))), texts, *_flat([one.tokens for one in listed]))


def _flat(rows: Sequence[list[str]]) -> tuple[np.ndarray, np.ndarray]:
    return arrays.texts(list(chain.from_iterable(rows))), arrays.arange(len(rows)).repeat(
        list(map(len, rows))
    )
