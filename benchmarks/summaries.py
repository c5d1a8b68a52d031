"""The default summarizer as its users meet it: splices, and beside other summarizers.

python -m benchmarks.summaries --raw=RAW_PAIRS [--tokenized=PAIRS] [--peers_python=PYTHON]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import regex

from benchmarks.machine import describe_machine
from benchmarks.table import HEADING, Line, ratios
from pgbidir import Summarizer, score
from pgbidir.config import ReadConfig
from pgbidir.data.texts import references_of
from pgbidir.documents import Record, read_corpus
from pgbidir.text.prose import read_sentences
from pgbidir.text.sentences import split_at_full_stops

_ROOT = Path(__file__).parent.parent
_STYLE = "split_hyphens"
_OURS = ("default", "default:faithful=whole", "news:faithful=free")
_TRANSFORMERS = ("google-t5/t5-small", "facebook/bart-large-cnn")
_ROUNDS = 3


def is_spliced(sentences: Sequence[str], article: str, tokenized: bool) -> bool:
    """Tells whether some sentence's words are not all in one sentence of the article, in their order."""

    def words(text: str) -> list[str]:
        return regex.findall(r"\w+", text.lower())

    def lies_in(ours: list[str], theirs: Iterator[str]) -> bool:
        return all(word in theirs for word in ours)

    sources = [words(sentence.text) for sentence in read_sentences(article, _STYLE, tokenized)]
    return not all(any(lies_in(words(one), iter(source)) for source in sources) for one in sentences)


def splices(options: argparse.Namespace) -> Iterator[str]:
    records = _read(options.tokenized, tokenized=True)
    references = [references_of(record, _STYLE) for record in records]
    yield from _heading("`--faithful`")
    for faithful in ("shortened", "whole", "free"):
        summarizer = Summarizer.load(faithful=faithful)
        summaries, spliced = [], []
        for record, found in summarizer.pairs(records):
            sentences = [one.used_tokens for one in found.chosen] or split_at_full_stops(found.tokens)
            summaries.append(found.summary)
            spliced.append(is_spliced(list(map(" ".join, sentences)), record.article, True))
        yield _row(faithful, score(summaries, references), spliced)


def peers(options: argparse.Namespace) -> Iterator[str]:
    """The quick systems take turns on all the articles. Ours is also scored on each slow one's sample."""
    records, quick = _read(options.raw), [*_OURS, "lexrank"]
    rounds = [{name: drive(name, records, options) for name in quick} for _ in range(_ROUNDS)]
    runs = {name: [one[name] for one in rounds] for name in quick}
    yield from _heading("system", "start-up", "articles a second", "weights")
    for name in quick:
        yield _peer_row(name, runs[name], records, drive(name, records[:1], options))
    for name, count in zip(_TRANSFORMERS, options.samples, strict=True):
        if count:
            sample = records[:count]
            yield _peer_row(name, [drive(name, sample, options)], sample, drive(name, [], options))
            yield _row("default", *_judged(runs["default"][0]["summaries"][:count], sample))
    for many in (records, 10 * records):
        seconds = [
            [drive(name, many, options)["seconds"] for name in ("lexrank", "default")] for _ in range(3)
        ]
        yield str(
            Line(f"speed against LexRank on {len(many):,} articles", ratios(*zip(*seconds, strict=True)), "x")
        )


def drive(system: str, records: Sequence[Record], options: argparse.Namespace) -> dict:
    """Runs a system in a process of its own. Returns its summaries, its seconds and its weights' bytes."""
    python = sys.executable if system in _OURS else options.peers_python
    with tempfile.TemporaryDirectory() as scratch:
        job, result = Path(scratch, "job"), Path(scratch, "result")
        job.write_text(
            json.dumps({"task": "summarize", "system": system, "articles": [r.article for r in records]})
        )
        began = time.perf_counter()
        subprocess.run([python, "-m", "benchmarks.drivers.summarizers", job, result], cwd=_ROOT, check=True)
        return json.loads(result.read_bytes()) | {"process_seconds": time.perf_counter() - began}


def _peer_row(name: str, runs: list[dict], records: Sequence[Record], start: dict) -> str:
    return _row(
        name,
        *_judged(runs[0]["summaries"], records),
        f"{start['process_seconds'] - start['seconds']:.1f} s",
        f"{len(records) / median(run['seconds'] for run in runs):.3g}",
        f"{runs[0]['bytes'] / 1e6:.0f} MB",
    )


def _judged(summaries: Sequence[str], records: Sequence[Record]) -> tuple[dict, list[bool]]:
    lines = [[one.text for one in read_sentences(summary, _STYLE, False)] for summary in summaries]
    spliced = [is_spliced(own, record.article, False) for own, record in zip(lines, records, strict=True)]
    return score(["\n".join(own) for own in lines], [record.references for record in records]), spliced


def _heading(first: str, *more: str) -> list[str]:
    names = [first, "articles", "ROUGE-1 / 2 / L", "spliced", *more]
    return [f"| {' | '.join(names)} |", "|---" * len(names) + "|"]


def _row(name: str, scores: dict, spliced: list[bool], *more: str) -> str:
    rouge = " / ".join(f"{scores[key]:.2f}" for key in ("rouge1", "rouge2", "rougeL"))
    return f"| {' | '.join([name, str(len(spliced)), rouge, str(sum(spliced)), *more])} |"


def _read(path: str, tokenized: bool = False) -> list[Record]:
    return [record for record in read_corpus(path, ReadConfig(tokenized=tokenized)) if record.article]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--raw", required=True, help="raw articles with their references")
    parser.add_argument("--tokenized", help="tokenized pairs, for the count of splices")
    parser.add_argument("--peers_python", help="a Python with sumy, punkt_tab, torch and transformers")
    parser.add_argument("--samples", type=int, nargs=2, default=[60, 12], help="articles for T5 and for BART")
    parser.add_argument("--only", default="splices,peers")
    options = parser.parse_args()
    print(describe_machine(), HEADING, sep="\n")
    for part, can_run in {
        splices: options.tokenized,
        peers: options.peers_python,
    }.items():
        if can_run and part.__name__ in options.only.split(","):
            for line in part(options):
                print(line, flush=True)


if __name__ == "__main__":
    main()
