"""The pretrained writer and its check: against people's labels, and beside transformers with the same model.

python -m benchmarks.pretrained --data=FOLDER --cache=FOLDER [--only=truth,rouge,systems,sample]
python -m benchmarks.pretrained --data=FOLDER --only=speed

--data holds truth/, cnndm/, genres/ and see2017/. What a network has computed is kept in --cache, so a run
can be stopped and continued. The speed is measured without it.
"""

import argparse
import gzip
import hashlib
import json
import random
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.drivers.protocol import alternately
from benchmarks.drivers.summarizers import transformer
from benchmarks.machine import describe_machine
from pgbidir import Summarizer, Summary, support
from pgbidir.config import ReadConfig
from pgbidir.documents import Record, read_corpus
from pgbidir.evaluation.comparison import compare
from pgbidir.evaluation.inputs import as_articles, as_scored
from pgbidir.files import write_text
from pgbidir.pretrained.checking import ENOUGH
from pgbidir.pretrained.entailment import MODEL, entailment
from pgbidir.text.marks import without_marks

# Each set's file, its first article and their number, and the words in a summary (0 is the model's own).
REPORTED = {
    "news": ("cnndm/raw-val.csv", 0, 100, 0),
    "papers": ("genres/papers-test.jsonl.gz", 0, 40, 110),
    "proposals": ("genres/proposals-test.jsonl.gz", 0, 40, 70),
}
TUNING = {
    "news": ("cnndm/raw-val.csv", 100, 120, 0),
    "papers": ("genres/papers-val.jsonl.gz", 0, 24, 110),
    "proposals": ("genres/proposals-val.jsonl.gz", 0, 24, 70),
}


def area_under_roc(true: np.ndarray, false: np.ndarray) -> float:
    """Returns how often a true sentence scores over a false one. A tie counts half."""
    return float(np.mean(np.sign(true[:, None] - false) + 1) / 2)


def is_for_tuning(article: str) -> bool:
    return hashlib.sha256(article.encode()).digest()[0] % 3 == 0


def truth(options: argparse.Namespace) -> Iterator[str]:
    """A QAGS sentence is true if two of its three readers found it supported."""
    _remember_entailment(options)
    yield "| labels | true | false | ranked rightly | true ones kept | false ones kept |\n" + "|---" * 6 + "|"
    for name in ("qags-cnndm", "qags-xsum", "falke"):
        rows = _rows(options.data / f"truth/{name}.jsonl.gz")
        rows = [row for row in rows if is_for_tuning(row.get("article") or row["source"]) == options.tuning]
        if name == "falke":
            sources = [row["source"] for row in rows]
            true, false = (
                np.array(support([row[key] for row in rows], sources)) for key in ("correct", "incorrect")
            )
            ranked = np.mean(true > false)
        else:
            scores = np.array(support(*([row[key] for row in rows] for key in ("sentence", "article"))))
            is_true = np.array([row["supported_votes"] >= 2 for row in rows])
            true, false = scores[is_true], scores[~is_true]
            ranked = area_under_roc(true, false)
        kept = " | ".join(f"{np.mean(scores >= ENOUGH):.0%}" for scores in (true, false))
        yield f"| {name} | {len(true)} | {len(false)} | {ranked:.3f} | {kept} |"


def rouge(options: argparse.Namespace) -> Iterator[str]:
    """At an asked length, transformers too is made to write about so many words."""
    for name in options.sets.split(","):
        records, words = _set(name, options)
        lengths = {"min_length": words * 11 // 10, "max_length": 2 * words} if words else {}
        theirs = cache(partial(transformer, options.model, **lengths))

        def write(keys: list[Any], theirs: Callable[[], Any] = theirs) -> list[Any]:
            return [{"summary": text} for text in theirs()[0]([without_marks(text) for _, text in keys])]

        found = (
            {}
            if options.tuning
            else {
                "transformers": [
                    _remembered(options.cache / "transformers", write, [(words, one.article)])[0]["summary"]
                    for one in records
                ]
            }
        )
        found["the beam's first"] = [
            one.summary for one in _ours(records, options, 1, faithful="free", words=words)
        ]
        for faithful in ("free", "checked"):
            summaries = _ours(records, options, faithful=faithful, words=words)
            found[faithful] = [one.summary for one in summaries]
        sentences = [sentence for one in summaries for sentence in one.checked]
        found["default"] = [
            one.summary for _, one in Summarizer.load(options.selector, words=words).pairs(records)
        ]
        scored = {system: list(map(as_scored, texts)) for system, texts in found.items()}
        stand_ins = sum(bool(one.rejected) for one in sentences)
        yield f"\n{name}: {stand_ins} of {len(sentences)} checked sentences are the text's own, standing in"
        yield compare(scored, as_articles(records)).as_text()


def systems(options: argparse.Namespace) -> Iterator[str]:
    """Every system on the same 100 of See et al.'s test articles, which are in small letters and tokens."""
    _remember_entailment(options)
    articles = _rows(options.data / "see2017/test_articles.jsonl.gz")
    articles = articles[:: len(articles) // 100][:100]
    outputs = {row["id"]: row for row in _rows(options.data / "see2017/test_outputs.jsonl.gz")}
    published = [outputs[row["id"]] for row in articles]
    records = [
        Record(row["article"], (own["reference"],), "", True)
        for row, own in zip(articles, published, strict=True)
    ]
    found = {
        name: [row[name] for row in published]
        for name in ("pointer_gen_cov", "pointer_gen", "baseline", "reference")
    }
    for name, (source, faithful) in {
        "news, free": ("news", "free"),
        "default": (options.selector, "shortened"),
    }.items():
        found[name] = [one.summary for _, one in Summarizer.load(source, faithful=faithful).pairs(records)]
    for faithful in ("free", "checked"):
        found[f"pretrained, {faithful}"] = [one.summary for one in _ours(records, options, faithful=faithful)]
    scored = {system: list(map(as_scored, texts)) for system, texts in found.items()}
    yield compare(scored, as_articles(records), metrics=["support"]).as_text()


def sample(options: argparse.Namespace) -> Iterator[str]:
    """Draws 100 checked sentences to read against their texts: 60 of news, and 20 each of the others."""
    drawn = []
    for name, count in {"news": 60, "papers": 20, "proposals": 20}.items():
        records, words = _set(name, options)
        sentences = [
            {"set": name, "summary": summary.summary, "article": record.article} | sentence._asdict()
            for record, summary in zip(records, _ours(records, options, words=words), strict=True)
            for sentence in summary.checked
        ]
        drawn += random.Random(0).sample(sentences, count)
    write_text(path := options.cache / "sample.jsonl", "".join(json.dumps(one) + "\n" for one in drawn))
    yield f"Wrote {path}"


def speed(options: argparse.Namespace) -> Iterator[str]:
    """They take turns on the same eight news articles, and then on the next eight. Loading is not counted."""
    articles = [record.article for record in _set("news", options)[0]]
    ours = Summarizer.load(f"hf:{options.model}", selector=options.selector)
    runs = {
        "transformers": transformer(options.model)[0],
        "checked": ours.summarize,
        "free": partial(ours.summarize, faithful="free"),
    }
    works = {name: lambda turn, run=run: run(articles[8 * turn :][:8]) for name, run in runs.items()}
    seconds = {name: np.array(own) / 8 for name, own in alternately(works, options.rounds).items()}
    for name, own in seconds.items():
        gain, rounds = seconds["transformers"].sum() / own.sum(), np.round(seconds["transformers"] / own, 2)
        yield f"{name}: {own.mean():.2f} s an article, {gain:.2f}x; in each round {rounds}"


def _ours(
    records: Sequence[Record], options: argparse.Namespace, offered: int | None = None, **settings: Any
) -> list[Summary]:
    """The selector is `offered` so many of each beam's summaries, or all."""
    _remember_entailment(options)
    summarizer = Summarizer.load(f"hf:{options.model}", selector=options.selector, **settings)
    writer: Any = vars(summarizer.system)["_writer"]
    write = partial(writer.write, config=summarizer.config)
    writer.write = lambda tasks, _: [
        beam[:offered] for beam in _remembered(options.cache / options.model, write, tasks)
    ]
    return [summary for _, summary in summarizer.pairs(records)]


def _remember_entailment(options: argparse.Namespace) -> None:
    vars(entailment()).setdefault(
        "log_odds", partial(_remembered, options.cache / MODEL, entailment().log_odds)
    )


def _remembered(folder: Path, compute: Callable[[list[Any]], Any], inputs: Sequence[Any]) -> list[Any]:
    """Returns what `compute` gives for the inputs, of which it is given only the new ones."""
    paths = {one: folder / f"{hashlib.sha256(repr(one).encode()).hexdigest()[:16]}.json" for one in inputs}
    if new := [one for one, path in paths.items() if not path.exists()]:
        for one, output in zip(new, compute(new), strict=True):
            write_text(paths[one], json.dumps(output))
    return [json.loads(paths[one].read_bytes()) for one in inputs]


def _set(name: str, options: argparse.Namespace) -> tuple[list[Record], int]:
    file, first, count, words = (TUNING if options.tuning else REPORTED)[name]
    return list(islice(read_corpus(str(options.data / file), ReadConfig()), first, first + count)), words


def _rows(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path) as lines:
        return list(map(json.loads, lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, default=Path("runs/pretrained"))
    parser.add_argument("--only", default="truth,rouge,systems,sample")
    parser.add_argument("--sets", default=",".join(REPORTED), help="for rouge")
    parser.add_argument("--rounds", type=int, default=2, help="for speed")
    parser.add_argument("--model", default="facebook/bart-large-cnn")
    parser.add_argument("--selector", default="default")
    parser.add_argument("--tuning", action="store_true", help="use the data that choices are made on")
    options = parser.parse_args()
    print(describe_machine())
    for part in (truth, rouge, systems, sample, speed):
        for line in part(options) if part.__name__ in options.only.split(",") else ():
            print(line, flush=True)


if __name__ == "__main__":
    main()
