"""--mode=summarize: summaries of files or stdin."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain
from typing import Any

from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import guard_outputs, system_of
from pgbidir.config import Flags, ReadConfig
from pgbidir.documents import Record, in_batches, read_corpus
from pgbidir.documents.tabular.writers import table_writer
from pgbidir.errors import UserError
from pgbidir.evaluation.report import Report
from pgbidir.files import sole_writer
from pgbidir.summary import Summary
from pgbidir.systems.system import Pairs
from pgbidir.terminal import ProgressBar

log = logging.getLogger(__name__)

_LONG, _SHOWN_EVERY = 5, 32  # after so many seconds, progress is shown at every so many articles
_WORTH_COMPILING = 4  # articles; compiling the tuned path takes a second or two, which few do not repay


def run_summarize(command: Command, flags: Flags) -> Iterator[Result]:
    patterns, reading = _patterns(command, flags), flags.section(ReadConfig)
    sources = [read_corpus(pattern, reading, need_summary=False) for pattern in patterns]
    if command.output and (command.json or command.n_best > 1):
        raise UserError("--output holds one summary for each row: drop it, or drop --json and --n_best")
    if command.output and flags["together"]:
        raise UserError("--output holds one summary for each row: drop it, or drop --together")
    if command.max_bytes and command.checkpoint not in ("prefix", "topiary"):
        raise UserError("--max_bytes is the length of --checkpoint=prefix or topiary: drop it, or name one")
    outputs = {flag: command.path(flag) for flag in ("output", "report") if getattr(command, flag)}
    if len(set(map(os.path.realpath, outputs.values()))) < len(outputs):
        raise UserError(f"{command.report}: is named by both --output and --report: give each its own file")
    for flag, path in outputs.items():
        guard_outputs(command, flags, [path], flag)
    if "-" in patterns and sys.stdin.isatty():
        log.info("Reading from the terminal: Ctrl-D ends the input")
        if "decode_batch_size" not in flags.typed:
            flags = flags.replace(decode_batch_size=1)  # so that each line gets its answer at once
    # Workers read ahead, which a pipe may not allow, and they leave a summary's details behind.
    if not flags["workers"] and ("-" in patterns or command.details or command.report or command.n_best > 1):
        flags = flags.replace(workers=1)
    with ExitStack() as held:
        bar = held.enter_context(closing(ProgressBar("summarizing", "article")))
        for path in outputs.values():
            held.enter_context(sole_writer(path, is_file=True))
        table = held.enter_context(table_writer(outputs["output"])) if command.output else None
        began, summaries = time.monotonic(), _summaries(chain.from_iterable(sources), command, flags)
        for done, (record, summary) in enumerate(summaries, start=1):
            # Summaries that scroll by on a terminal are progress enough.
            if (
                done % _SHOWN_EVERY == 0
                and time.monotonic() - began > _LONG
                and (table or not sys.stdout.isatty())
            ):
                bar.show(done, None)
            if table:
                table.add(record, summary.summary)
            else:
                yield _result(command, record, summary, flags["together"])


def _summaries(records: Iterator[Record], command: Command, flags: Flags) -> Pairs:
    """Loads the system and summarizes the records. At their end it writes the report."""
    system = system_of(command, flags)
    config = system.config
    is_checked = config.faithful == "checked"
    if not system.has_details(config) and (
        command.details or command.n_best > 1 or (command.report and not is_checked)
    ):
        raise UserError(
            "a checked summary has no attention and no runners-up: drop --details and --n_best"
            if is_checked
            else f"{system.name} has no attention and no runners-up: drop --report, --details and --n_best"
        )
    if system.search(config) is None:
        config = config.fitted(beam_size=max(config.beam_size, command.n_best))  # it bounds the alternatives
    elif command.n_best > config.beam_width:
        log.warning(f"--n_best={command.n_best} is more than the search keeps: use a wider --beam_size")
    records, are_few = _peeked(records, config.decode_batch_size)
    if are_few and config.origin("tuned") != "typed":
        config = config.fitted(tuned=False)
    system.config = config
    system.start()
    report = Report(config, set(system.vocab.words) if system.vocab else None, system.likeliest_words)
    for record, summary in system.summarize(records, config):
        if command.report:
            report.add(record, summary)
        yield record, summary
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
    """Returns the same records, and whether they are few. It waits for no record beyond the first batch."""
    if batch_size == 1:  # someone may be typing, and the model can load meanwhile
        return records, False
    batches = in_batches(records, batch_size)
    first = next(batches, [])
    return chain(first, chain.from_iterable(batches)), len(first) < min(batch_size, _WORTH_COMPILING)


def _result(command: Command, record: Record, summary: Summary, together: bool) -> Result:
    fields = ("document",) * together + ("index", "text", "used", "terms")
    values: dict[str, Any] = {"id": record.name} if record.name and not together else {}
    if command.json:
        values |= _as_json(summary, fields, command.details)
    if command.n_best == 1:
        return Result(values, summary.summary)
    best = [summary, *summary.alternatives][: command.n_best]
    values["n_best"] = [_as_json(one, fields, command.details) for one in best]
    return Result(values, "".join(f"{one.summary}\n" for one in best))


def _as_json(summary: Summary, fields: tuple[str, ...], details: bool) -> dict[str, Any]:
    """`fields` are what to tell of each chosen sentence."""
    values = {"summary": summary.summary, "tokens": summary.tokens, "score": summary.score}
    if chosen := summary.chosen:
        values["chosen"] = [{name: getattr(one, name) for name in fields} for one in chosen]
    if summary.checked:
        values["checked"] = [one._asdict() for one in summary.checked]
    if details:
        values |= {"source": summary.source, "cut": summary.cut, "draft": summary.draft}
        for name in ("attention", "p_gen", "log_probs", "copied"):
            values[name] = getattr(summary, name)[: len(summary.tokens)].tolist()
    return values
