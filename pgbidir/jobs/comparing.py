"""The entries of --systems: systems to run, decode folders, and summaries in files."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from pgbidir.config import Flags, ReadConfig, parse_settings
from pgbidir.documents import Record
from pgbidir.errors import UserError
from pgbidir.evaluation.alignment import Article, align, check_order, warn_of_references
from pgbidir.evaluation.decode_folder import is_decode_folder
from pgbidir.evaluation.inputs import in_counting_order, read_predictions, without_spare_blanks
from pgbidir.files import local_path
from pgbidir.jobs.decoding import decoded
from pgbidir.systems.loading import load_system, names_system

_SYSTEM = re.compile(r"(.*?)((?::\w+=[^:]*)*)", re.DOTALL)
_FILE_FLAGS = ("prediction_field", "encoding")


class _Task(NamedTuple):
    """What every system of a comparison is given."""

    flags: Flags
    records: Sequence[Record]
    articles: Sequence[Article]
    style: str
    max_bytes: int
    max_examples: int
    prediction_field: str


def summaries_by_system(
    systems: str,
    flags: Flags,
    records: Sequence[Record],
    articles: Sequence[Article],
    style: str = "",
    *,
    max_bytes: int = 0,
    max_examples: int = 0,
    prediction_field: str = "",
) -> dict[str, list[str]]:
    """Returns each system's summaries, ready to be scored. All systems are checked before any decodes.

    Args:
        systems: As typed: `A,B:search=beam:beam_size=8,theirs.txt,lead3`.
        articles: `as_articles(records)`.
        style: The tokenizer that the records are split by, if it is known.
        max_bytes: The limit that they will be scored under.
        max_examples: The limit that `records` were read under, which holds for files too.
        prediction_field: The field of a file that holds its summaries, if it has no usual name.
    """
    task = _Task(
        Flags(flags, flags.mode or "compare"),
        records,
        articles,
        style,
        max_bytes,
        max_examples,
        prediction_field,
    )
    ready = {name: _system(name, *parts, task) for name, parts in parse_systems(systems).items()}
    return {name: ready.pop(name)() for name in list(ready)}  # so that each model is freed in its turn


def parse_systems(systems: str) -> dict[str, tuple[str, dict[str, str]]]:
    """Splits --systems. Each as it was typed, such as `A:search=beam`, gives its source and its own flags."""
    parsed = {}
    for name in filter(None, map(str.strip, systems.split(","))):
        if name in parsed:
            raise UserError(
                f"--systems names {name} twice: drop one, or give it other flags, as in A:search=beam"
            )
        match = _SYSTEM.fullmatch(name)
        assert match
        parsed[name] = match[1], dict(item.split("=", 1) for item in match[2].split(":")[1:])
    return parsed


def _system(name: str, source: str, own: dict[str, str], task: _Task) -> Callable[[], list[str]]:
    if names_system(source):
        system = load_system(source, task.flags.replace(**parse_settings(own)), task.max_bytes)
        system.check(task.records, task.style)
        return lambda: [text for text, _ in decoded(system, task.records, system.config, task.max_bytes > 0)]
    if not (path := local_path(source)).exists():
        raise UserError(
            f"{path}: no such checkpoint, folder or file of summaries: check the path, or name a baseline "
            "such as lead3, prefix75 or topiary"
        )
    if not is_decode_folder(path):
        summaries = _read_summaries(name, path, own, task)
    elif own:
        raise UserError(f"{name}: a decode folder takes no flags: give just {source}")
    else:
        summaries = align(name, path, task.articles)
    return lambda: summaries


def _read_summaries(name: str, path: Path, own: dict[str, str], task: _Task) -> list[str]:
    if unread := [flag for flag in own if flag not in _FILE_FLAGS]:
        raise UserError(f"{name}: a file takes only {' and '.join(_FILE_FLAGS)}: drop {unread[0]}")
    field = own.pop("prediction_field", task.prediction_field)
    reading = task.flags.replace(**own).section(ReadConfig)
    summaries = read_predictions(str(path), reading, field, task.max_bytes > 0)
    summaries = in_counting_order(summaries, str(path), task.flags["data_path"] or "-")
    if len(task.records) == task.max_examples:
        summaries = summaries[: task.max_examples]
    summaries = without_spare_blanks(summaries, len(task.records))
    check_order(name, summaries, task.articles)
    if not field:
        warn_of_references(name, summaries, [article.references for article in task.articles])
    return summaries
