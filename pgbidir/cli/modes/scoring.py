"""The modes that report ROUGE: decode, score and compare."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from pgbidir.checkpoint.settings import config_for_search, search_that_runs
from pgbidir.cli.command import Command, Result, listed
from pgbidir.cli.sources import checkpoint_of, checkpoints_of, data_config, experiment_of, guard_outputs
from pgbidir.config import Flags, ReadConfig
from pgbidir.data.passages import check_tags
from pgbidir.data.texts import style_of, warn_of_other_tokens
from pgbidir.documents import Record
from pgbidir.errors import UserError
from pgbidir.evaluation import comparison, decode_folder
from pgbidir.evaluation.alignment import warn_of_references
from pgbidir.evaluation.inputs import (
    article_tokens,
    as_articles,
    in_counting_order,
    read_predictions,
    read_records,
    read_references,
    without_spare_blanks,
)
from pgbidir.evaluation.measures import describe
from pgbidir.evaluation.perl import check_perl_rouge
from pgbidir.evaluation.scoring import score_summaries
from pgbidir.files import remove_partials, sole_writer
from pgbidir.jobs import decoding
from pgbidir.jobs.comparing import is_built_in, summaries_by_system
from pgbidir.jobs.watching import watch
from pgbidir.summarizer import Summarizer
from pgbidir.text.tokenizer import split_tokens

log = logging.getLogger(__name__)


def run_decode(command: Command, flags: Flags) -> Iterator[Result]:
    """Summarizes a data set and scores it, or shows a few summaries from each checkpoint of a run."""
    yield from (_decode_once if command.single_pass else _decode_as_it_trains)(command, flags)


def _decode_once(command: Command, flags: Flags) -> Iterator[Result]:
    perl = _perl_folder(command)
    records = _records(command, flags)
    checkpoint = checkpoint_of(command, flags)
    config = config_for_search(checkpoint, flags)
    check_tags(records, config)
    name = decoding.folder_name(config, checkpoint, command.max_examples, command.max_bytes)
    folder = command.path("output") if command.output else experiment_of(command, flags).folder / name
    # Whether earlier results may go is for `claim` to say, since it continues unfinished ones.
    guard_outputs(replace(command, overwrite=True), flags, decode_folder.files_in(folder))
    claimed = decoding.claim(folder, checkpoint, config, records, command.overwrite)
    warn_of_other_tokens(str(checkpoint.path), config.tokenizer, style_of(records, config.tokenizer))

    shard, shards = command.shard_of_shards()
    ours = [index for index in decode_folder.undecoded(folder, len(records)) if index % shards == shard]
    figures = {}
    if ours:
        summarizer = Summarizer(checkpoint, config)
        figures = decoding.decode_into(claimed, summarizer, records, ours, command.keeps_lines)
    figures |= {
        "search": search_that_runs(config),
        "checkpoint": str(checkpoint.path),
        "decode_dir": str(folder),
    }
    if left := decode_folder.undecoded(folder, len(records)):
        yield Result({"examples": len(ours), "left_to_other_shards": len(left)} | figures)
        return
    summaries, references = decode_folder.read_folder(folder)
    scores = score_summaries(summaries, references, perl, command.max_bytes)
    claimed.write_results(scores)
    figures = describe(list(map(split_tokens, summaries)), list(map(article_tokens, records))) | figures
    yield Result(scores.as_json() | figures, f"{scores.as_text()}\n{listed(figures)}")


def _decode_as_it_trains(command: Command, flags: Flags) -> Iterator[Result]:
    records = read_records(data_config(command, flags), command.max_examples)
    checkpoints, _ = checkpoints_of(command, flags)
    experiment = experiment_of(command, flags)
    folder = command.path("output") if command.output else experiment.folder / "decode"
    path = folder / "attn_vis_data.json"
    guard_outputs(replace(command, overwrite=True), flags, [path])  # it is rewritten for every article
    remove_partials(folder, [path.name])
    for shown in watch(checkpoints, flags, records, path, experiment.latest):
        text = "ARTICLE: {article}\nREFERENCE SUMMARY: {reference}\nGENERATED SUMMARY: {summary}\n"
        yield Result(shown, text.format(**shown))


def run_score(command: Command, flags: Flags) -> Iterator[Result]:
    """Scores existing summaries, or a baseline."""
    perl, source = _perl_folder(command), command.path("predictions")
    data = command.references or flags["data_path"]
    if not data and not decode_folder.is_decode_folder(source):
        raise UserError("--mode=score needs --references: add it")
    references: Sequence[Sequence[str]]
    if is_built_in(command.predictions):
        records = _records(command, flags.replace(data_path=data))
        articles = as_articles(records)
        found = summaries_by_system(
            command.predictions, flags, records, articles, max_bytes=command.max_bytes
        )
        predictions, references = found[command.predictions], [one.references for one in articles]
    else:
        reading, field = flags.section(ReadConfig), command.prediction_field
        predictions = read_predictions(command.predictions, reading, field, command.keeps_lines)
        named = command.references or flags["target_path"] or data or command.predictions
        references = read_references(named, reading, command.keeps_lines)
        predictions = in_counting_order(predictions, command.predictions, beside=named)
        references = in_counting_order(references, named, beside=command.predictions)
        predictions = without_spare_blanks(predictions, len(references))
        if not field and not decode_folder.is_decode_folder(source):
            warn_of_references(command.predictions, predictions, references)
        if decode_folder.is_unfinished(source):
            log.warning("%s: its decoding has not finished: run that command again for the rest", source)
    first = slice(command.max_examples or None)
    scores = score_summaries(predictions[first], references[first], perl, command.max_bytes)
    yield Result(scores.as_json(), scores.as_text())


def run_compare(command: Command, flags: Flags) -> Iterator[Result]:
    """Scores several systems on one data set, and tests each against the first."""
    command.path("systems")
    output = command.path("output") if command.output else None
    names = comparison.SCORES_FILE, comparison.PAGE_FILE
    with sole_writer(output, names=names) if output else nullcontext():
        guard_outputs(command, flags, [output / name for name in names] if output else [])
        yield from _compare(command, flags, output)


def _compare(command: Command, flags: Flags, output: Path | None) -> Iterator[Result]:
    perl = _perl_folder(command)
    records = _records(command, flags)
    articles = as_articles(records)
    options = {name: getattr(command, name) for name in ("max_bytes", "max_examples", "prediction_field")}
    summaries = summaries_by_system(command.systems, flags, records, articles, **options)
    compared = comparison.compare(summaries, articles, perl, command.max_bytes)
    if output:
        compared.write(output)
        log.info("Wrote %s and %s", output / comparison.PAGE_FILE, output / comparison.SCORES_FILE)
    yield from map(Result, compared.as_json()) if command.json else [Result({}, compared.as_text())]


def _records(command: Command, flags: Flags) -> list[Record]:
    return read_records(data_config(command, flags), command.max_examples, command.keeps_lines)


def _perl_folder(command: Command) -> Path | None:
    """Returns the folder of a ROUGE-1.5.5 that is known to work, if that scorer is asked for."""
    if command.rouge != "perl":
        return None
    check_perl_rouge(command.path("rouge_dir"))
    return command.path("rouge_dir")
