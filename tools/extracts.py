"""Pairs whose summaries are the article's own sentences, for the last phase of the shipped model's recipe.

    python tools/extracts.py 'cnndm/train-*.jsonl.gz' > extracts.jsonl

A small model that imitates only rewritten summaries learns to jump between sentences, but not where a jump
keeps their meaning. Mixed with those, extracts teach it to finish the sentence that it has begun.
The input must be tokenized.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from pgbidir.config import ReadConfig
from pgbidir.data.texts import as_lines
from pgbidir.documents import read_corpus
from pgbidir.text.sentences import split_sentences
from pgbidir.text.tokenizer import split_tokens

OPENING = 150  # tokens: as many as the model reads in that phase
FEWEST_SENTENCES, MOST_SENTENCES = 2, 4
FEWEST_WORDS, MOST_TOKENS = 6, 60  # in a sentence; a shorter one is mostly a byline or a date
BOILERPLATE = "last updated at", "editor 's note", "download pdf", "click here"

Tokens = list[str]


def extract(article: Sequence[str], reference: Sequence[str]) -> list[Tokens]:
    """The lead sentence, which the others refer back to, and then greedily those that add most overlap."""
    sentences = split_sentences(article[: OPENING + 1])[:-1]  # the last may be cut off
    left = {place: forms for place, one in enumerate(sentences) if (forms := list(_forms(one, place == 0)))}
    wanted, best = _ngrams([reference]), 0.0
    chosen: dict[int, Tokens] = {}
    while left and len(chosen) < MOST_SENTENCES:
        overlap, place, form = max(
            (_overlap(_ngrams([*chosen.values(), form]), wanted), place, form)
            for place in (left if chosen else [min(left)])
            for form in left[place]
        )
        if overlap <= best and len(chosen) >= FEWEST_SENTENCES:
            break
        best, chosen[place] = overlap, form
        del left[place]
    return [chosen[place] for place in sorted(chosen)]


def _forms(sentence: Tokens, is_first: bool) -> Iterator[Tokens]:
    """The sentence whole, and ended early at each comma or dash outside quotes."""
    sentence = _without_dateline(sentence, is_first)
    if _is_prose(sentence) and len(sentence) <= MOST_TOKENS and sentence[-1] in (".", '"'):
        yield sentence
        for end, token in enumerate(sentence):
            if token in (",", "--") and _is_prose(sentence[:end]) and sentence[:end].count('"') % 2 == 0:
                yield [*sentence[:end], "."]


def _is_prose(tokens: Tokens) -> bool:
    return sum(map(str.isalpha, tokens)) >= FEWEST_WORDS and not " ".join(tokens).startswith(BOILERPLATE)


def _without_dateline(sentence: Tokens, is_first: bool) -> Tokens:
    """As in `london ( cnn ) --`."""
    start = sentence[:12]
    ends = [i + 1 for i, token in enumerate(start) if token == "--" or start[i - 1 : i + 1] == ["cnn", ")"]]
    return sentence[ends[-1] :] if ends and (is_first or "cnn" in start) else sentence


def _ngrams(sentences: Sequence[Sequence[str]]) -> tuple[Counter, Counter]:
    words = [token for token in chain(*sentences) if token[0].isalnum()]
    return Counter(words), Counter(pairwise(words))


def _overlap(ours: Sequence[Counter], theirs: Sequence[Counter]) -> float:
    """The sum of the unigrams' and the bigrams' F1."""
    pairs = zip(ours, theirs, strict=True)
    return sum(2 * (a & b).total() / max(1, a.total() + b.total()) for a, b in pairs)


def main(pattern: str) -> None:
    for record in read_corpus(pattern, ReadConfig(tokenized=True)):
        article = split_tokens(record.article, OPENING + 1)
        if sentences := extract(article, split_tokens(" ".join(record.references[:1]))):
            print(json.dumps({"article": " ".join(article), "summary": as_lines(sentences)}))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
