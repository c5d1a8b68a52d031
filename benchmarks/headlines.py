"""Trains the headline models for equal times, and scores them beside the baselines. See docs/headlines.md.

Any other flag is one of --mode=train, and goes on top of every preset. Run the command again to go on with
it, or twice at once to share the work.
"""

import argparse
import logging
import shutil
import signal
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.experiment.store import Job, Store
from benchmarks.experiment.tables import markdown_table, tested
from pgbidir import UserError, train
from pgbidir.cli.parsing import parse
from pgbidir.config import CorpusConfig, Flags
from pgbidir.documents import Record
from pgbidir.evaluation import bootstrap
from pgbidir.evaluation.comparison import System, compare
from pgbidir.evaluation.inputs import as_articles, read_records
from pgbidir.evaluation.scoring import LABELS
from pgbidir.files import write_text
from pgbidir.jobs.comparing import summaries_by_system
from pgbidir.runtime import own_process
from pgbidir.terminal import LogHandler

# The sentences of an article that each preset reads.
SENTENCES = {
    "pointer_gen": 2,
    "bidir_norev_nocov": 2,
    "abs": 1,
    "feats_lvt2k_2sent_ptr": 2,
    "words_lvt2k_2sent": 2,
    "words_lvt2k_1sent": 1,
    "words_lvt2k_2sent_hieratt": 2,
}
SEARCH = "beam_size=5:block_unk=true:block_ngram=2"
DUC_SEARCH = f"{SEARCH}:min_dec_steps=14"  # Rush et al.'s length, since recall rewards a full line
SHIPPED = {"headline": "headline", "headline, free": "headline:faithful=free"}
BYTE_LIMITS = (65, 75, 85, 95, 105, 115)  # a baseline takes the best for F1 on validation data
# What the papers found: the first of each pair beats the second.
ORDERINGS = (
    ("topiary", "prefix"),
    ("abs", "topiary"),
    ("abs_plus", "abs"),
    ("words_lvt2k_1sent", "abs_plus"),
    ("words_lvt2k_2sent", "words_lvt2k_1sent"),
    ("words_lvt2k_2sent_hieratt", "words_lvt2k_2sent"),
    ("feats_lvt2k_2sent_ptr", "words_lvt2k_2sent_hieratt"),
    ("bidirectional, beam", "pointer_gen"),
    ("bidirectional, bbs", "bidirectional, beam"),
)


class Data(NamedTuple):
    name: str
    records: list[Record]
    max_bytes: int = 0  # with a limit, recall is reported, and else F1

    @property
    def part(self) -> str:
        return "recall" if self.max_bytes else "f1"


@contextmanager
def processor_time(minutes: float) -> Iterator[None]:
    """Ends training after that much processor time, which is the same budget on a busy machine."""
    before = signal.signal(signal.SIGPROF, lambda *_: signal.raise_signal(signal.SIGTERM))
    signal.setitimer(signal.ITIMER_PROF, 60 * minutes)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def training(preset: str, folder: Path, flags: Mapping[str, Any], minutes: float) -> Job:
    def work() -> dict[str, Any]:
        shutil.rmtree(folder / preset, ignore_errors=True)  # a run that was cut has spent an unknown time
        own = {"preset": preset, "log_root": folder, "exp_name": preset}
        settings = {**flags, **own, "max_enc_sentences": SENTENCES[preset]}
        train(settings | {"max_steps": 0})  # tokenizes and tags outside the budget
        with processor_time(minutes):
            result = train(settings | {"max_steps": 10**9})
            if signal.getitimer(signal.ITIMER_PROF)[0]:
                raise UserError(f"{preset} was stopped by {result['stopped_by']}: run this again")
        return result

    return Job(f"train,{preset}", work)


def latest(folder: Path, run: str) -> Path:
    """Names a run's last weights. Its best ones lack the steps since the last validation."""
    return folder / run / "train"


def tuning(folder: Path, flags: Mapping[str, Any]) -> Job:
    """ABS+ is the trained ABS, with four more weights."""
    own = {"preset": "abs_plus", "log_root": folder, "exp_name": "abs_plus", "max_steps": 0}
    return Job("train,abs_plus", lambda: train({**flags, **own, "init_from": latest(folder, "abs")}))


def models(folder: Path, search: str) -> dict[str, str]:
    """Returns the trained systems by their rows' names, each as --systems takes it."""
    runs = ["abs", "abs_plus", *sorted(preset for preset in SENTENCES if "lvt2k" in preset), "pointer_gen"]
    both = f"{latest(folder, 'bidir_norev_nocov')}:{search}"
    searches = {f"bidirectional, {name}": f"{both}:search={name}" for name in ("beam", "bbs")}
    tuned = {"abs_plus": f"{folder / 'abs_plus'}:{search}"}  # tuning changes only a run's best checkpoint
    return {run: f"{latest(folder, run)}:{search}" for run in runs} | tuned | searches


def decoding(name: str, system: str, data: Data) -> Job:
    def work() -> list[str]:
        articles = as_articles(data.records)
        return summaries_by_system(system, Flags({}), data.records, articles, max_bytes=data.max_bytes)[
            system
        ]

    return Job(f"{data.name},{name}", work)


def scored(systems: Mapping[str, str], data: Data, store: Store) -> dict[str, System]:
    found = store.results(decoding(name, system, data) for name, system in systems.items())
    summaries = dict(zip(systems, found, strict=True))
    return {
        one.name: one for one in compare(summaries, as_articles(data.records), None, data.max_bytes).systems
    }


def at_best_length(baseline: str, val: Data, store: Store) -> str:
    found = scored({(name := f"{baseline}{limit}"): name for limit in BYTE_LIMITS}, val, store)
    return max(found, key=lambda name: found[name].figures["rouge1"])


def as_markdown(results: Sequence[tuple[Data, dict[str, System]]]) -> str:
    """Gives each data set's scores, and the differences in the mean of the three that ORDERINGS names."""

    def values(system: System, data: Data) -> np.ndarray:
        return np.array([system.scores.values(metric, data.part) for metric in LABELS])  # [3, articles]

    def row(system: System, data: Data) -> list[str]:
        estimates = map(bootstrap.estimate, values(system, data))
        cells = [f"{mean:.2f} ±{(high - low) / 2:.1f}" for mean, low, high in estimates]
        return [system.name, *cells, f"{system.figures['copy_rate']:.0%}"]

    tables = {
        f"{data.name}: {data.part}": markdown_table(
            ["system", *LABELS.values(), "copied"], (row(one, data) for one in systems.values())
        )
        for data, systems in results
    }
    differences = (
        [f"{a} over {b}", *(tested((values(s[a], d) - values(s[b], d)).mean(axis=0)) for d, s in results)]
        for a, b in ORDERINGS
    )
    tables["orderings"] = markdown_table(["ordering", *(data.name for data, _ in results)], differences)
    return "\n".join(f"## {title}\n\n{table}" for title, table in tables.items())


def run(options: argparse.Namespace, flags: Mapping[str, Any]) -> str:
    corpus, folder = Flags(flags).section(CorpusConfig), options.output
    val = Data("val", read_records(replace(corpus, data_path=corpus.val_path), 500))
    test = Data("test", read_records(replace(corpus, data_path=options.test_path), 0))
    files = replace(corpus, data_path=options.duc_path, target_path=options.duc_target_path, tokenized=True)
    duc = Data("DUC", read_records(files, 0, keep_lines=True), 75)

    store = Store(folder / "results")
    store.require_same({**flags, **vars(options), "output": ""})
    baselines = {name: at_best_length(name, val, store) for name in ("prefix", "topiary")}
    runs = store.results(training(preset, folder, flags, options.minutes) for preset in SENTENCES)
    store.result(tuning(folder, flags))
    results = [
        (test, scored(baselines | models(folder, SEARCH) | SHIPPED, test, store)),
        (duc, scored({name: name for name in baselines} | models(folder, DUC_SEARCH) | SHIPPED, duc, store)),
    ]
    steps = ", ".join(f"{preset} {result['step']:,}" for preset, result in zip(SENTENCES, runs, strict=True))
    return f"{as_markdown(results)}\nSteps: {steps}.\nOn test: {', '.join(baselines.values())}.\n"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.headlines", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--test_path", required=True, help="the test set, read like the training data")
    parser.add_argument("--duc_path", required=True, help="DUC-2004's first sentences, tokenized")
    parser.add_argument("--duc_target_path", required=True, help="their references, a file for each writer")
    parser.add_argument("--output", required=True, type=Path, help="the folder for the runs and the results")
    parser.add_argument("--minutes", default=25.0, type=float, help="of processor time, for each model")
    options, rest = parser.parse_known_args(arguments)
    try:
        flags = parse(rest)[1].typed
        if not flags.keys() >= {"data_path", "val_path"}:
            raise UserError("the table needs --data_path and --val_path: add them")
        tables = run(options, flags)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    write_text(options.output / "results.md", tables)
    print(tables)
    return 0


if __name__ == "__main__":
    logging.getLogger("pgbidir").addHandler(LogHandler())
    logging.getLogger("pgbidir").setLevel(logging.INFO)
    own_process()
    sys.exit(main())
