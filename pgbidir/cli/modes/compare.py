"""--mode=compare: several systems on one data set."""

import logging
from collections.abc import Iterator

from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import data_config, perl_folder, raw_tokenizer
from pgbidir.config import Flags
from pgbidir.errors import UserError
from pgbidir.evaluation import comparison
from pgbidir.evaluation.inputs import as_articles, read_records
from pgbidir.files import make_folder
from pgbidir.inference.systems import summaries_by_system
from pgbidir.text.documents import style_of

log = logging.getLogger(__name__)


def run(command: Command, flags: Flags) -> Iterator[Result]:
    command.path("systems")
    perl, output = perl_folder(command), command.path("output") if command.output else None
    for name in (comparison.SCORES_FILE, comparison.PAGE_FILE):
        if output and (output / name).exists() and not command.overwrite:
            raise UserError(f"{output / name}: exists already: choose another --output, or add --overwrite")
    if output:
        make_folder(output)
    records = read_records(data_config(command, flags), command.max_examples, command.keeps_lines)
    style = style_of(records, raw_tokenizer(flags))
    articles = as_articles(records, style)
    compared = comparison.compare(
        summaries_by_system(command.systems, flags, records, articles, style),
        articles,
        perl,
        command.max_bytes,
    )
    if output:
        compared.write(output)
        log.info("Wrote %s and %s", output / comparison.PAGE_FILE, output / comparison.SCORES_FILE)
    yield from map(Result, compared.as_json()) if command.json else [Result({}, compared.as_text())]
