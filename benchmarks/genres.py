"""ROUGE on documents that are not news, at equal lengths, as a Markdown table.

python -m benchmarks.genres FOLDER [--split=val] [--peers_python=PYTHON] [--checkout=OTHER_VERSION]

FOLDER has GENRE-SPLIT.jsonl.gz for each genre, with `article` and `summary`. Meetings have `queries` too.
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

from benchmarks.summaries import drive
from pgbidir import score
from pgbidir.documents import Record
from pgbidir.text.prose import read_sentences

WORDS = {"papers": 110, "proposals": 70, "meetings": 120, "encyclopedia": 300, "stories": 400, "queries": 70}

Rows = Sequence[dict[str, str]]


def rows_of(folder: Path, genre: str, split: str) -> Rows:
    with gzip.open(folder / f"{'meetings' if genre == 'queries' else genre}-{split}.jsonl.gz") as file:
        rows = list(map(json.loads, file))
    if genre == "queries":
        return [{"article": row["article"]} | asked for row in rows for asked in row["queries"]]
    return rows


def lead(rows: Rows, words: int) -> list[str]:
    def opening(article: str) -> str:
        sentences = [one.text for one in read_sentences(article, "ptb", False) if one.eligible]
        totals = accumulate(len(text.split()) for text in sentences)
        return " ".join(sentences[: max(1, sum(total <= words for total in totals))])

    return [opening(row["article"]) for row in rows]


def lexrank(options: argparse.Namespace, rows: Rows, words: int) -> list[str]:
    articles = {row["article"]: Record(row["article"], (), "", False) for row in rows}
    summaries = drive(f"lexrank{words}", list(articles.values()), options)["summaries"]
    by_article = dict(zip(articles, summaries, strict=True))
    return [by_article[row["article"]] for row in rows]


def command_line(checkout: Path, asks: bool, rows: Rows, words: int) -> list[str]:
    """Runs that checkout's default. Unless it `asks`, the queries are left out."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "rows.jsonl")
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        flags = [f"--words={words}", "--json", *["--query_field=query"] * (asks and "query" in rows[0])]
        command = [sys.executable, "-m", "pgbidir", "summarize", str(path), *flags]
        printed = subprocess.run(command, cwd=checkout, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line)["summary"] for line in printed.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--peers_python", help="a Python with sumy and punkt_tab")
    parser.add_argument("--checkout", type=Path, help="another version of pgbidir, which gets no queries")
    options = parser.parse_args()
    systems: dict[str, Callable[[Rows, int], list[str]]] = {"lead": lead}
    if options.peers_python:
        systems["LexRank"] = partial(lexrank, options)
    if options.checkout:
        systems[options.checkout.name] = partial(command_line, options.checkout, False)
    systems["default"] = partial(command_line, Path(__file__).parent.parent, True)
    print("| | texts | words |", " | ".join(systems), "|\n" + "|---" * (3 + len(systems)) + "|")
    for genre, words in WORDS.items():
        rows = rows_of(options.folder, genre, options.split)
        scores = [score(run(rows, words), [row["summary"] for row in rows]) for run in systems.values()]
        cells = [" / ".join(f"{one[name]:.1f}" for name in ("rouge1", "rouge2", "rougeL")) for one in scores]
        print(f"| {genre} | {len(rows)} | {words} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
