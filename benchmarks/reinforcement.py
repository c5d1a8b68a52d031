"""Trains for a budget of CPU seconds, or scores a model at its own best length settings.

A budget in CPU time stays equal between two runs on a shared machine, where one in minutes would not.
"""

import argparse
import json
import random
import runpy
import signal
import sys
import time
from collections.abc import Sequence
from typing import Any

import pgbidir
from pgbidir.config import Config, parse_settings
from pgbidir.documents import Record, read_corpus
from pgbidir.evaluation.measures import describe


def train(cpu_seconds: float, flags: Sequence[str]) -> None:
    """Runs `--mode=train`, and stops it as SIGTERM does. Start-up and compiling count against the budget."""
    signal.signal(signal.SIGPROF, lambda *_: signal.raise_signal(signal.SIGTERM))
    signal.setitimer(signal.ITIMER_PROF, max(cpu_seconds - time.process_time(), 1e-3))
    sys.argv[1:] = ["--mode=train", *flags]
    runpy.run_module("pgbidir", run_name="__main__")


def score(options: argparse.Namespace, flags: Sequence[str]) -> None:
    """Chooses the lengths by ROUGE-L on some validation articles, and scores them on others."""
    settings = parse_settings(dict(flag.removeprefix("--").split("=", 1) for flag in flags))
    summarizer = pgbidir.Summarizer.load(options.checkpoint, tokenized=True, **settings)
    validation = _records(options.val_path)
    tuning, held_out = validation[: options.tuning], validation[options.tuning :][: options.articles]

    def measure(name: str, records: list[Record], lengths: dict[str, int]) -> dict[str, Any]:
        found = [summary for _, summary in summarizer.searching(**lengths).pairs(records)]
        figures = pgbidir.score([one.summary for one in found], [one.references for one in records])
        figures |= describe([one.tokens for one in found], [one.source for one in found])
        print(json.dumps({"data": name} | lengths | figures), flush=True)
        return figures

    names = "max_enc_steps", "min_dec_steps", "max_dec_steps"
    best, *others = (dict(zip(names, map(int, one.split(":")), strict=True)) for one in options.lengths)
    if others:
        best = max(best, *others, key=lambda one: measure("tuning", tuning, one)["rougeL"])
    measure("validation", held_out, best)
    if options.test_path:
        measure("test", _records(options.test_path)[: options.articles], best)


def _records(path: str) -> list[Record]:
    """Returns a file's pairs in a seeded order, since CNN's articles all come before the Daily Mail's."""
    records = list(read_corpus(path, Config(tokenized=True)))
    random.Random(0).shuffle(records)
    return records


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reinforcement", description=__doc__)
    tasks = parser.add_subparsers(dest="task", required=True)
    training = tasks.add_parser("train", help="other flags go to --mode=train", allow_abbrev=False)
    training.add_argument("cpu_seconds", type=float)
    add = tasks.add_parser(
        "score", help="other --flag=value go to the search", allow_abbrev=False
    ).add_argument
    add("checkpoint")
    add("--val_path", required=True, help="tokenized pairs")
    add("--test_path", default="")
    add("--tuning", type=int, default=150, help="validation articles that choose the lengths")
    add("--articles", type=int, default=400, help="articles that are then scored, of each set")
    add(
        "--lengths",
        nargs="+",
        default=["120:45:80", "120:60:120", "250:45:80", "250:60:120"],
        help="what to try, each as max_enc_steps:min_dec_steps:max_dec_steps",
    )
    options, flags = parser.parse_known_args()
    if options.task == "train":
        train(options.cpu_seconds, flags)
    else:
        score(options, flags)


if __name__ == "__main__":
    main()
