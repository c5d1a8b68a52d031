"""--mode=score: ROUGE of existing summaries, or of Lead-3."""

import logging
from collections.abc import Iterator

from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import data_config, perl_folder, raw_tokenizer
from pgbidir.config import Flags, ReadConfig
from pgbidir.errors import UserError
from pgbidir.evaluation import decode_folder
from pgbidir.evaluation.inputs import as_articles, read_predictions, read_records, read_references
from pgbidir.evaluation.scoring import score_summaries
from pgbidir.text.documents import LEAD3, lead3

log = logging.getLogger(__name__)


def run(command: Command, flags: Flags) -> Iterator[Result]:
    perl, source = perl_folder(command), command.path("predictions")
    data = command.references or flags["data_path"]
    if not data and not decode_folder.is_decode_folder(source):
        raise UserError("--mode=score needs --references: add it")
    if command.predictions == LEAD3:
        records = read_records(
            data_config(command, flags.replace(data_path=data)), command.max_examples, command.keeps_lines
        )
        articles = as_articles(records, raw_tokenizer(flags))
        scores = score_summaries(
            [lead3(one.tokens) for one in articles],
            [one.references for one in articles],
            perl,
            command.max_bytes,
        )
    else:
        reading, first = flags.section(ReadConfig), slice(command.max_examples or None)
        predictions = read_predictions(
            command.predictions, reading, command.prediction_field, command.keeps_lines
        )
        named = command.references or flags["target_path"] or data
        references = read_references(named or command.predictions, reading, command.keeps_lines)
        if decode_folder.is_unfinished(source):
            log.warning("%s: its decoding has not finished: run that command again for the rest", source)
        scores = score_summaries(predictions[first], references[first], perl, command.max_bytes)
    yield Result(scores.as_json(), scores.as_text())
