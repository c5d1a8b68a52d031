"""Tokenizes a stream of records on all cores, and keeps their order."""

import itertools
import multiprocessing
import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import NamedTuple

from pgbidir.data.texts import references_of, tokens_of
from pgbidir.documents import Record, in_batches
from pgbidir.runtime import follow_parent

_BATCH = 200  # records that a worker gets at once
_MOST_WORKERS = 61  # Windows allows a pool no more, and one reader could not feed more


class Tokenized(NamedTuple):
    """Texts with spaces between their tokens."""

    name: str
    article: str
    sentences: list[str]  # of the first reference
    references: int


def tokenize_all(records: Iterable[Record], style: str) -> Generator[Tokenized, None, None]:
    batches = in_batches(records, _BATCH)
    start = list(itertools.islice(batches, 2))
    batches, workers = itertools.chain(start, batches), min(_cores(), _MOST_WORKERS)
    if len(start) < 2 or workers == 1:  # not worth starting processes for
        for batch in batches:
            yield from _tokenize(batch, style)
    else:
        yield from _in_processes(batches, style, workers)


def _in_processes(batches: Iterable[list[Record]], style: str, workers: int) -> Iterator[Tokenized]:
    # Not `pool.map`, which would read the whole corpus ahead.
    pending: deque[Future[list[Tokenized]]] = deque()
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), follow_parent) as pool:
        for batch in batches:
            pending.append(pool.submit(_tokenize, batch, style))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _tokenize(records: list[Record], style: str) -> list[Tokenized]:
    texts = []
    for record in records:
        article = " ".join(tokens_of(record.article, record.tokenized, style))
        references = list(filter(None, references_of(record, style)))
        sentences = references[0].split("\n") if references else []
        texts.append(Tokenized(record.name, article, sentences, len(references)))
    return texts


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
