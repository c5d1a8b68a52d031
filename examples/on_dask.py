"""Summarizes a table that is too large for one machine, on a Dask cluster.

    pip install "dask[dataframe,distributed]"
    python examples/on_dask.py 'articles/*.parquet' summaries/ [SCHEDULER_ADDRESS]

Without an address, it starts a cluster on this machine. Each worker needs pgbidir, and the same paths.
"""

import sys

import dask.dataframe as dd
import pandas as pd
from dask.distributed import Client

import pgbidir


def with_summaries(rows: pd.DataFrame, summarizer: pgbidir.Summarizer) -> pd.DataFrame:
    return rows.assign(summary=summarizer.summarize(rows["article"].fillna("")))


def main(source: str, output: str, address: str | None = None) -> None:
    summarizer = pgbidir.Summarizer.load(sentences=2, workers=1)  # Dask has the processes
    with Client(address) if address else Client(threads_per_worker=1, dashboard_address=None):
        table = dd.read_parquet(source)
        columns = table.dtypes.to_dict() | {"summary": "str"}
        table.map_partitions(with_summaries, summarizer, meta=columns).to_parquet(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
