"""Takes records through `headlines`. `export/graph_headline.py` does the same inside a graph."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from pgbidir.config import Config
from pgbidir.documents import Record, in_batches
from pgbidir.headlines import network, writing
from pgbidir.selecting import arrays, article
from pgbidir.selecting.choosing import Units
from pgbidir.selecting.reading import as_arrays
from pgbidir.summary import Summary
from pgbidir.systems.extractor import Article, Extractor
from pgbidir.systems.lengths import asked_length
from pgbidir.text.detokenizer import detokenize
from pgbidir.text.prose import read_sentences
from pgbidir.text.tokenizer import tokenize

log = logging.getLogger(__name__)


class Headliner(Extractor):
    """Makes a headline of one sentence's phrases. The decoder's own line only suggests which to keep."""

    def extract(self, records: Iterable[Record], config: Config) -> Iterator[tuple[Record, Summary]]:
        if typed := [name for name in ("min_dec_steps", "max_dec_steps") if config.origin(name) == "typed"]:
            log.warning(f"--{typed[0]} cannot set a clause's length: use --words, or add --faithful=free")
        for batch in in_batches(records, config.decode_batch_size):
            stories = [_opening(record, config) for record in batch]
            summaries = iter(self._headlines([one for one in stories if len(one.read.texts)], config))
            yield from (
                (one.records[0], next(summaries) if len(one.read.texts) else Summary()) for one in stories
            )

    def _headlines(self, stories: Sequence[Article], config: Config) -> Iterator[Summary]:
        weights = network.shipped()
        numbers = [writing.carrier(arrays, weights, one.read) for one in stories]
        passages = (
            replace(
                one.records[0], article=writing.passage(arrays, one.read, number)[0], tags={}, tokenized=False
            )
            for one, number in zip(stories, numbers, strict=True)
        )
        drafts = self._generator.write(passages, config)
        for story, number, (_, draft) in zip(stories, numbers, drafts, strict=True):
            most = story.length.words
            line, score = writing.headline(
                arrays, weights, story.read, number, arrays.texts([draft.summary]), most
            )
            if not story.length.holds(1, words := len(line.split())):
                log.warning(f"{story.place}: no safe headline fits in {most} words, so it gets {words}")
            tokens = tokenize(line, config.tokenizer)
            text = " ".join(tokens) if story.records[0].tokenized else line
            units = Units(
                np.array([number]), arrays.texts([text]), arrays.texts(tokens), np.zeros(len(tokens), int)
            )
            yield self._made_of(story, units, np.array([0]), float(score), {}, config)


def _opening(record: Record, config: Config) -> Article:
    """Reads the start of a record, which is all that a headline needs."""
    length = asked_length([record], config)
    sentences = read_sentences(record.article[: writing.OPENING], config.tokenizer, record.tokenized)
    if record.tokenized:  # the network has learned from raw text
        sentences = [one._replace(text=detokenize(one.tokens, "", config.tokenizer)) for one in sentences]
    read = as_arrays([sentences], config.tokenizer)
    return Article(
        [record], article.arranged(arrays, read, with_headings=True)[0] if sentences else read, length
    )
