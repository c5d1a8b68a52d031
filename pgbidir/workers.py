"""Work on a stream of batches, shared among processes. It keeps their order, and reads only a few ahead."""

import logging
import multiprocessing
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from logging.handlers import QueueHandler
from os import getpid
from queue import SimpleQueue
from typing import Any, TypeVar

from pgbidir.errors import UserError
from pgbidir.runtime import follow_parent

Batch = TypeVar("Batch")
Result = TypeVar("Result")

WORTH_SHARING = 0.25  # seconds of work, after which workers are started for the rest
_AHEAD = 2  # batches that wait for each worker
_ONE_THREAD = dict.fromkeys(
    ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_log = logging.getLogger("pgbidir")
_worker: dict[str, Any] = {}  # in a worker: its "work", and the "messages" that it has logged


def share(
    work: Callable[[Batch], Iterable[Result]],
    batches: Iterable[Batch],
    workers: int = 0,
    remote: Callable[[Batch], Iterable[Any]] | None = None,
    received: Callable[[Batch, list[Any]], Iterable[Result]] = lambda _, results: results,
) -> Iterator[Result]:
    """Yields the results of `work` on each batch, with the same messages and errors as a plain loop.

    Args:
        workers: The most processes. 0 is one for each core, unless this is itself a pool's worker.
        remote: What a worker runs in place of `work`, if results need another form to travel.
        received: Turns a batch and what `remote` gave back into results.
    """
    batches, spent = iter(batches), 0.0
    for batch in batches:
        if spent >= WORTH_SHARING and (workers := workers or _cores()) > 1:
            for one, results in _in_processes(remote or work, chain([batch], batches), workers):
                # A batch that failed is done again here, for its error and for the results before that.
                yield from work(one) if results is None else received(one, results)
            return
        began = time.perf_counter()
        yield from work(batch)
        spent += time.perf_counter() - began


def _cores() -> int:
    import loky  # here and below, since a short job must start quickly

    return 1 if multiprocessing.parent_process() else loky.cpu_count()


def _in_processes(work: Callable, batches: Iterator[Batch], workers: int) -> Iterator[tuple[Batch, Any]]:
    import loky

    def oldest() -> tuple[Batch, Any]:
        batch, future = pending.popleft()
        results, messages = future.result()
        for message in messages:
            logging.getLogger(message.name).handle(message)
        return batch, results

    pending: deque = deque()
    start = work, getpid(), _log.getEffectiveLevel()
    pool = loky.ProcessPoolExecutor(workers, initializer=_start, initargs=start, env=_ONE_THREAD)
    try:
        while True:
            try:
                batch = next(batches)
            except Exception as error:  # the end, or a bad record: what came before it is still given
                while pending:
                    yield oldest()
                if isinstance(error, StopIteration):
                    return
                raise
            pending.append((batch, pool.submit(_run, batch)))
            if len(pending) > _AHEAD * workers:
                yield oldest()
    except loky.BrokenProcessPool:
        raise UserError("a worker process was killed: free some memory, or lower --workers") from None
    finally:
        pool.shutdown(kill_workers=bool(pending))


def _start(work: Callable, parent: int, level: int) -> None:
    follow_parent(parent)
    _worker.update(work=work, messages=SimpleQueue())
    _log.setLevel(level)
    _log.addHandler(QueueHandler(_worker["messages"]))


def _run(batch: object) -> tuple[list | None, list[logging.LogRecord]]:
    try:
        results = list(_worker["work"](batch))
    except Exception:
        results = None
    messages = [_worker["messages"].get() for _ in range(_worker["messages"].qsize())]
    return results, [] if results is None else messages
