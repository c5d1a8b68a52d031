"""The systems that need no training: an article's first sentences, its first bytes, and TOPIARY."""

import re
from collections.abc import Callable
from pathlib import Path

from pgbidir import bundled
from pgbidir.checkpoint import native
from pgbidir.checkpoint.tf1 import prefix_of
from pgbidir.data.texts import first_bytes, sentences_of
from pgbidir.documents import Record
from pgbidir.errors import UserError
from pgbidir.text.marks import WITHOUT_BACK_MATTER, without_marks

Baseline = Callable[[Record], str]  # gives the summary, on one line

_NAME = re.compile(r"(lead|prefix|topiary)([0-9]{0,9})")
_DUC_BYTES = 75


def names_baseline(name: str) -> bool:
    """Tells whether a name is a baseline's. As with `default`, a file or folder of that name comes first."""
    return bool(_NAME.fullmatch(name)) and not (Path(name).exists() or prefix_of(Path(name)))


def baseline(name: str, tagger: str, max_bytes: int = 0) -> Baseline:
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


def _words(record: Record) -> list[str]:
    return (
        record.article if record.tokenized else without_marks(record.article, WITHOUT_BACK_MATTER)
    ).split()
