"""An export against the Python API: do they agree, and how much longer does the export take?

python benchmarks/serving.py CHECKPOINT ARTICLES [--count=100] [--rounds=3] [--alone] [--search=beam ...]
"""

import argparse
import itertools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from pgbidir import Summarizer
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.cli.parsing import parse
from pgbidir.config import Flags, ReadConfig
from pgbidir.documents import read_corpus
from pgbidir.export.saving import export
from pgbidir.runtime import import_tensorflow
from pgbidir.summary import Summary

NEAR_TIE = 1e-4

Served = list[tuple[str, float]]


def load_as_a_server_does(folder: Path) -> Callable[[list[str]], Served]:
    v1 = import_tensorflow().compat.v1
    session = v1.Session(graph=v1.Graph())
    with session.graph.as_default():
        signature = v1.saved_model.loader.load(session, ["serve"], str(folder)).signature_def[
            "serving_default"
        ]
    fetches = [signature.outputs[name].name for name in ("summary", "score")]

    def serve(articles: list[str]) -> Served:
        summaries, scores = session.run(fetches, {signature.inputs["article"].name: articles})
        return [(summary.decode(), float(score)) for summary, score in zip(summaries, scores, strict=True)]

    return serve


def report_agreement(expected: list[Summary], served: Served) -> None:
    equal = 0
    for number, (best, (summary, score)) in enumerate(zip(expected, served, strict=True), start=1):
        equal += summary == best.summary
        if summary != best.summary:
            runners_up = [one.summary for one in best.alternatives if best.score - one.score < NEAR_TIE]
            verdict = "a near-tie" if summary in runners_up else "NOT a near-tie of finished summaries"
            print(f"article {number}: scores {score:.6f} and the API's {best.score:.6f}: {verdict}")
    print(f"equal summaries: {equal} of {len(expected)}")


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("articles", help="a file of raw articles, in any format that pgbidir reads")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="one article a call, not all in one")
    options, flags = parser.parse_known_args()
    settings = parse(flags)[1].typed

    records = read_corpus(options.articles, Flags(settings).section(ReadConfig), need_summary=False)
    articles = [record.article for record in itertools.islice(records, options.count)]
    calls = [[article] for article in articles] if options.alone else [articles]
    summarizer = Summarizer.load(options.checkpoint, **settings)
    checkpoint = load_checkpoint(options.checkpoint, settings.get("vocab_path", ""))
    with tempfile.TemporaryDirectory() as base:
        serve = load_as_a_server_does(export(checkpoint, summarizer.config, Path(base)))

    def by_api() -> list[Summary]:
        return [summary for call in calls for summary in summarizer.stream(call)]

    def by_export() -> Served:
        return [result for call in calls for result in serve(call)]

    report_agreement(by_api(), by_export())  # also warms both up
    pairs = [(seconds(by_api), seconds(by_export)) for _ in range(options.rounds)]
    for api, served in pairs:
        print(f"Python API {api:.2f} s, export {served:.2f} s")
    if ratios := [served / api for api, served in pairs]:
        print(f"export / API: {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
