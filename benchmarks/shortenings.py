"""Draws a seeded sample of shortened sentences, to be read against their sources.

    python -m benchmarks.shortenings --count 50 --seed 1 articles.csv notes.txt ...

Each line shows a sentence with [[what one of its forms deletes]]. A CSV or JSON Lines file gives its
`article` or `source` field, and any other file is one text. Files take turns, so none fills the sample.
"""

import argparse
import csv
import difflib
import gzip
import itertools
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from pgbidir.selecting.shortening import forms
from pgbidir.text.prose import read_sentences

STYLE = "split_hyphens"
# A deletion of some words from inside a sentence, or from its end.
CLAUSE = re.compile(r".\[\[(?! ?\()[^\]]*[a-z]+ [a-z]")


def texts_of(path: Path) -> list[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        if ".csv" in path.suffixes:
            return [row["article"] for row in csv.DictReader(file)]
        if ".jsonl" in path.suffixes:
            return [row.get("article") or " ".join(row.get("source", [])) for row in map(json.loads, file)]
        return [file.read()]


def shortenings(path: Path, tokenized: bool, clauses: bool, chance: random.Random) -> Iterator[str]:
    """Yields one form of one sentence of each text, or of every sentence if the file is one text."""
    texts = texts_of(path)
    for text in chance.sample(texts, len(texts)):
        lines = []
        for sentence in read_sentences(text, STYLE, tokenized):
            whole, *shorter = forms(sentence, STYLE, tokenized)
            shown = [show_deletions(whole.text, form.text) for form in shorter]
            if shown := [line for line in shown if not clauses or CLAUSE.search(line)]:
                lines.append(chance.choice(shown))
        yield from chance.sample(lines, len(lines))[: None if len(texts) == 1 else 1]


def show_deletions(whole: str, short: str) -> str:
    pieces, kept = (re.findall(r"\w+|\W", text) for text in (whole, short))
    matcher = difflib.SequenceMatcher(None, *([p.lower() for p in side] for side in (pieces, kept)), False)
    return "".join(
        "".join(kept[start_kept:end_kept]) if kind == "equal" else f"[[{''.join(pieces[start:end])}]]"
        for kind, start, end, start_kept, end_kept in matcher.get_opcodes()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tokenized", action="store_true")
    parser.add_argument("--clauses", action="store_true", help="leave out the easy cuts, such as datelines")
    options = parser.parse_args()
    chance = random.Random(options.seed)
    turns = itertools.zip_longest(
        *(shortenings(path, options.tokenized, options.clauses, chance) for path in options.files)
    )
    lines = filter(None, itertools.chain.from_iterable(turns))
    for number, line in enumerate(itertools.islice(lines, options.count), 1):
        print(number, line)


if __name__ == "__main__":
    main()
