"""--mode=summarize: summaries of files or stdin."""

import logging
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

from pgbidir.checkpoint.settings import config_for_search
from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import checkpoint_or_default, names_a_model
from pgbidir.config import Flags, ReadConfig
from pgbidir.errors import UserError
from pgbidir.evaluation.report import Report, check_destination
from pgbidir.inference.summarizer import Summarizer
from pgbidir.inference.tally import Tally
from pgbidir.summary import Summary
from pgbidir.text.readers import Record, in_batches, read_corpus

log = logging.getLogger(__name__)

_WORTH_COMPILING = 4  # articles; compiling the tuned path takes a second or two, which few do not repay


def run(command: Command, flags: Flags) -> Iterator[Result]:
    patterns, reading = _patterns(command, flags), flags.section(ReadConfig)
    sources = [read_corpus(pattern, reading, need_summary=False) for pattern in patterns]
    if command.report:
        check_destination(command.path("report"), command.overwrite)
    if "-" in patterns and sys.stdin.isatty():
        log.info("Reading from the terminal: Ctrl-D ends the input")
        if "decode_batch_size" not in flags.typed:
            flags = flags.replace(decode_batch_size=1)  # so that each line gets its answer at once
    checkpoint = checkpoint_or_default(command, flags)
    config = config_for_search(checkpoint, flags)
    if command.n_best > (1 if config.search == "greedy" else config.beam_size):
        log.warning(f"--n_best={command.n_best} is more than the search keeps: use a wider --beam_size")
    records, are_few = _peeked(chain.from_iterable(sources), config.decode_batch_size)
    if are_few and config.origin("tuned") != "typed":
        config = config.fitted(tuned=False)
    summarizer = Summarizer(checkpoint, config)
    tally, report = Tally(checkpoint.vocab, config), Report(config)
    for record, summary in summarizer.pairs(records):
        tally.add(summary)
        if command.report:
            report.add(record, summary)
        yield _result(command, record, summary)
    # Most news is longer than the shipped model reads, as its card says, so that is no news.
    tally.report(
        of_cuts=names_a_model(command, flags) or bool({"max_enc_steps", "max_enc_sentences"} & {*flags.typed})
    )
    if command.report:
        report.write(command.path("report"))


def _patterns(command: Command, flags: Flags) -> tuple[str, ...]:
    data_path = flags["data_path"]
    if command.files and data_path:
        raise UserError(f"{command.files[0]}: --data_path names the articles too: give only one of them")
    patterns = (data_path,) if data_path else command.files
    if not patterns and (sys.stdin is None or sys.stdin.isatty()):
        raise UserError("--mode=summarize has nothing to read: name files, pipe text in, or add - to type it")
    return patterns or ("-",)


def _peeked(records: Iterator[Record], batch_size: int) -> tuple[Iterator[Record], bool]:
    """-> the same records, and whether they are few. It waits for no record beyond the first batch."""
    if batch_size == 1:  # someone may be typing, and the model can load meanwhile
        return records, False
    batches = in_batches(records, batch_size)
    first = next(batches, [])
    return chain(first, chain.from_iterable(batches)), len(first) < min(batch_size, _WORTH_COMPILING)


def _result(command: Command, record: Record, summary: Summary) -> Result:
    values = ({"id": record.name} if record.name else {}) | _as_json(summary, command.details)
    if command.n_best == 1:
        return Result(values, summary.summary)
    best = [summary, *summary.alternatives][: command.n_best]
    values["n_best"] = [_as_json(one, command.details) for one in best]
    return Result(values, "".join(f"{one.summary}\n" for one in best))


def _as_json(summary: Summary, details: bool) -> dict[str, Any]:
    values = {"summary": summary.summary, "tokens": summary.tokens, "score": summary.score}
    if details:
        values |= {"source": summary.source, "cut": summary.cut, "draft": summary.draft}
        for name in ("attention", "p_gen", "log_probs", "copied"):
            values[name] = getattr(summary, name)[: len(summary.tokens)].tolist()
    return values
