"""--mode=summarize: summaries of files or stdin."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any

from pgbidir import bundled
from pgbidir.baselines.simple import baseline, names_baseline
from pgbidir.checkpoint.settings import config_for_search, search_that_runs
from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import checkpoint_or_default, guard_outputs
from pgbidir.config import Flags, ReadConfig, SearchConfig, settings_of
from pgbidir.config.summary import NO_LENGTH
from pgbidir.documents import Record, in_batches, read_corpus
from pgbidir.documents.tabular.writers import table_writer
from pgbidir.errors import UserError
from pgbidir.evaluation.report import Report
from pgbidir.files import sole_writer
from pgbidir.summarizer import Summarizer
from pgbidir.summary import Summary
from pgbidir.systems.tally import Tally
from pgbidir.text.tokenizer import split_tokens

log = logging.getLogger(__name__)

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
    summarize = _by_baseline if names_baseline(command.checkpoint) else _by_model
    with ExitStack() as held:
        for path in outputs.values():
            held.enter_context(sole_writer(path, is_file=True))
        table = held.enter_context(table_writer(outputs["output"])) if command.output else None
        for record, summary in summarize(chain.from_iterable(sources), command, flags):
            if table:
                table.add(record, summary.summary)
            else:
                yield _result(command, record, summary, flags["together"])


def _by_baseline(
    records: Iterator[Record], command: Command, flags: Flags
) -> Iterator[tuple[Record, Summary]]:
    name = command.checkpoint
    if command.report or command.details or command.n_best > 1:
        raise UserError(f"{name} has no attention and no runners-up: drop --report, --details and --n_best")
    if flags["query"] or flags["together"]:
        raise UserError(
            f"{name} reads one article's start, and no query: drop --query and --together, or --checkpoint"
        )
    of_models = {field.name for field in settings_of(SearchConfig)} - {"decode_batch_size"}
    if unread := [flag for flag in flags.typed if flag in of_models]:
        cure = (
            "set its length by a number after its name, as in lead2 or topiary60"
            if unread[0] in NO_LENGTH
            else "drop the flag, or name a model with --checkpoint"
        )
        log.warning(f"--{unread[0]} has no effect on {name}: {cure}")
    summarize = baseline(name, flags["tagger"], command.max_bytes)
    for record in records:
        text = summarize(record)
        yield record, Summary(text, tuple(split_tokens(text)))


def _by_model(records: Iterator[Record], command: Command, flags: Flags) -> Iterator[tuple[Record, Summary]]:
    """Loads the model and summarizes the records. At their end it warns, and writes the report."""
    checkpoint = checkpoint_or_default(command, flags)
    config = config_for_search(checkpoint, flags)
    if search_that_runs(config) is None:
        config = config.fitted(beam_size=max(config.beam_size, command.n_best))  # it bounds the alternatives
    elif command.n_best > config.beam_width:
        log.warning(f"--n_best={command.n_best} is more than the search keeps: use a wider --beam_size")
    records, are_few = _peeked(records, config.decode_batch_size)
    if are_few and config.origin("tuned") != "typed":
        config = config.fitted(tuned=False)
    summarizer = Summarizer(checkpoint, config)
    tally = Tally(checkpoint.vocab, config)
    report = Report(summarizer.config, set(checkpoint.vocab.words), summarizer.likeliest_words)
    for record, summary in summarizer.pairs(records):
        tally.add(summary)
        if command.report:
            report.add(record, summary)
        yield record, summary
    # Most news is longer than the shipped models' decoder reads, as their card says, so that is no news.
    limited = bool({"max_enc_steps", "max_enc_sentences"} & {*flags.typed})
    tally.report(of_cuts=limited or not bundled.ships(checkpoint.path))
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
    if details:
        values |= {"source": summary.source, "cut": summary.cut, "draft": summary.draft}
        for name in ("attention", "p_gen", "log_probs", "copied"):
            values[name] = getattr(summary, name)[: len(summary.tokens)].tolist()
    return values
