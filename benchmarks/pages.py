"""Measures how much of a web page's article is read, and how much else.

    python -m benchmarks.pages pages.jsonl.gz

Each line of the file has a page's `html` and its article's true `body`. Texts are compared by their runs of
four words, as in scrapinghub/article-extraction-benchmark: F1 is of the pages' mean precision and recall.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, harmonic_mean

from pgbidir.documents import read_lines
from pgbidir.documents.prose import html
from pgbidir.text.tokenizer import ngrams


def overlap(read: str, body: str) -> tuple[float, float]:
    """Returns the precision and the recall of what was read."""
    ours, true = (Counter(ngrams(re.findall(r"\w+", text), 4)) for text in (read, body))
    shared = (ours & true).total()
    return shared / max(ours.total(), 1), shared / max(true.total(), 1)


def overlaps(path: Path) -> list[tuple[float, float]]:
    pages = map(json.loads, read_lines(path))
    return [overlap(str(html.read(page["html"])), page["body"]) for page in pages]


def scores(pairs: Sequence[tuple[float, float]]) -> tuple[float, float, float]:
    precision, recall = map(fmean, zip(*pairs, strict=True))
    return precision, recall, harmonic_mean([precision, recall])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    pairs = overlaps(parser.parse_args().pages)
    print("precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(*scores(pairs)))
    print(f"over 30% other text: {sum(precision < 0.7 for precision, _ in pairs)} of {len(pairs)} pages")


if __name__ == "__main__":
    main()
