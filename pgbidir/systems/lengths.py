"""Keeping what a model writes to the asked length."""

import logging
from collections.abc import Sequence

from pgbidir.config import Config
from pgbidir.documents import Record
from pgbidir.selecting import arrays, article
from pgbidir.selecting.choosing import Length
from pgbidir.text.marks import without_marks

log = logging.getLogger(__name__)


def asked_length(records: Sequence[Record], config: Config) -> Length:
    """Returns the length of the one summary of these records."""
    words = sum(len(without_marks(record.article).split()) for record in records) if config.ratio else 0
    return Length.of(config, words)


def within(sentences: Sequence[str], length: Length, record: Record) -> tuple[list[str], str]:
    """Takes the sentences in turn that still fit, or else the first. Returns them, and their text."""
    kept, words = list[str](), 0
    for sentence in sentences:
        if length.holds(len(kept) + 1, more := words + len(sentence.split())):
            kept.append(sentence)
            words = more
    if sentences and not kept:
        kept, place = [sentences[0]], record.place or "the article"
        log.warning(f"{place}: no sentence fits in {length.words} words, so it gets {len(kept[0].split())}")
    return kept, joined(kept, record)


def joined(sentences: Sequence[str], record: Record) -> str:
    """Joins sentences. In raw text, a line without a stop gets one, lest it run on."""
    return (
        " ".join(sentences) if record.tokenized else "".join(article.joined(arrays, arrays.texts(sentences)))
    )
