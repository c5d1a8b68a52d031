"""The systems of --mode=compare: checkpoints, baselines, the greedy oracle, and summaries in files."""

import re
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from pgbidir import bundled
from pgbidir.baselines.simple import baseline, names_baseline
from pgbidir.checkpoint import native, tf1
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.checkpoint.folder import KERAS_SUFFIX
from pgbidir.checkpoint.settings import config_for_search
from pgbidir.config import Flags, ReadConfig, parse_settings
from pgbidir.data.labels import oracle
from pgbidir.data.passages import check_tags
from pgbidir.data.texts import sentences_of, style_of, warn_of_other_tokens
from pgbidir.documents import Record
from pgbidir.errors import UserError
from pgbidir.evaluation.alignment import Article, align, check_order, warn_of_references
from pgbidir.evaluation.decode_folder import is_decode_folder
from pgbidir.evaluation.inputs import as_scored, in_counting_order, read_predictions, without_spare_blanks
from pgbidir.jobs.decoding import decoded
from pgbidir.summarizer import Summarizer
from pgbidir.systems.tally import Tally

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
    task = _Task(flags, records, articles, style, max_bytes, max_examples, prediction_field)
    ready = {name: _system(name, *parts, task) for name, parts in parse_systems(systems).items()}
    return {name: run() for name, run in ready.items()}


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


def is_built_in(name: str) -> bool:
    """Tells whether a system is a baseline or the oracle. Two names always are: a file is then `./lead3`."""
    return name in ("lead3", "oracle") or names_baseline(name)


def _system(name: str, source: str, own: dict[str, str], task: _Task) -> Callable[[], list[str]]:
    path = Path(source).expanduser()
    if own and (is_built_in(source) or is_decode_folder(path)):
        raise UserError(f"{name}: only a checkpoint or a file takes flags: give just {source}")
    if is_built_in(name):
        summarize = _oracle if name == "oracle" else baseline(name, task.flags["tagger"], task.max_bytes)
        return lambda: [as_scored(summarize(record), task.max_bytes > 0) for record in task.records]
    if is_decode_folder(path):
        summaries = align(name, path, task.articles)
    elif _holds_summaries(path):
        summaries = _read_summaries(name, path, own, task)
    else:
        return _model(name, path, own, task)
    return lambda: summaries


def _oracle(record: Record) -> str:
    """Returns up to three sentences, chosen greedily for their ROUGE against the first reference."""
    sentences, reference = sentences_of(record), next(iter(record.references), "")
    numbers = oracle([sentence.split() for sentence in sentences], reference.split())
    return " ".join(sentences[number] for number in numbers)


def _holds_summaries(path: Path) -> bool:
    """Tells another tool's output from a checkpoint, which may have any name."""
    if path.is_dir():
        is_run = (path / "train").is_dir() or any(path.glob(f"*{native.SUFFIX}")) or tf1.newest_in(path)
        return not is_run and any(map(Path.is_file, path.iterdir()))
    if path.suffix in (native.SUFFIX, KERAS_SUFFIX) or tf1.prefix_of(path):
        return False
    if not path.exists() and str(path) not in bundled.MODELS:
        raise UserError(
            f"{path}: no such checkpoint, folder or file of summaries: check the path, or name a baseline "
            "such as lead3, prefix75 or topiary"
        )
    is_archive = path.is_file() and zipfile.is_zipfile(path)  # a look into a pipe would use it up
    return path.exists() and not (is_archive and zipfile.Path(path, "manifest.json").exists())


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


def _model(name: str, path: Path, own: dict[str, str], task: _Task) -> Callable[[], list[str]]:
    flags = task.flags.replace(**parse_settings(own))
    checkpoint = load_checkpoint(path, flags["vocab_path"])
    config = config_for_search(checkpoint, flags)
    check_tags(task.records, config)
    warn_of_other_tokens(name, config.tokenizer, task.style or style_of(task.records, config.tokenizer))
    tally = Tally(checkpoint.vocab, config)
    return lambda: list(decoded(Summarizer(checkpoint, config), task.records, tally, task.max_bytes > 0))
