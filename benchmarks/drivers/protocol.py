"""What the drivers share. It runs on the peers' Pythons too, so it keeps to 3.7 and its standard library."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    Json = dict[str, Any]

# The files of a workload's folder. Record n of EXAMPLES is line n of ARTICLES and of SUMMARIES.
VOCAB, EXAMPLES, ARTICLES, SUMMARIES = "vocab", "examples.bin", "articles.txt", "summaries.txt"
CPU_KERNELS = "cpu_kernels"  # a variant of this name keeps them on a GPU


def serve(**tasks: Callable[[Json], Json]) -> None:
    """Does the job in the file that the first argument names, and writes its result to the second."""
    job = json.loads(Path(sys.argv[1]).read_bytes())
    Path(sys.argv[2]).write_text(json.dumps(tasks[job["task"]](job)), encoding="utf-8")


def lines_of(job: Json, name: str) -> list[str]:
    return Path(job["folder"], name).read_text(encoding="utf-8").splitlines()


def timed(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def alternately(works: Mapping[str, Callable[[int], object]], rounds: int) -> dict[str, list[float]]:
    """Seconds for each work in each round. Taking turns lets a slow spell of the machine hit all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in works}
    for turn in range(rounds):
        for name, work in works.items():
            seconds[name].append(timed(work, turn))
    return seconds


def check_lengths(lengths: list[int], words: int) -> None:
    """A search that stopped early would look fast."""
    if set(lengths) != {words}:
        raise RuntimeError(f"the summaries have {sorted(set(lengths))} words, not {words}")
