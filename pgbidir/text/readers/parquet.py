"""Reads Parquet, through the optional pyarrow."""

from itertools import chain

from pgbidir.text.readers.records import Row, Rows
from pgbidir.text.readers.sources import Source, library_errors


def parquet_rows(source: Source) -> Rows:
    damage = "cut off, damaged or not Parquet"
    with source.seekable() as file, library_errors(source.name, "pyarrow", damage, "copy it again"):
        import pyarrow.parquet

        # With no buffer size, pyarrow loads a whole row group, which is often the whole corpus.
        table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        batches = table.iter_batches(batch_size=64, use_threads=False)
        for number, row in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
            yield Row(f"{source.name}: row {number}", row.items())
