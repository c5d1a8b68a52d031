"""--mode=summarize: summaries of files or stdin."""

from collections.abc import Iterator
from typing import Any

from pgbidir.checkpoint.settings import config_for_use
from pgbidir.cli.command import Command
from pgbidir.cli.result import Result
from pgbidir.cli.sources import Typed, checkpoint_of
from pgbidir.config import ReadConfig, section_of
from pgbidir.inference.summarizer import Summarizer
from pgbidir.inference.summary import Summary
from pgbidir.inference.tally import Tally
from pgbidir.text.readers import read_corpus


def run(command: Command, typed: Typed) -> Iterator[Result]:
    reading = section_of(ReadConfig, typed)
    patterns = command.files or (typed.get("data_path", "-"),)
    sources = [read_corpus(pattern, reading, need_summary=False) for pattern in patterns]
    checkpoint = checkpoint_of(command, typed)
    summarizer = Summarizer(checkpoint, config_for_use(checkpoint, typed))
    tally = Tally(summarizer.vocab, summarizer.config)
    for _, summary in summarizer.pairs(record for source in sources for record in source):
        tally.add(summary)
        best = [summary, *summary.alternatives][: command.n_best]
        values = _as_json(summary, command.details)
        if command.n_best > 1:
            values["n_best"] = [_as_json(one, command.details) for one in best]
        yield Result(values, "\n".join(one.summary for one in best) + "\n" * (command.n_best > 1))
    tally.report()


def _as_json(summary: Summary, details: bool) -> dict[str, Any]:
    values = {"summary": summary.summary, "tokens": summary.tokens, "score": summary.score}
    if details:
        words = len(summary.tokens)
        values |= {"source": summary.source, "draft": summary.draft}
        values |= {"attention": summary.attention[:words].tolist(), "p_gen": summary.p_gen[:words].tolist()}
    return values
