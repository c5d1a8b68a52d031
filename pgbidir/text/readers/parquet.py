"""Reads Parquet, through the optional pyarrow."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from pgbidir.errors import UserError
from pgbidir.text.readers.records import Row
from pgbidir.text.readers.sources import Source


def parquet_rows(source: Source) -> Iterator[Row]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise UserError(f"{source.name}: reading Parquet needs pyarrow: pip install pyarrow") from None
    number = 0
    with _seekable(source) as file:
        try:
            # With no buffer size, pyarrow loads a whole row group, which is often the whole corpus.
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            for batch in table.iter_batches(batch_size=64, use_threads=False):
                for row in batch.to_pylist():
                    number += 1
                    yield Row(f"{source.name}: row {number}", row.items())
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            cause = repr(str(error).partition("\n")[0][:120])
            raise UserError(
                f"{source.name}: row {number + 1}: cut off, damaged or not Parquet ({cause}): copy it again"
            ) from None


@contextmanager
def _seekable(source: Source) -> Iterator[IO[bytes]]:
    """Copies a pipe or a gzipped file to disk, because Parquet's index is at the file's end."""
    if source.path and source.path.is_file() and not source.gzipped:
        with source.path.open("rb") as file:
            yield file
    else:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(source.stream, copy)
            yield copy
