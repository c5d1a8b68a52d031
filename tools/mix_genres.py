"""Writes the default selector's training data: news and longer documents, in the shapes that users bring.

    python tools/mix_genres.py 'cnndm/train-*.jsonl.gz' 'genres/*-train.jsonl.gz' mixed

The news is tokenized, and has no titles or paragraphs. The documents are Markdown or transcripts, without the
abstracts that are their references, and some have `queries`. Left so, a selector would tell them apart by
their layout alone. So some news is given a title, paragraphs or a query, and documents also come without
their headings, or with their abstract put back.
"""

import gzip
import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from pgbidir.documents import find_files, write_bin
from pgbidir.documents.document import Block, Document
from pgbidir.documents.prose import markdown
from pgbidir.text import english
from pgbidir.text.detokenizer import detokenize
from pgbidir.text.sentences import one_sentence_a_line, split_sentences

LAID_OUT, ASKED = 0.15, 0.1  # the shares of the news that get a page's layout, and a query
ABSTRACTS = ("Abstract", "Summary", "Executive summary", "TL;DR", "In brief", "Key points", "Synopsis")
QUESTIONS = ("What about {}?", "What {}?", "Who {}?", "Why {}?", "How much {}?", "When did {}?", "{}")
SMALL_WORDS = set(f"{english.FUNCTION_WORDS} {english.DANGLING} {english.AUXILIARIES}".split())

draw = random.Random(0)


def rows_of(pattern: str) -> Iterator[dict]:
    for path in find_files(pattern):
        with gzip.open(path) as file:
            yield from (
                row for row in map(json.loads, file) if row["article"].strip() and row["summary"].strip()
            )


def row(article: object, summary: str, query: str = "") -> dict[str, str]:
    return {"article": str(article), "summary": summary, "query": query}


def as_page(news: dict) -> str:
    """Spells tokenized news as text, in short paragraphs and mostly under a title."""
    sentences = split_sentences(news["article"].split())
    text = "".join(detokenize(one, "", "split_hyphens") + draw.choice([" ", "\n\n"]) for one in sentences)
    source = draw.choice([sentences[0][:25], news["summary"].split("\n")[0].split()])
    title = " ".join(word for word in source if word.isalnum() and draw.random() < 0.55).capitalize()
    return draw.choice(["", f"{title}\n\n", f"# {title}\n\n", f"# {title}\n\n"]) + text


def question(answer: str) -> str:
    """Asks for a sentence by a few of its words."""
    words = [word for word in answer.split() if word.isalpha() and word not in SMALL_WORDS]
    kept = sorted(draw.sample(range(len(words)), min(len(words), draw.randint(1, 4))))
    return draw.choice(QUESTIONS).format(" ".join(words[place] for place in kept))


def news_rows(news: dict, chance: float) -> Iterator[dict[str, str]]:
    if chance < LAID_OUT:
        yield row(as_page(news), news["summary"])
    elif chance < LAID_OUT + ASKED:
        answer = draw.choice(news["summary"].strip().split("\n"))
        yield row(as_page(news), answer, question(answer))


def document_rows(document: dict) -> Iterator[dict[str, str]]:
    text, summary = document["article"], document["summary"]
    read = markdown.read(text, "") if text.startswith("# ") else Document.parse(text)
    yield row(text, summary)
    body = [block for block in read.blocks if block.kind != "heading"]
    unmarked = [Block("paragraph", block.text) if block.kind == "heading" else block for block in read.blocks]
    yield row(
        draw.choice(
            [read, read, Document("", body), Document("", [Block("paragraph", read.title), *unmarked])]
        ),
        summary,
    )
    yield from (row(text, one["summary"], one["query"]) for one in document.get("queries", ()))
    if read.title and draw.random() < 0.25:
        name = draw.choice(ABSTRACTS[: draw.choice([2, len(ABSTRACTS)])])
        kind, own = draw.choice(["heading", "heading", "paragraph"]), Block("paragraph", summary)
        abstract = draw.choice([[Block(kind, name), own]] * 3 + [[Block("paragraph", f"{name}: {summary}")]])
        blocks = [*abstract, *read.blocks] if draw.random() < 0.9 else [*read.blocks, *abstract]
        yield row(Document(read.title, blocks), summary)
    if read.title and draw.random() < 0.3:
        answer = draw.choice(one_sentence_a_line(summary).strip().split("\n"))
        yield row(read, answer, question(answer.lower()))


def main(news_pattern: str, documents_pattern: str, output: str) -> None:
    news = [(one, draw.random()) for one in rows_of(news_pattern)]
    plain = ((one["article"], one["summary"].split("\n")) for one, chance in news if chance >= LAID_OUT)
    write_bin(Path(output, "news.bin"), plain)
    rows = [one for pair in news for one in news_rows(*pair)]
    rows += [one for document in rows_of(documents_pattern) for one in document_rows(document)]
    Path(output, "documents.jsonl").write_text("".join(json.dumps(one) + "\n" for one in rows), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
