"""A large batch of articles on every core."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from functools import cache, partial
from typing import Any

from pgbidir.config import Config
from pgbidir.documents import Record, in_batches
from pgbidir.summary import Summary
from pgbidir.systems.system import Pairs
from pgbidir.workers import share

Work = Callable[[Iterable[Record]], Pairs]
Packed = tuple[str, dict[str, Any]]  # a record's problem, and its summary's fields


def across_cores(summarize: Callable[..., Pairs], records: Iterable[Record], config: Config) -> Pairs:
    """Gives what `summarize` would. Details that a worker deferred are computed here, if read."""
    work = partial(summarize, config=config)
    batches = in_batches(records, config.decode_batch_size)
    return share(work, batches, config.workers, partial(_packed, work), partial(_unpacked, work))


def _packed(work: Work, records: list[Record]) -> Iterator[Packed]:
    for record, summary in work(records):
        yield record.problem, {"sentences": summary.sentences} | summary._computed()


def _unpacked(work: Work, records: list[Record], results: list[Packed]) -> Pairs:
    for record, (problem, computed) in zip(records, results, strict=True):
        summary, again = Summary(**computed), cache(lambda record=record: next(work([record]))[1])
        for field in fields(Summary):
            if field.name not in computed:
                summary._deferring(again, field.name)
        yield replace(record, problem=problem), summary
