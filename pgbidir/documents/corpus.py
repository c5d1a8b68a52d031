"""Reads articles with their references from files of any format."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from pgbidir.config import ReadConfig
from pgbidir.documents.fields import choose_fields, name_of, query_of, tags_of
from pgbidir.documents.files import STDIN, find_inputs, names_folders
from pgbidir.documents.formats import ONE_TEXT, TABLES, Format, open_rows
from pgbidir.documents.records import BadRecord, Record, Row, Rows, convert_each, sampled, settle
from pgbidir.documents.sources import without_gz
from pgbidir.documents.summaries import (
    Summaries,
    file_summaries,
    has_file_per_summary,
    in_step,
    summaries_in,
)
from pgbidir.errors import UserError

Records = Iterator[Record | BadRecord]


def read_corpus(
    pattern: str, config: ReadConfig, *, summaries: str = "", need_summary: bool = True
) -> Iterator[Record]:
    """Yields every record of the files that `pattern` names ("-" is stdin), in order, empty ones too.

    `summaries` names parallel files that hold the references. With `need_summary`, a record that has no
    summary field is an error; an empty summary never is.
    """

    def skipped(bad: BadRecord) -> Record:
        return Record("", (), bad.place, config.tokenized, row=bad.row, problem=str(bad))

    files = find_inputs(pattern, count_skipped=True)
    if summaries:
        records = _parallel_records(pattern, files, summaries, config)
    else:
        records = _in_turn(files, config, need_summary)
    return settle(records, pattern, config, skipped)


def _in_turn(files: Sequence[Path | None], config: ReadConfig, need_summary: bool) -> Records:
    return chain.from_iterable(_file_records(file, config, need_summary) for file in files)


def _file_records(path: Path | None, config: ReadConfig, need_summary: bool) -> Records:
    fields = config.source_field, config.target_field
    with open_rows(path, config, *fields, by_line=config.line_per_article) as (form, rows):
        if form in ONE_TEXT and need_summary:
            if not any(isinstance(row, BadRecord) or row.fields["text"] for row in rows):
                return  # an empty last chunk of `train_*`
            raise UserError(
                f"{path or 'stdin'}: plain text holds no summaries: give their file with --target_path "
                "(--val_target_path for validation), or use a format with fields, such as JSON Lines"
            )
        if form in (*ONE_TEXT, Format.STORY):
            config = replace(config, source_field="text" if form in ONE_TEXT else "article", target_field="")
        if form is Format.BIN:
            # Every .bin record has an abstract, so one without is damaged.
            config, need_summary = replace(config, tokenized=True, query_field=""), True
        yield from _as_records(*sampled(rows, path), config, need_summary, form in TABLES)


def _as_records(
    sample: list[Row], rows: Rows, config: ReadConfig, need_summary: bool, is_table: bool
) -> Records:
    article, summary = choose_fields(sample, config)
    if is_table:
        for field in (article, summary) if need_summary else (article,):
            field.say_choice(sample)

    def record(row: Row) -> Record:
        text = article.article(row)
        try:
            references = summary.references(row)
        except BadRecord:
            if need_summary:
                raise
            references = ()
        tags = tags_of(row, config)
        query = query_of(row, config)
        return Record(
            text, references, row.place, config.tokenized, name_of(row), tags, row.columns, query=query
        )

    return convert_each(record, rows)


def _parallel_records(pattern: str, files: list[Path | None], summaries: str, config: ReadConfig) -> Records:
    if pattern == summaries == STDIN:
        raise UserError("stdin cannot hold both the articles and their summaries: put one of them in a file")
    targets, in_folders = find_inputs(summaries), names_folders(pattern)
    file_per_summary = has_file_per_summary(summaries, targets)
    if len(files) > 1 and file_per_summary:
        _check_names(files, targets, summaries)
    if not in_folders and (len(files) == 1 < len(targets) or not file_per_summary):
        config = replace(config, line_per_article=True)
    if config.line_per_article and len(files) > 1 and len(targets) > 1:
        return _shard_records(files, targets, summaries, config)
    references = summaries_in(summaries, config, config.target_field)
    return _paired(_in_turn(files, config, need_summary=False), references, pattern, summaries)


def _shard_records(
    files: Sequence[Path | None], targets: Sequence[Path | None], summaries: str, config: ReadConfig
) -> Records:
    """Pairs each file of articles with one file of summaries, line by line."""
    if len(files) != len(targets):
        raise UserError(
            f"{summaries}: {len(targets)} summary files for {len(files)} article files: give one for each, "
            "or a single article file"
        )

    def shard(file: Path | None, target: Path | None) -> Records:
        references = file_summaries(target, config, config.target_field, by_line=True)
        return _paired(_file_records(file, config, need_summary=False), references, str(file), str(target))

    return chain.from_iterable(map(shard, files, targets))


def _check_names(files: Sequence[Path | None], targets: Sequence[Path | None], summaries: str) -> None:
    """Refuses folders whose file names match only in part, since pairing by order would shift the pairs."""
    articles, references = ({without_gz(file).stem for file in side} for side in (files, targets))
    if articles & references and (odd := articles ^ references):
        lacking = "summary" if min(odd) in articles else "article"
        raise UserError(f"{summaries}: {min(odd)!r} has no {lacking} file: add one, or remove the other")


def _paired(records: Records, summaries: Summaries, *names: str) -> Records:
    def is_blank(item: Record | tuple[str, ...]) -> bool:
        return not (item.article if isinstance(item, Record) else item)

    pairs = in_step([records, summaries], names, is_blank)
    return convert_each(lambda pair: replace(pair[0], references=pair[1]), pairs)
