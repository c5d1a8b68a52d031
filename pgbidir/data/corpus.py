"""A corpus's tokens, cached on disk by one pass, so that any example can be read without holding the rest.

The cache numbers the corpus's own words. So it needs no vocabulary, and one can be built from its counts.
"""

import dataclasses
import hashlib
import itertools
import json
import logging
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from pgbidir import __version__
from pgbidir.config import Config, ReadConfig
from pgbidir.data.passages import with_passages
from pgbidir.data.texts import tokens_of
from pgbidir.documents import Record, find_files, read_corpus
from pgbidir.errors import UserError
from pgbidir.files import remove_partials, replacing, write_text, writing_to
from pgbidir.runtime import beside_import
from pgbidir.special import MAX_TAGS
from pgbidir.terminal import ProgressBar
from pgbidir.text.tokenizer import guess_style

log = logging.getLogger(__name__)

_TOKENS, _LENGTHS, _NOTES = "tokens.int32", "lengths.npy", "notes.json"
_BLOCK = 2000  # examples read at once
_RECORDS_A_REPORT = 10_000
_LARGE = 20_000_000  # bytes that take seconds to read, and so are worth another process


@dataclasses.dataclass(frozen=True)
class Corpus:
    folder: Path
    lengths: np.ndarray  # [examples, 2] of the cut article and the cut summary
    # [examples] in the file of tokens, where each has its article, its summary, and its source features
    starts: np.ndarray
    feature_count: int  # for each word of an article
    words: list[str]
    tags: dict[str, list[str]]  # by kind
    tokenizer: str  # that split the raw text; empty if all the text came tokenized
    empty: int  # records left out for want of an article or a summary
    cut: int  # articles longer than the model reads
    fingerprint: str

    def __len__(self) -> int:
        return len(self.lengths)

    def pair(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns an article and its summary, as places in `words`."""
        tokens = self._read(self.starts[row], self.lengths[row].sum())
        return tokens[: self.lengths[row, 0]], tokens[self.lengths[row, 0] :]

    def source_features(self, row: int) -> np.ndarray:
        """Returns an article's features [its length, F], with tags as places in `tags`."""
        start, words = self.starts[row] + self.lengths[row].sum(), self.lengths[row, 0]
        return self._read(start, words * self.feature_count).reshape(self.feature_count, words).T

    def counts(self, without: Iterable[int] = ()) -> np.ndarray:
        """Counts how often each of `words` occurs, outside the rows `without`."""
        counts = np.zeros(len(self.words), np.int64)
        for tokens in self._blocks():
            counts += np.bincount(tokens, minlength=len(counts))
        for row in without:
            np.subtract.at(counts, np.concatenate(self.pair(row)), 1)
        return counts

    def word_counts(self, without: Iterable[int] = ()) -> Iterator[tuple[str, int]]:
        return zip(self.words, self.counts(without).tolist(), strict=True)

    def style(self) -> str:
        """Names the tokenizer that its text looks to have been through."""
        return guess_style(self.words[number] for number in next(self._blocks()))

    def _blocks(self) -> Iterator[np.ndarray]:
        """Yields all the articles and summaries, without the features between them."""
        for first in range(0, len(self), _BLOCK):
            starts, lengths = self.starts[first : first + _BLOCK], self.lengths[first : first + _BLOCK]
            runs = np.stack([lengths.sum(axis=1), self.feature_count * lengths[:, 0]], axis=1).ravel()
            block = self._read(starts[0], runs.sum())
            yield block[np.repeat(np.resize([True, False], len(runs)), runs)] if self.feature_count else block

    def _read(self, start: int, count: int) -> np.ndarray:
        # Not a memory map: its pages would count as the process's memory, and grow with the corpus.
        return np.fromfile(self.folder / _TOKENS, np.int32, count, offset=4 * start)


def load_corpus(
    pattern: str, summaries: str, config: Config, folder: Path, limit: int = 0, spare: Path | None = None
) -> Corpus:
    """Opens the first `limit` examples (0 for all), from the cache in `folder` if that is still true.

    If it is not, it is made again, in `spare` if that is given.
    """
    # A selector may read further than the generator beside it, which takes its share of each batch.
    config = config.fitted(max_enc_steps=max(config.max_enc_steps, config.select_steps))
    key = _key(pattern, summaries, config, limit)
    corpus = _open(folder, key) if key else None
    if corpus is None or corpus.tokenizer not in ("", config.tokenizer):
        folder = spare or folder
        read = partial(_read_into, folder, pattern, summaries, config, key, limit)
        if key and not limit and sum(file.stat().st_size for file in find_files(pattern)) > _LARGE:
            beside_import(read)
        else:
            read()
        corpus = _open(folder, key)
    if not corpus:
        record = "record that was not skipped" if config.skip_bad_records else "record"
        raise UserError(
            f"{pattern}: no {record} has both an article and a summary: check the files and fields"
        )
    log.info(
        f"{pattern}: {len(corpus):,} examples; {corpus.cut:,} articles cut to {config.source_limit}, "
        f"{corpus.empty:,} empty records skipped"
    )
    return corpus


def _key(pattern: str, summaries: str, config: Config, limit: int) -> str | None:
    """Hashes all that the cache depends on but the tokenizer. A pipe, which can change, gets None."""
    if "-" in (pattern, summaries):
        return None
    files = find_files(pattern) + (find_files(summaries) if summaries else [])
    if not all(file.is_file() for file in files):
        return None
    stamps = [(file.resolve(), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    limits = config.max_enc_steps, config.max_enc_sentences, config.max_dec_steps, limit
    tagger = config.tag_kinds and config.tagger
    settings = config.values(ReadConfig), limits, config.source_features, tagger, __version__
    return hashlib.sha256(repr((stamps, settings)).encode()).hexdigest()


def cache_files(folder: Path) -> list[Path]:
    return [folder / name for name in (_TOKENS, _LENGTHS, _NOTES)]


def _open(folder: Path, key: str | None) -> Corpus | None:
    try:
        notes = json.loads((folder / _NOTES).read_bytes())
        lengths = np.load(folder / _LENGTHS)
        sizes = lengths.sum(axis=1) + notes["feature_count"] * lengths[:, 0]
        if notes.pop("key") == key and (folder / _TOKENS).stat().st_size == 4 * sizes.sum():
            return Corpus(folder, lengths, np.cumsum(sizes) - sizes, **notes)
    except (OSError, ValueError, EOFError, KeyError, TypeError):
        pass  # missing or damaged: it is made again
    return None


def _read_into(
    folder: Path, pattern: str, summaries: str, config: Config, key: str | None, limit: int
) -> None:
    with writing_to(folder), closing(ProgressBar("reading", "record")) as bar:
        _write(_reported(read_corpus(pattern, config, summaries=summaries), bar), config, folder, key, limit)


def _reported(records: Iterable[Record], bar: ProgressBar) -> Iterator[Record]:
    for done, record in enumerate(records, start=1):
        if done % _RECORDS_A_REPORT == 0:
            bar.show(done, None)
        yield record


def _write(records: Iterable[Record], config: Config, folder: Path, key: str | None, limit: int) -> None:
    numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    tags: dict[str, dict[str, int]] = {kind: {} for kind in config.tag_kinds}
    lengths, digest = array("i"), hashlib.sha256()
    empty, cut, tokenizer = 0, 0, ""
    remove_partials(folder)
    (folder / _NOTES).unlink(missing_ok=True)  # it is written last, and vouches for the rest
    with replacing(folder / _TOKENS, durable=True) as file:
        for record, passage in with_passages(records, config):
            summary = next(iter(record.references), "")
            target = tokens_of(summary, record.tokenized, config.tokenizer, config.max_dec_steps)
            if not (passage.tokens and target):
                empty += 1
                continue
            cut += passage.cut
            tokenizer = tokenizer if record.tokenized else config.tokenizer
            tokens = array("i", map(numbers.__getitem__, passage.tokens + target))
            for name in config.source_features:
                values = passage.source_features[name]
                tokens.extend(_numbered(values, name, tags[name], record) if name in tags else values)
            file.write(tokens)
            digest.update(tokens)
            lengths.extend((len(passage.tokens), len(target)))
            if len(lengths) == 2 * limit:
                break
    with replacing(folder / _LENGTHS, durable=True) as file:
        np.save(file, np.array(lengths, np.int32).reshape(-1, 2))
    digest.update(lengths.tobytes() + " ".join(numbers).encode())
    notes = {
        "key": key,
        "words": list(numbers),
        "tokenizer": tokenizer,
        "empty": empty,
        "cut": cut,
        "feature_count": len(config.source_features),
        "tags": {kind: list(seen) for kind, seen in tags.items()},
        "fingerprint": digest.hexdigest()[:16],
    }
    write_text(folder / _NOTES, json.dumps(notes))


def _numbered(tags: Iterable[str], kind: str, numbers: dict[str, int], record: Record) -> list[int]:
    numbered = [numbers.setdefault(tag, len(numbers)) for tag in tags]
    if len(numbers) > MAX_TAGS:
        raise UserError(
            f"{record.place}: by here there are over {MAX_TAGS} different {kind} tags: check --{kind}_field, "
            "or use a coarser set"
        )
    return numbered
