"""--mode=prepare: a corpus, split in three, as the `.bin` chunks and the `vocab` of the 2017 code."""

import hashlib
import logging
import pickle
import random
import re
import tempfile
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from os import SEEK_END
from pathlib import Path
from typing import IO

from pgbidir.data.tokenizing import Tokenized, tokenize_all
from pgbidir.data.vocab import as_vocab_file, ranked
from pgbidir.documents import Record, read_lines, write_bin
from pgbidir.errors import UserError
from pgbidir.files import move, sole_writer, staging, write_text, writing_to
from pgbidir.special import SPECIAL_WORDS
from pgbidir.terminal import ProgressBar
from pgbidir.text.tokenizer import split_tokens

log = logging.getLogger(__name__)

PARTS = ("train", "val", "test")

Split = dict[str, list[int]]  # each part's rows, in the order that they are written in

VOCAB_SIZE = 200_000 + len(SPECIAL_WORDS)  # as many words as See et al.'s file has
_OUR_FILES = re.compile(rf"vocab|({'|'.join(PARTS)})_\d+\.bin")


class Spool:
    """A list of texts that keeps them in a temporary file."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._starts = file, array("q")

    def __len__(self) -> int:
        return len(self._starts)

    def append(self, item: Tokenized) -> None:
        self._starts.append(self._file.seek(0, SEEK_END))
        pickle.dump(item, self._file)

    def read(self, rows: Iterable[int]) -> Iterator[Tokenized]:
        for row in rows:
            self._file.seek(self._starts[row])
            yield pickle.load(self._file)


def prepare(
    records: Iterable[Record],
    split: Callable[[Sequence[str]], Split],
    folder: Path,
    validation: Iterable[Record],
    *,
    style: str,
    vocab_size: int,
    chunk_size: int,
    workers: int,
    guard: Callable[[list[Path]], None],
) -> dict[str, int]:
    """Writes the files, and counts each part's examples and `vocab`'s words.

    `split` gets the records' names. `guard` is shown the files that would be replaced, and may refuse.
    """
    with _staging(folder, guard) as stage, tempfile.TemporaryFile(dir=stage) as file:
        # The parts and their order are known only after the last record, so the text waits on disk.
        spool = Spool(file)
        parts = split(_fill(spool, records, style, workers))
        first_of_validation = len(spool)
        _fill(spool, validation, style, workers)
        parts["val"] += range(first_of_validation, len(spool))
        for part, rows in parts.items():
            _write_chunks(stage, part, spool, rows, chunk_size)
        texts = (" ".join([text.article, *text.sentences]) for text in spool.read(parts["train"]))
        words = ranked(Counter(chain.from_iterable(map(split_tokens, texts))).items(), vocab_size)
        if not words:
            raise UserError("--data_path leaves no text to train on: check the files, fields and split")
        write_text(stage / "vocab", as_vocab_file(words))
    return {part: len(rows) for part, rows in parts.items()} | {"words": len(words)}


def _fill(spool: Spool, records: Iterable[Record], style: str, workers: int) -> list[str]:
    """Returns the records' names. Empty records stay, as in the original data, so that no other one moves."""
    names, empty, several = [], 0, 0
    with (
        closing(ProgressBar("tokenizing", "record")) as bar,
        closing(tokenize_all(records, style, workers)) as texts,
    ):
        for text in texts:
            spool.append(text)
            names.append(text.name)
            empty += not (text.article and text.sentences)
            several += text.references > 1
            if len(names) % 1000 == 0:
                bar.show(len(names), None)
    if empty:
        log.info(f"{empty:,} records lack an article or a summary: they are kept, and training skips them")
    if several:
        log.warning(
            f"{several:,} records have several references, and a .bin holds only the first: "
            "to score against all of them, decode the original files"
        )
    return names


def _write_chunks(folder: Path, part: str, spool: Spool, rows: list[int], size: int) -> None:
    starts = range(0, len(rows), size)
    digits = max(3, len(str(len(starts) - 1)))  # so that the names sort as the numbers do
    for number, start in enumerate(starts):
        pairs = ((text.article, text.sentences) for text in spool.read(rows[start : start + size]))
        write_bin(folder / f"{part}_{number:0{digits}}.bin", pairs)


@contextmanager
def _staging(folder: Path, guard: Callable[[list[Path]], None]) -> Iterator[Path]:
    """Yields a hidden folder, whose files replace earlier ones in `folder` once all are written."""
    with sole_writer(folder), writing_to(folder):
        guard(earlier := sorted(path for path in folder.iterdir() if _OUR_FILES.fullmatch(path.name)))
        with staging(folder) as stage:
            yield stage
            for path in earlier:
                if not (stage / path.name).exists():  # a longer run's last chunks would still match `train_*`
                    path.unlink()
            for path in sorted(stage.iterdir()):
                move(path, folder / path.name)


def seeded_split(count: int, val_fraction: float, test_fraction: float, seed: int) -> Split:
    """Draws the parts. Each keeps the corpus's order, and one that is asked for gets at least one record."""
    val, test = (max(1, round(count * share)) if share else 0 for share in (val_fraction, test_fraction))
    rows = list(range(count))
    random.Random(seed).shuffle(rows)
    # The test set comes first, so that another --val_fraction leaves it as it is.
    drawn = {"train": rows[test + val :], "val": rows[test : test + val], "test": rows[:test]}
    return {part: sorted(rows) for part, rows in drawn.items()}


class UrlLists:
    """CNN/Daily Mail's official split. A story is named by the SHA-1 of its URL."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names = {part: _story_names(folder / f"all_{part}.txt") for part in PARTS}

    def split(self, names: Sequence[str]) -> Split:
        """Splits in the lists' order, which is that of See et al.'s files and published outputs."""
        rows = {name: row for row, name in enumerate(names)}
        parts = {part: [rows[name] for name in self._names[part] if name in rows] for part in PARTS}
        used = set().union(*parts.values())
        if not used:
            raise UserError(
                f"{self._folder}: lists none of the records: each needs the SHA-1 of its URL as its file "
                "name or id; for other data, use --val_fraction and --test_fraction"
            )
        if len(used) < len(names):
            log.warning(f"{len(names) - len(used):,} records are left out: repeated, or in no URL list")
        for part in PARTS:
            if missing := len(self._names[part]) - len(parts[part]):
                log.warning(
                    f"{self._folder / f'all_{part}.txt'}: {missing:,} of its {len(self._names[part]):,} "
                    "stories are missing: for the published split, give --data_path both story folders"
                )
        return parts


def _story_names(path: Path) -> list[str]:
    urls = filter(None, map(str.strip, read_lines(path)))
    return [hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest() for url in urls]
