"""The systems that need no training: an article's first sentences or bytes, TOPIARY, and the oracle."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from pgbidir import bundled
from pgbidir.checkpoint import native
from pgbidir.checkpoint.tf1 import prefix_of
from pgbidir.config import Config, Flags, SearchConfig, settings_of
from pgbidir.config.summary import NO_LENGTH
from pgbidir.data.labels import oracle
from pgbidir.data.texts import first_bytes, sentences_of
from pgbidir.documents import Record
from pgbidir.errors import UserError
from pgbidir.summary import Summary
from pgbidir.systems.system import Pairs, System
from pgbidir.text.marks import WITHOUT_BACK_MATTER, without_marks
from pgbidir.text.tokenizer import split_tokens

log = logging.getLogger(__name__)

_NAME = re.compile(r"(lead|prefix|topiary)([0-9]{0,9})")
_DUC_BYTES = 75
_OF_MODELS = [field.name for field in settings_of(SearchConfig) if field.name != "decode_batch_size"]


class Baseline(System):
    def __init__(self, name: str, flags: Flags, max_bytes: int = 0) -> None:
        if name == "oracle" and flags.mode not in ("decode", "score", "compare"):
            raise UserError("oracle chooses by the references: use it in decode, score or compare")
        super().__init__()
        self.name, self.label, self._max_bytes = name, name, max_bytes
        self._shares_flags = flags.mode == "compare"  # with other systems, which may well read a query
        self.config = self.settled(flags.resolve({"tokenizer": "whitespace"}))

    def summarize(self, records: Iterable[Record], config: Config) -> Pairs:
        for record in records:
            text = self._function(record)
            yield record, Summary(text, tuple(split_tokens(text)))

    def settled(self, config: Config) -> Config:
        if (config.query or config.together) and not self._shares_flags:
            raise UserError(
                f"{self.name} reads one article, and no query: drop --query and --together, or --checkpoint"
            )
        if unread := self.newly_typed(_OF_MODELS, config):
            cure = (
                "set its length by a number after its name, as in lead2 or topiary60"
                if unread[0] in NO_LENGTH
                else "drop the flag, or give it to a model"
            )
            log.warning(f"--{unread[0]} has no effect on {self.name}: {cure}")
        return config

    def start(self) -> None:
        _ = self._function

    def check(self, records: Sequence[Record], style: str = "") -> None:
        self.start()

    def fingerprint(self) -> str:
        return f"{self.name} {self._max_bytes}"

    @cached_property
    def _function(self) -> Callable[[Record], str]:
        return _oracle if self.name == "oracle" else baseline(self.name, self.config.tagger, self._max_bytes)


def names_baseline(name: str) -> bool:
    """Tells whether a name is a baseline's.

    As with `default`, a file or folder of that name comes first. But two names always are: write `./lead3`.
    """
    if name in ("lead3", "oracle"):
        return True
    return bool(_NAME.fullmatch(name)) and not (Path(name).exists() or prefix_of(Path(name)))


def baseline(name: str, tagger: str, max_bytes: int = 0) -> Callable[[Record], str]:
    """Returns `leadN`, `prefixN` or `topiaryN`. Without N, the last two take `max_bytes`, or else 75."""
    match = _NAME.fullmatch(name)
    assert match, name
    kind, size = match[1], int(match[2] or (0 if match[1] == "lead" else max_bytes or _DUC_BYTES))
    if not size:
        raise UserError(f"{name}: needs a length above 0: write it as in lead3, prefix75 or topiary75")
    if kind == "lead":
        return lambda record: " ".join(sentences_of(record)[:size])
    if kind == "prefix":
        return lambda record: first_bytes(" ".join(_words(record)), size)
    from pgbidir.baselines.topiary import Topiary  # here, since summarize must start quickly

    vocab = native.read(bundled.MODEL, weights=False, optimizer=False).vocab
    try:
        return Topiary(tagger, vocab.words[: bundled.NEWS_WORDS], size)
    except UserError as error:
        raise UserError(f"{name} needs a parser, and {error}") from None


def _oracle(record: Record) -> str:
    """Returns up to three sentences, chosen greedily for their ROUGE against the first reference."""
    sentences, reference = sentences_of(record), next(iter(record.references), "")
    numbers = oracle([sentence.split() for sentence in sentences], reference.split())
    return " ".join(sentences[number] for number in numbers)


def _words(record: Record) -> list[str]:
    return (
        record.article if record.tokenized else without_marks(record.article, WITHOUT_BACK_MATTER)
    ).split()
