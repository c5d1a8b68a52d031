"""Training, decoding and timing, each as a job of the store."""

import logging
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.drivers.protocol import alternately
from benchmarks.experiment.store import Job, Store
from pgbidir import Config, Summarizer, UserError, train
from pgbidir.config import CorpusConfig, Flags
from pgbidir.evaluation.comparison import Comparison, compare
from pgbidir.evaluation.inputs import as_articles, read_records
from pgbidir.jobs.comparing import summaries_by_system
from pgbidir.jobs.decoding import decoded

log = logging.getLogger("pgbidir.experiment")

_TIMED_STEPS, _TIMED_ARTICLES, _ROUNDS = 20, 64, 3


@dataclass(frozen=True)
class System:
    """A model at the end of one of its phases, and the settings that it searches with beyond its preset's."""

    preset: str
    coverage: bool = True
    reseeded: bool = False
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def run(self) -> str:
        return self.preset + "_reseeded" * self.reseeded

    @property
    def name(self) -> str:
        flags = (f"{name}={value}" for name, value in sorted(self.settings.items()))
        return ",".join([self.run, *["before_coverage"] * (not self.coverage), *flags])

    def searching(self, **settings: Any) -> "System":
        return replace(self, settings={**self.settings, **settings})


class Lab:
    def __init__(
        self, folder: Path, flags: Mapping[str, Any], test: Mapping[str, str], tuning_examples: int
    ) -> None:
        """`flags` are --mode=train's, and go on top of every preset. `test` names the test set's files."""
        self.folder, self.flags = folder, dict(flags)
        corpus = Flags(flags).section(CorpusConfig)
        self.records = {
            "val": read_records(
                replace(corpus, data_path=corpus.val_path, target_path=corpus.val_target_path),
                tuning_examples,
            ),
            "test": read_records(replace(corpus, **test), 0),
        }
        self.articles = {split: as_articles(records) for split, records in self.records.items()}
        self.store = Store(folder / "results")
        self.store.require_same({**flags, "test_path": dict(test), "tuning_examples": tuning_examples})
        unstored = {name: flags[name] for name in ("tuned", "tagger") if name in flags}
        self._loaded = lru_cache(maxsize=1)(lambda path: Summarizer.load(path, **unstored))

    def checkpoint(self, system: System) -> Path:
        return self.folder / system.run / ("" if system.coverage else "before_coverage.pgb")

    def training(self, system: System) -> Job:
        def work() -> dict[str, Any]:
            seed = self.flags.get("seed", Config.seed) + system.reseeded
            own = {"preset": system.preset, "log_root": self.folder, "exp_name": system.run, "seed": seed}
            result = train(self.flags | own)
            if result["stopped_by"].startswith(("SIG", "--max_minutes")):
                raise UserError(
                    f"{system.run} was stopped by {result['stopped_by']}: run this again to go on"
                )
            if not self.checkpoint(replace(system, coverage=False)).exists():
                raise UserError(
                    f"{system.run} had no coverage phase: add --coverage_steps, in a new --output"
                )
            return result

        return Job(f"train,{system.run}", work)

    def decoding(self, system: System, split: str) -> Job:
        def work() -> list[str]:
            log.info("Decoding %s with %s", split, system.name)
            summarizer = self._summarizer(system)
            return [text for text, _ in decoded(summarizer.system, self.records[split], summarizer.config)]

        return Job(f"{split},{system.name}", work)

    def compared(self, systems: Mapping[str, System], split: str, lead: bool = False) -> Comparison:
        """Against the first."""
        found = self.store.results(self.decoding(system, split) for system in systems.values())
        summaries, articles = dict(zip(systems, found, strict=True)), self.articles[split]
        if lead:
            (summaries["Lead-3"],) = summaries_by_system(
                "lead3", Flags({}), self.records[split], articles
            ).values()
        return compare(summaries, articles)

    def seconds_a_step(self, system: System) -> float:
        """Timed afresh, since the run itself may have shared the machine."""

        def work() -> float:
            with tempfile.TemporaryDirectory() as scratch:
                one_phase = {"coverage": system.coverage, "coverage_steps": 0, "stop_coverage_loss": 0.0}
                own = {
                    "preset": system.preset,
                    "log_root": scratch,
                    "val_path": "",
                    "max_steps": _TIMED_STEPS,
                }
                return train(self.flags | one_phase | own)["seconds_per_step"]

        return self.store.result(Job(f"step_time,{system.preset},coverage={system.coverage}", work))

    def seconds_an_article(self, systems: Sequence[System]) -> list[float]:
        """Their turns alternate, after one that compiles."""
        records = self.records["val"][:_TIMED_ARTICLES]

        def turn(summarizer: Summarizer, number: int) -> None:
            list(summarizer.pairs(records))

        def work() -> list[float]:
            turns = {system.name: partial(turn, self._summarizer(system)) for system in systems}
            seconds = alternately(turns, 1 + _ROUNDS)
            return [median(seconds[system.name][1:]) / len(records) for system in systems]

        checksum = zlib.crc32(" ".join(system.name for system in systems).encode())
        return self.store.result(Job(f"search_time,{checksum:08x}", work))

    def _summarizer(self, system: System) -> Summarizer:
        return self._loaded(self.checkpoint(system)).searching(**system.settings)
