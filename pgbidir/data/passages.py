"""The part of an article that a model reads, with what it is told of each word."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain

from pgbidir.config import Config
from pgbidir.data import tagger
from pgbidir.data.tags import given_tags
from pgbidir.data.texts import tokens_of
from pgbidir.documents import Record, in_batches
from pgbidir.documents.records import BadRecord, skip_or_refuse
from pgbidir.selecting import arrays
from pgbidir.selecting.article import arranged, structure_of
from pgbidir.selecting.reading import as_arrays
from pgbidir.text.marks import WITHOUT_BACK_MATTER, WITHOUT_TITLE, own_words, padded, without_marks
from pgbidir.text.prose import read_sentences
from pgbidir.text.sentences import sentence_numbers
from pgbidir.text.tokenizer import cased_tokens, window

_TAGGED_TOGETHER = 64

# A title, a byline or a date: short lines with no stop. Only a blank line shows that they were not wrapped.
_SPACE = " \t\u00a0"
_UNFINISHED = f"[^\n.!?:,\"'”’)\\]{_SPACE}][{_SPACE}]*\n"
_BLOCK = f"(?:[^\n]{{0,45}}{_UNFINISHED}){{0,2}}[^\n]{{0,120}}{_UNFINISHED}[{_SPACE}]*\n[{_SPACE}\n]*"
TITLE = f"^(?:{_BLOCK}){{1,3}}([^{_SPACE}\na-z])"  # the group is the text's first character


@dataclass(frozen=True)
class Passage:
    tokens: list[str]
    cut: bool = False  # whether the article has more tokens
    # By the names in `ModelConfig.source_features`: each token's sentence number, or tag.
    source_features: dict[str, list] = field(default_factory=dict)


def as_read(record: Record, config: Config) -> Record:
    """Returns a record as a decoder reads it. It has no marks, which the decoder might copy."""
    if config.tag_kinds and record.tags:  # they count all of the article's words
        return record
    text = record.article
    if not record.tokenized and config.skip_title:
        text = without_marks(own_words(padded(text)), WITHOUT_TITLE)
    elif not record.tokenized:
        text = without_marks(text, WITHOUT_BACK_MATTER)
    return replace(record, article=re.sub(TITLE, r"\1", text) if config.skip_title else text)


def with_passages(records: Iterable[Record], config: Config) -> Iterator[tuple[Record, Passage]]:
    """Gives each record what training reads of it."""
    if config.reads_structure:
        return ((record, structured(record, config)) for record in records)
    return chain.from_iterable(passage_batches(records, config, _TAGGED_TOGETHER if config.tag_kinds else 1))


def passage_batches(
    records: Iterable[Record], config: Config, size: int
) -> Iterator[list[tuple[Record, Passage]]]:
    pairs = ((record, _passage(record, config)) for record in records)
    for batch in in_batches(pairs, size, lambda pair: pair[0].article):
        _add_missing_tags(batch, config)
        yield batch


def check_tags(records: Iterable[Record], config: Config) -> None:
    """Refuses a data set whose tags do not fit, before any of it is decoded."""
    if config.tag_kinds and not config.skip_bad_records:
        for record in records:
            _passage(record, config)


def structured(record: Record, config: Config) -> Passage:
    """Returns what a selector with --structure learns from: the article as it reads it to summarize."""
    sentences = read_sentences(
        record.article[: window(config.max_enc_steps)], config.tokenizer, record.tokenized
    )
    if not sentences:
        return Passage([])
    read, _ = arranged(arrays, as_arrays([sentences], config.tokenizer, record.query), with_headings=True)
    columns = zip(("sentence", "block", "stem"), (read.of_tokens, *structure_of(arrays, read)), strict=True)
    end = min(config.max_enc_steps, read.of_tokens.searchsorted(config.max_enc_sentences or len(read.texts)))
    if not read.is_body()[read.of_tokens[:end]].any():
        return Passage([])
    features = {name: column[:end].tolist() for name, column in columns}
    return Passage(read.tokens[:end].tolist(), bool(end < len(read.tokens)), features)


def _passage(record: Record, config: Config) -> Passage:
    # One token more than the model reads shows whether the article is cut.
    tokens = tokens_of(record.article, record.tokenized, config.tokenizer, config.max_enc_steps + 1)
    read = min(len(tokens), config.max_enc_steps)
    source_features: dict[str, list] = {}
    if config.max_enc_sentences or "sentence" in config.source_features:
        source_features["sentence"] = sentence_numbers(tokens[:read])
    if config.max_enc_sentences:
        read = sum(number < config.max_enc_sentences for number in source_features["sentence"])
    try:
        source_features |= given_tags(record, config) if tokens and config.tag_kinds else {}
    except BadRecord as bad:
        skip_or_refuse(bad, config)
        return Passage([])
    return Passage(
        tokens[:read], read < len(tokens), {name: source_features[name][:read] for name in source_features}
    )


def _add_missing_tags(pairs: list[tuple[Record, Passage]], config: Config) -> None:
    lacking = [
        pair for pair in pairs if pair[1].tokens and not pair[1].source_features.keys() >= {*config.tag_kinds}
    ]
    if not lacking:
        return
    texts = (_as_written(*pair, config) for pair in lacking)
    for (_, passage), tags in zip(lacking, tagger.tag(texts, config, lacking[0][0].place), strict=True):
        passage.source_features.update(tags | passage.source_features)


def _as_written(record: Record, passage: Passage, config: Config) -> list[str]:
    """Returns the passage as the article spells it, since a tagger finds names mostly by their capitals."""
    if record.tokenized:
        return passage.tokens
    return cased_tokens(record.article, config.tokenizer, config.max_enc_steps + 1)[: len(passage.tokens)]
