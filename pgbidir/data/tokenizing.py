"""Tokenizes a stream of records on all cores, and keeps their order."""

from collections.abc import Generator, Iterable
from functools import partial
from typing import NamedTuple

from pgbidir.data.texts import references_of, tokens_of
from pgbidir.documents import Record, in_batches
from pgbidir.workers import share

_BATCH = 200  # records that a worker gets at once


class Tokenized(NamedTuple):
    """Texts with spaces between their tokens."""

    name: str
    article: str
    sentences: list[str]  # of the first reference
    references: int


def tokenize_all(records: Iterable[Record], style: str, workers: int) -> Generator[Tokenized, None, None]:
    yield from share(partial(_tokenize, style=style), in_batches(records, _BATCH), workers)


def _tokenize(records: list[Record], style: str) -> list[Tokenized]:
    texts = []
    for record in records:
        article = " ".join(tokens_of(record.article, record.tokenized, style))
        references = list(filter(None, references_of(record, style)))
        sentences = references[0].split("\n") if references else []
        texts.append(Tokenized(record.name, article, sentences, len(references)))
    return texts
