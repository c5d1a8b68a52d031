"""Parses the opening sentences of news stories, for tools/train_clauses.py.

    python tools/parse_leads.py reuters/train.jsonl.gz --headlines > reuters.jsonl
    python tools/parse_leads.py 'cnndm/train-*.jsonl.gz' --tokenized > cnndm.jsonl

It needs the tagger extra, and spaCy's en_core_web_trf. Each line is a sentence: its words with their parse,
whether it opens its story, and with --headlines the story's headline.
"""

import argparse
import json
import random
from collections.abc import Iterator
from typing import Any

import spacy
import torch
from spacy.tokens import Doc, Token

from pgbidir.config import ReadConfig
from pgbidir.documents import in_batches, read_corpus
from pgbidir.headlines.words import split
from pgbidir.selecting import arrays
from pgbidir.text.detokenizer import detokenize
from pgbidir.text.prose import read_sentences
from pgbidir.text.rewrites import GLUE

STYLE = "split_hyphens"
LONGEST = 72  # words and marks


def sentences(options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """Yields each story's first sentence, and for some stories a later one or a line that is no sentence."""
    draw = random.Random(0)
    for record in read_corpus(options.data_path, ReadConfig(tokenized=options.tokenized)):
        read = read_sentences(record.article[:1500], STYLE, record.tokenized)[:8]
        lead = next((one for one in read if one.eligible), None)
        others = [one for one in read if one is not lead]
        later = draw.choice(others) if others and draw.random() < options.later else None
        for one in filter(None, (lead, later)):
            text = detokenize(one.tokens, "", STYLE) if record.tokenized else one.text
            words = split(arrays, arrays.texts([text])).tolist()
            headline = record.references[0] if options.headlines and one is lead else ""
            if 1 < len(words) <= LONGEST:
                yield {"words": words, "is_lead": one is lead, "headline": headline}


def with_capital(word: str, token: Token) -> str:
    """Guesses the case of a word that its corpus has lowered."""
    if token.pos_ != "PROPN" and token.ent_type_ != "NORP" and word != "i":
        return word if token.i else word.capitalize()
    return word.upper() if "." in word[:-1] or not {*word} & {*"aeiouy."} else word.title()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_path")
    parser.add_argument("--tokenized", action="store_true", help="and lower-cased")
    parser.add_argument("--headlines", action="store_true", help="the summaries are headlines")
    parser.add_argument("--later", type=float, default=0.25, help="share of stories that give two sentences")
    options, nlp = parser.parse_args(), spacy.load("en_core_web_trf")

    def as_doc(words: list[str]) -> Doc:
        spaces = [not word.startswith(GLUE) for word in words[1:]]
        plain = [word.lstrip(GLUE) for word in words]
        starts = [True] + [False] * len(words)
        return Doc(nlp.vocab, [*plain, "."], [*spaces, False, False], sent_starts=starts)

    for batch in in_batches(sentences(options), 2048, lambda one: ""):
        batch.sort(key=lambda one: len("".join(one["words"])))  # which saves padding
        with torch.autocast("cpu", torch.bfloat16):
            docs = list(nlp.pipe((as_doc(one["words"]) for one in batch), batch_size=32))
        for one, doc in zip(batch, docs, strict=True):
            if options.tokenized:
                one["words"] = list(map(with_capital, one["words"], doc))
            parse = [(t.head.i, t.dep_, t.tag_, t.lemma_.lower(), t.ent_type_) for t in doc[:-1]]
            print(json.dumps(one | {"parse": parse}))


if __name__ == "__main__":
    main()
