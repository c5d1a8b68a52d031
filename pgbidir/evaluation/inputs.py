"""The summaries and articles that are to be scored."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TypeVar

from pgbidir.config import CorpusConfig, ReadConfig
from pgbidir.data.texts import tokens_of
from pgbidir.documents import Record, find_files, read_corpus, read_summaries
from pgbidir.errors import UserError
from pgbidir.evaluation.alignment import Article
from pgbidir.evaluation.decode_folder import is_decode_folder, read_folder
from pgbidir.text.sentences import one_sentence_a_line

T = TypeVar("T")


def read_records(
    config: CorpusConfig, limit: int, keep_lines: bool = False, need_summary: bool = True
) -> list[Record]:
    """Reads all records at once, so that a bad one stops the command before it decodes anything.

    Here and below, `keep_lines` says that no line of a summary is to be split into sentences.
    """
    corpus = read_corpus(config.data_path, config, summaries=config.target_path, need_summary=need_summary)
    records = list(islice(corpus, limit or None))
    if not records:
        raise UserError(f"{config.data_path}: holds no records: check the files")
    references = [reference for record in records for reference in record.references]
    if not keep_lines and not _marks_sentences(config.target_path or config.data_path, references):
        return records
    # `as_scored` splits no reference that has a line break.
    return [replace(one, references=tuple(f"{text}\n" for text in one.references)) for one in records]


def as_articles(records: Sequence[Record], style: str = "whitespace") -> list[Article]:
    return [Article(article_tokens(one, style), scored_references(one), one.article) for one in records]


def article_tokens(record: Record, style: str = "whitespace") -> list[str]:
    # Interned, a test set's ten million tokens take a pointer each.
    return list(map(sys.intern, tokens_of(record.article, record.tokenized, style)))


def scored_references(record: Record) -> list[str]:
    return list(map(as_scored, record.references)) or [""]


def as_scored(summary: str, keep_lines: bool = False) -> str:
    """Returns a summary as every mode scores it: as it is written, with a sentence a line.

    Running text is split into sentences. A summary with a line break, even at its end, keeps its lines.
    """
    return summary.strip("\n") if keep_lines or "\n" in summary else one_sentence_a_line(summary)


def read_predictions(pattern: str, config: ReadConfig, field: str, keep_lines: bool = False) -> list[str]:
    if is_decode_folder(Path(pattern).expanduser()):
        return read_folder(Path(pattern).expanduser())[0]
    predictions = list(read_summaries(pattern, config, field))
    if any(len(several) > 1 for several in predictions):
        raise UserError(f"{pattern}: holds several summaries for one article: give one system's alone")
    return [summary for (summary,) in in_sentences(predictions, pattern, keep_lines)]


def in_counting_order(texts: list[T], pattern: str, beside: str) -> list[T]:
    """Puts the text of 2.txt before that of 10.txt, if a folder's files pair with the rows of one file."""

    def is_folder(name: str) -> bool:
        return Path(name).expanduser().is_dir()

    if not is_folder(pattern) or is_decode_folder(Path(pattern).expanduser()) or is_folder(beside):
        return texts
    names = [re.sub(r"[0-9]+", lambda number: number[0].zfill(20), file.name) for file in find_files(pattern)]
    if len(names) != len(texts) or (beside != "-" and len(find_files(beside)) == len(names)):
        return texts
    return [texts[place] for place in sorted(range(len(names)), key=names.__getitem__)]


def without_spare_blanks(summaries: list[str], wanted: int) -> list[str]:
    """Drops the empty lines at a file's end that no article is left for."""
    return summaries if any(summaries[wanted:]) else summaries[:wanted]


def read_references(pattern: str, config: ReadConfig, keep_lines: bool = False) -> list[list[str]]:
    if is_decode_folder(Path(pattern).expanduser()):
        return read_folder(Path(pattern).expanduser())[1]
    return in_sentences(list(read_summaries(pattern, config, config.target_field)), pattern, keep_lines)


def in_sentences(
    summaries: Sequence[Sequence[str]], pattern: str = "-", keep_lines: bool = False
) -> list[list[str]]:
    marked = keep_lines or _marks_sentences(pattern, [text for own in summaries for text in own])
    return [[as_scored(text, marked) for text in own] for own in summaries]


def _marks_sentences(pattern: str, summaries: Sequence[str]) -> bool:
    """Tells whether the files mark their sentences, so that a summary of one line is one sentence."""
    is_bin = pattern != "-" and all(".bin" in file.suffixes for file in find_files(pattern))
    return is_bin or 2 * sum("\n" in text for text in summaries) > len(summaries)
