"""--mode=prepare: a corpus as the `.bin` chunks and the `vocab` of the 2017 code."""

import logging
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from pgbidir.data.splits import PARTS, Split
from pgbidir.data.spool import Spool
from pgbidir.data.tokenizing import Tokenized, tokenize_all
from pgbidir.data.vocab import as_vocab_file, ranked
from pgbidir.errors import UserError
from pgbidir.files import write_text, writing_to
from pgbidir.special import SPECIAL_WORDS
from pgbidir.terminal import ProgressBar
from pgbidir.text.readers import Record, write_bin
from pgbidir.text.tokenizer import split_tokens

log = logging.getLogger(__name__)

VOCAB_SIZE = 200_000 + len(SPECIAL_WORDS)  # as many words as See et al.'s file has
_OUR_FILES = re.compile(rf"vocab|({'|'.join(PARTS)})_\d+\.bin")


def prepare(
    records: Iterable[Record],
    split: Callable[[Sequence[str]], Split],
    folder: Path,
    *,
    validation: Iterable[Record] = (),
    style: str,
    vocab_size: int,
    chunk_size: int,
    overwrite: bool,
) -> dict[str, int]:
    """Writes the files, and counts each part's examples and `vocab`'s words. `split` gets record names."""
    with _staging(folder, overwrite) as stage, tempfile.TemporaryFile(dir=stage) as file:
        # The parts and their order are known only after the last record, so the text waits on disk.
        spool = Spool[Tokenized](file)
        parts = split(_fill(spool, records, style))
        first_of_validation = len(spool)
        _fill(spool, validation, style)
        parts["val"] += range(first_of_validation, len(spool))
        for part, rows in parts.items():
            _write_chunks(stage, part, spool, rows, chunk_size)
        words = ranked(_count_words(spool.read(parts["train"])).items(), vocab_size)
        if not words:
            raise UserError("--data_path leaves no text to train on: check the files, fields and split")
        write_text(stage / "vocab", as_vocab_file(words))
    return {part: len(rows) for part, rows in parts.items()} | {"words": len(words)}


def _fill(spool: Spool[Tokenized], records: Iterable[Record], style: str) -> list[str]:
    """Returns the records' names. Empty records stay, as in the original data, so that no other one moves."""
    names, empty, several = [], 0, 0
    with closing(ProgressBar("tokenizing", "record")) as bar, closing(tokenize_all(records, style)) as texts:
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


def _write_chunks(folder: Path, part: str, spool: Spool[Tokenized], rows: list[int], size: int) -> None:
    starts = range(0, len(rows), size)
    digits = max(3, len(str(len(starts) - 1)))  # so that the names sort as the numbers do
    for number, start in enumerate(starts):
        pairs = ((text.article, text.sentences) for text in spool.read(rows[start : start + size]))
        write_bin(folder / f"{part}_{number:0{digits}}.bin", pairs)


def _count_words(texts: Iterable[Tokenized]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for text in texts:
        counts.update(split_tokens(" ".join([text.article, *text.sentences])))
    return counts


@contextmanager
def _staging(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yields a hidden folder, whose files replace earlier ones in `folder` once all are written."""
    with writing_to(folder):
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        earlier = sorted(path for path in folder.iterdir() if _OUR_FILES.fullmatch(path.name))
        if earlier and not overwrite:
            raise UserError(f"{earlier[0]}: exists already: name another --output, or add --overwrite")
        try:
            with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as stage:
                yield Path(stage)
                for path in earlier:  # or a longer run's last chunks would still match `train_*`
                    path.unlink()
                for path in sorted(Path(stage).iterdir()):
                    path.replace(folder / path.name)
        finally:
            if is_new and not any(folder.iterdir()):
                folder.rmdir()
