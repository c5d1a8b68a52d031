"""From a record's text to the tokens that a model sees."""

import hashlib
import itertools
import logging
from collections.abc import Iterable, Sequence

from pgbidir.documents import Record
from pgbidir.text.prose import read_sentences
from pgbidir.text.sentences import one_sentence_a_line, split_sentences
from pgbidir.text.tokenizer import guess_style, split_tokens, tokenize

log = logging.getLogger(__name__)

_SAMPLE = 200  # articles that show a style


def tokens_of(text: str, tokenized: bool, style: str, limit: int | None = None) -> list[str]:
    return split_tokens(text, limit) if tokenized else tokenize(text, style, limit)


def style_of(records: Sequence[Record], raw: str) -> str:
    """Returns the tokenizer that these records' tokens show, or `raw` if they are not split yet."""
    sample = [split_tokens(record.article, 1000) for record in records[:_SAMPLE] if record.tokenized]
    return guess_style(itertools.chain(*sample)) if sample else raw


def warn_of_other_tokens(name: str, trained_on: str, data_style: str) -> None:
    if trained_on != data_style:
        log.warning(
            f"{name} was trained on other tokens ({trained_on}) than this data has ({data_style}), "
            "which lowers its scores: give it data that is split its way"
        )


def references_of(record: Record, style: str) -> list[str]:
    """Returns each reference with spaces between its tokens, one sentence a line.

    Running text is split into sentences. A reference with a line break, even at its end, keeps its lines.
    """
    references = []
    for reference in record.references:
        lines = (reference if "\n" in reference else one_sentence_a_line(reference)).split("\n")
        sentences = (tokens_of(line, record.tokenized, style) for line in lines)
        references.append(as_lines(sentence for sentence in sentences if sentence))
    return references


def as_lines(sentences: Iterable[Iterable[str]]) -> str:
    return "\n".join(" ".join(sentence) for sentence in sentences)


def sentences_of(record: Record) -> list[str]:
    """Returns the article's sentences as it writes them, whatever tokenizer a model may have."""
    if record.tokenized:
        return list(map(" ".join, split_sentences(split_tokens(record.article))))
    return [sentence.text for sentence in read_sentences(record.article, "whitespace", tokenized=False)]


def first_bytes(text: str, size: int) -> str:
    """Returns as many of a text's first characters as fit in `size` bytes of UTF-8."""
    return text[:size].encode()[:size].decode(errors="ignore").rstrip()


def fingerprint(records: Iterable[Record]) -> str:
    """Names a data set by its text, wherever and however it is stored."""
    digest = hashlib.sha256()
    for record in records:
        digest.update(repr((record.article, record.references, record.tokenized)).encode())
    return digest.hexdigest()[:16]
