"""The modes that report scores: decode, score and compare."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from pgbidir.checkpoint.settings import config_for_use
from pgbidir.cli.command import Command, Result, listed
from pgbidir.cli.sources import checkpoints_of, data_config, experiment_of, guard_outputs, system_of
from pgbidir.config import Flags, ReadConfig
from pgbidir.documents import Record
from pgbidir.errors import UserError
from pgbidir.evaluation import comparison, decode_folder
from pgbidir.evaluation.alignment import check_order, warn_of_references
from pgbidir.evaluation.inputs import (
    article_tokens,
    as_articles,
    in_counting_order,
    read_predictions,
    read_records,
    read_references,
    scored_references,
    without_spare_blanks,
)
from pgbidir.evaluation.measures import describe
from pgbidir.evaluation.perl import check_perl_rouge
from pgbidir.evaluation.scoring import score_summaries
from pgbidir.files import remove_partials, sole_writer
from pgbidir.jobs import decoding
from pgbidir.jobs.comparing import summaries_by_system
from pgbidir.jobs.watching import watch
from pgbidir.metrics import registered
from pgbidir.systems.loading import load_system, names_system
from pgbidir.systems.system import System
from pgbidir.systems.trained import Trained
from pgbidir.text.tokenizer import split_tokens

log = logging.getLogger(__name__)


def run_decode(command: Command, flags: Flags) -> Iterator[Result]:
    """Summarizes a data set and scores it, or shows a few summaries from each checkpoint of a run."""
    yield from (_decode_once if command.single_pass else _decode_as_it_trains)(command, flags)


def _decode_once(command: Command, flags: Flags) -> Iterator[Result]:
    perl, metrics = _perl_folder(command), registered.chosen(command.metrics)
    records = _records(command, flags)
    system = system_of(command, flags)
    system.check(records)
    name = decoding.folder_name(system, command.max_examples, command.max_bytes)
    folder = command.path("output") if command.output else experiment_of(command, flags).folder / name
    # Whether earlier results may go is for `claim` to say, since it continues unfinished ones.
    guard_outputs(replace(command, overwrite=True), flags, decode_folder.files_in(folder))
    claimed = decoding.claim(folder, system, records, command.overwrite)

    shard, shards = command.shard_of_shards()
    ours = [index for index in decode_folder.undecoded(folder, len(records)) if index % shards == shard]
    figures = decoding.decode_into(claimed, system, records, ours, command.keeps_lines) if ours else {}
    figures |= {"search": system.search(system.config), "checkpoint": system.name, "decode_dir": str(folder)}
    if left := decode_folder.undecoded(folder, len(records)):
        yield Result({"examples": len(ours), "left_to_other_shards": len(left)} | figures)
        return
    summaries, references = decode_folder.read_folder(folder)
    articles = [record.article for record in records]
    scores = score_summaries(summaries, references, perl, command.max_bytes, metrics, articles)
    claimed.write_results(scores)
    figures = describe(list(map(split_tokens, summaries)), list(map(article_tokens, records))) | figures
    yield Result(scores.as_json() | figures, f"{scores.as_text()}\n{listed(figures)}")


def _decode_as_it_trains(command: Command, flags: Flags) -> Iterator[Result]:
    records = read_records(data_config(command, flags), command.max_examples)
    if command.metrics:
        raise UserError("--metrics score a single pass: add --single_pass")
    if command.checkpoint:
        systems: Iterable[System] = [system_of(command, flags)]
    else:
        systems = (Trained(one, config_for_use(one, flags)) for one in checkpoints_of(command, flags)[0])
    experiment = experiment_of(command, flags)
    folder = command.path("output") if command.output else experiment.folder / "decode"
    path = folder / "attn_vis_data.json"
    guard_outputs(replace(command, overwrite=True), flags, [path])  # it is rewritten for every article
    remove_partials(folder, [path.name])
    for shown in watch(systems, records, path, experiment.latest):
        text = "ARTICLE: {article}\nREFERENCE SUMMARY: {reference}\nGENERATED SUMMARY: {summary}\n"
        yield Result(shown, text.format(**shown))


def run_score(command: Command, flags: Flags) -> Iterator[Result]:
    """Scores existing summaries, or a system's."""
    perl, metrics = _perl_folder(command), registered.chosen(command.metrics)
    name = command.needed("predictions")
    data = command.references or flags["data_path"]
    if not data and not decode_folder.is_decode_folder(Path(name).expanduser()):
        raise UserError("--mode=score needs --references: add it")
    if names_system(name):
        records = _records(command, flags.replace(data_path=data))
        system = load_system(name, flags, command.max_bytes)
        system.check(records)
        predictions = [
            text for text, _ in decoding.decoded(system, records, system.config, command.keeps_lines)
        ]
        references = list(map(scored_references, records))
    else:
        records = _articles(command, flags) if metrics else []
        predictions, references = _read_both_sides(command, flags, records)
    first, articles = slice(command.max_examples or None), [record.article for record in records]
    scores = score_summaries(
        predictions[first], references[first], perl, command.max_bytes, metrics, articles[first]
    )
    yield Result(scores.as_json(), scores.as_text())


def _articles(command: Command, flags: Flags) -> list[Record]:
    """Returns the records that a file's summaries are of, in its order."""
    if not (named := flags["data_path"] or command.references):
        raise UserError("--metrics read the articles: name them with --data_path")
    config = data_config(command, flags.replace(data_path=named))
    records = read_records(config, 0, need_summary=False)
    if not flags["data_path"] and not any(record.references for record in records):
        raise UserError(f"{named}: holds no articles with references: name the articles with --data_path")
    return in_counting_order(records, named, beside=command.predictions)


def _read_both_sides(
    command: Command, flags: Flags, records: Sequence[Record]
) -> tuple[list[str], list[list[str]]]:
    """Returns a file's summaries, and their references. `records` are their articles, if those are needed."""
    source, reading, field = command.path("predictions"), flags.section(ReadConfig), command.prediction_field
    predictions = read_predictions(command.predictions, reading, field, command.keeps_lines)
    named = command.references or flags["target_path"] or flags["data_path"] or command.predictions
    if records and not (
        command.references or flags["target_field"] or any(one.references for one in records)
    ):
        references = [[""]] * len(records)
    else:
        references = read_references(named, reading, command.keeps_lines)
        references = in_counting_order(references, named, beside=command.predictions)
    predictions = in_counting_order(predictions, command.predictions, beside=named)
    predictions = without_spare_blanks(predictions, len(references))
    if records and not command.max_examples:
        check_order(command.predictions, predictions, as_articles(records))
    if not field and not decode_folder.is_decode_folder(source):
        warn_of_references(command.predictions, predictions, references)
    if decode_folder.is_unfinished(source):
        log.warning("%s: its decoding has not finished: run that command again for the rest", source)
    return predictions, references


def run_compare(command: Command, flags: Flags) -> Iterator[Result]:
    """Scores several systems on one data set, and tests each against the first."""
    command.needed("systems")
    output = command.path("output") if command.output else None
    names = comparison.SCORES_FILE, comparison.PAGE_FILE
    with sole_writer(output, names=names) if output else nullcontext():
        guard_outputs(command, flags, [output / name for name in names] if output else [])
        yield from _compare(command, flags, output)


def _compare(command: Command, flags: Flags, output: Path | None) -> Iterator[Result]:
    perl, metrics = _perl_folder(command), registered.chosen(command.metrics)
    records = _records(command, flags)
    articles = as_articles(records)
    options = {name: getattr(command, name) for name in ("max_bytes", "max_examples", "prediction_field")}
    summaries = summaries_by_system(command.systems, flags, records, articles, **options)
    compared = comparison.compare(summaries, articles, perl, command.max_bytes, metrics)
    if output:
        compared.write(output)
        log.info("Wrote %s and %s", output / comparison.PAGE_FILE, output / comparison.SCORES_FILE)
    yield from map(Result, compared.as_json()) if command.json else [Result({}, compared.as_text())]


def _records(command: Command, flags: Flags) -> list[Record]:
    need_summary = not registered.chosen(command.metrics) or bool(flags["target_field"])
    return read_records(data_config(command, flags), command.max_examples, command.keeps_lines, need_summary)


def _perl_folder(command: Command) -> Path | None:
    """Returns the folder of a ROUGE-1.5.5 that is known to work, if that scorer is asked for."""
    if command.rouge != "perl":
        return None
    check_perl_rouge(command.path("rouge_dir"))
    return command.path("rouge_dir")
