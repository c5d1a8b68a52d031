"""Times each feature through each way in (the shell, Python, an export), on an input and on ten times it.

python -m benchmarks.doors PAIRS [--articles=30] [--rounds=3] [--only=formats,features,modes,ratios]

PAIRS are raw articles with summaries, in any format. They are repeated if there are too few.
"""

import argparse
import logging
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import pgbidir
from benchmarks.drivers.protocol import alternately
from benchmarks.machine import describe_machine, memory_gigabytes
from benchmarks.processes import Caps, run_capped
from benchmarks.samples import WRITERS
from benchmarks.table import HEADING, Line, ratios
from pgbidir.config import ReadConfig
from pgbidir.documents import read_corpus
from pgbidir.runtime import import_tensorflow

_CAPS = Caps(1800, memory_gigabytes() / 2)
_COLUMNS = "| {} | shell, s | peak MB | Python, s | export, s |\n|---|---|---|---|---|"
_FEATURES: dict[str, dict[str, Any]] = {
    "default": {},
    "--query": {"query": "What do people want, and when is the time or the day for it?"},
    "--together": {"together": True},
    "lead3": {"checkpoint": "lead3"},
    "headline": {"checkpoint": "headline"},
    "a generator": {"checkpoint": "news", "faithful": "free"},
}
_NOT_EXPORTED = ("--together", "lead3")


class Doors:
    """Each public method yields lines of the report. A cell has the small input's figure, and the large's."""

    def __init__(self, pairs: str, articles: int, rounds: int, folder: Path) -> None:
        records = [one for one in read_corpus(pairs, ReadConfig()) if one.article]
        self._rows = [{"article": one.article, "summary": one.references[0]} for one in records]
        self._sizes, self._rounds, self._folder = (articles, 10 * articles), rounds, folder

    def formats(self) -> Iterator[str]:
        yield _COLUMNS.format("format")
        summarizer = pgbidir.Summarizer.load()
        for suffix in WRITERS:
            paths = [self._file(size, suffix) for size in self._sizes]
            python = self._warm([partial(summarizer.summarize, path) for path in paths])
            yield f"| {suffix} | {self._shell([['summarize', path] for path in paths])} | {python} | |"

    def features(self) -> Iterator[str]:
        yield _COLUMNS.format("feature")
        paths, texts = [self._file(size) for size in self._sizes], list(map(self._texts, self._sizes))
        for name, settings in _FEATURES.items():
            flags = [f"--{flag}={value}" for flag, value in settings.items()]
            shell = self._shell([["summarize", path, *flags] for path in paths])
            source, own = settings.get("checkpoint"), {k: v for k, v in settings.items() if k != "checkpoint"}
            summarizer = pgbidir.Summarizer.load(source, **own)
            python = self._warm([partial(summarizer.summarize, one) for one in texts])
            serve = None if name in _NOT_EXPORTED else self._exported(source, **own)
            served = self._warm([partial(serve, one) for one in texts]) if serve else ""
            yield f"| {name} | {shell} | {python} | {served} |"
        yield f"| --report | {self._shell([['summarize', path, *self._report()] for path in paths])} | | |"

    def modes(self) -> Iterator[str]:
        yield _COLUMNS.format("mode")
        paths, out = [self._file(size) for size in self._sizes], f"--output={self._folder}/{{turn}}"
        summaries = [[row["summary"] for row in self._some(size)] for size in self._sizes]
        commands: dict[str, Callable[[Path], list]] = {
            "score": lambda path: ["score", f"--predictions={path}", f"--references={path}"],
            "compare": lambda path: ["compare", "--systems=lead3,default", f"--data_path={path}", out],
            "prepare": lambda path: ["prepare", f"--data_path={path}", out],
            "fine-tuning, 20 steps": lambda path: [
                *("train", "--preset=finetune", "--freeze_generator", "--max_steps=20"),
                *(f"--data_path={path}", f"--log_root={self._folder}/{{turn}}"),
            ],
        }
        python = {"score": self._warm([partial(pgbidir.score, one, one[::-1]) for one in summaries])}
        for name, command in commands.items():
            yield f"| {name} | {self._shell(list(map(command, paths)))} | {python.get(name, '')} | |"
        yield f"| export | {self._shell([['export', out]])} | | |"

    def ratios(self) -> Iterator[str]:
        yield HEADING
        own, large, texts = self._folder / "own.pgb", self._file(100 * self._sizes[0]), self._texts(300)
        self._run(["convert", "--checkpoint=news", f"--output={own}"])
        one, batch = ["summarize", self._file(1)], ["summarize", self._file(300), "--workers=1"]
        importing = partial(run_capped, [sys.executable, "-c", "import tensorflow"], _CAPS)
        shell = partial(partial, self._run)
        pairs = {
            "time for an article, against importing TensorFlow": (shell(one), importing),
            "the same with one's own generator": (
                shell([*one, f"--checkpoint={own}", "--faithful=free"]),
                importing,
            ),
            "time with --report, against none": (shell([*batch, *self._report()]), shell(batch)),
            "speed on all cores, against one": (
                shell(["summarize", large, "--workers=1"]),
                shell(["summarize", large]),
            ),
            "speed of the export, against Python on one core": (
                partial(pgbidir.Summarizer.load(workers=1).summarize, texts),
                partial(self._exported(None), texts),
            ),
        }
        for name, (top, bottom) in pairs.items():
            tops, bottoms = self._seconds([top, bottom])
            yield str(
                Line(name, ratios(tops, bottoms), "x", f"{median(tops):.2f} s and {median(bottoms):.2f} s")
            )

    def _some(self, count: int) -> list[dict[str, str]]:
        """The small input is every tenth row of the large one, so that their articles are as long."""
        step = max(self._sizes[1] // count, 1)
        return list(islice(cycle(self._rows), 0, count * step, step))

    def _texts(self, count: int) -> list[str]:
        return [row["article"] for row in self._some(count)]

    def _file(self, count: int, suffix: str = "jsonl") -> Path:
        if not (path := self._folder / f"{count}.{suffix}").exists():
            WRITERS[suffix](path, self._some(count))
        return path

    def _report(self) -> list[str]:
        return [f"--report={self._folder}/report.html", "--overwrite"]

    def _run(self, arguments: list) -> float:
        """Returns the command's peak memory in MB. `{turn}` stands for a new folder's name."""
        turn = Path(tempfile.mkdtemp(dir=self._folder)).name
        words = [str(one).replace("{turn}", turn) for one in arguments]
        return 1000 * run_capped([sys.executable, "-m", "pgbidir", *words], _CAPS).peak_gigabytes

    def _shell(self, commands: list[list]) -> str:
        peaks: dict[int, float] = {}
        works = [lambda n=n: peaks.update({n: self._run(commands[n])}) for n in range(len(commands))]
        return f"{_cell(self._seconds(works))} | {' → '.join(f'{peak:.0f}' for peak in peaks.values())}"

    def _warm(self, works: list) -> str:
        works[0]()
        return _cell(self._seconds(works))

    def _seconds(self, works: list) -> list[list[float]]:
        named = {str(n): lambda _, work=work: work() for n, work in enumerate(works)}
        return list(alternately(named, self._rounds).values())

    def _exported(self, source: str | None, query: str = "", **settings: Any) -> Callable[[list[str]], Any]:
        tf = import_tensorflow()
        model = tf.saved_model.load(
            pgbidir.export_model(source, tempfile.mkdtemp(dir=self._folder), **settings)
        )
        return lambda texts: (
            model.summarize(texts, query=[query])
            if query
            else model.signatures["serving_default"](article=tf.constant(texts))
        )


def _cell(seconds: list[list[float]]) -> str:
    return " → ".join(f"{median(one):.2g}" for one in seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs")
    parser.add_argument("--articles", type=int, default=30, help="in the small input")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="formats,features,modes,ratios")
    options = parser.parse_args()
    logging.getLogger("pgbidir").setLevel(logging.ERROR)
    print(describe_machine())
    with tempfile.TemporaryDirectory() as folder:
        doors = Doors(options.pairs, options.articles, options.rounds, Path(folder))
        for part in options.only.split(","):
            for line in getattr(doors, part)():
                print(line, flush=True)


if __name__ == "__main__":
    main()
