import json
import subprocess
import sys

import pandas as pd

from pgbidir import Summarizer


def test_a_table_gets_the_summaries_of_one_process(pytestconfig, tmp_path):
    examples = pytestconfig.rootpath / "examples"
    articles = [json.loads(line)["article"] for line in (examples / "train.jsonl").read_bytes().splitlines()]
    table = pd.DataFrame({"id": range(7), "article": [*articles[:6], None]})
    for name, part in {"a": table[:4], "b": table[4:]}.items():
        part.to_parquet(tmp_path / f"{name}.parquet")
    command = [sys.executable, examples / "on_dask.py", tmp_path / "*.parquet", tmp_path / "out"]
    subprocess.run(command, check=True, timeout=600)
    found = pd.read_parquet(tmp_path / "out").sort_values("id")
    assert found["summary"].tolist() == Summarizer.load().summarize([*articles[:6], ""], sentences=2)
