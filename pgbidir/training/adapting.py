"""Fitting a model's lengths and vocabulary to the data that it is about to learn from."""

import logging
import math
from dataclasses import replace

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config, SearchConfig
from pgbidir.data.corpus import Corpus
from pgbidir.data.vocab import Vocab, ranked
from pgbidir.special import SPECIAL_WORDS, UNK

log = logging.getLogger(__name__)

_FREQUENT = 5  # occurrences; a rarer word's embedding would learn little, and the pointer can copy it
_BY_WORD = ("embedding/embeddings", "projection/kernel", "projection/bias", "features/idf_buckets")


def fitting_maximum(corpus: Corpus, limit: int) -> int:
    """Steps enough for 99 summaries in 100, and their [STOP]."""
    return min(limit, math.ceil(np.percentile(corpus.lengths[:, 1], 99)) + 1)


def fitting_minimum(corpus: Corpus, config: Config) -> int:
    """A model that learns from short summaries is not made to write long ones."""
    lengths, usual = corpus.lengths[:, 1], SearchConfig.min_dec_steps
    if config.fit_lengths:
        minimum = int(np.percentile(lengths, 25))  # a beam search tends to stop as soon as it may
    else:
        minimum = usual if np.median(lengths) >= usual else int(np.percentile(lengths, 5))
    return minimum if minimum < config.max_dec_steps else config.max_dec_steps // 3


def with_new_words(donor: Checkpoint, corpus: Corpus, held_out: np.ndarray, most: int) -> Checkpoint:
    """The donor, with up to `most` of the corpus's frequent words that it lacks.

    Each starts as the [UNK] that it was, so the model reads as before. As outputs, they and [UNK] share what
    [UNK] had, in proportion to their counts.
    """
    counts = zip(corpus.words, corpus.counts(held_out).tolist(), strict=True)
    unknown = ranked(((word, count) for word, count in counts if word not in donor.vocab), 0)
    new = {word: count for word, count in unknown[:most] if count >= _FREQUENT}
    total = 1 + sum(count for _, count in unknown)

    weights = dict(donor.weights)
    for name, weight in donor.weights.items():
        if name.endswith(_BY_WORD):
            weights[name] = np.concatenate([weight, np.repeat(weight[[UNK]], len(new), axis=0)])
        if name.endswith("projection/bias"):
            shares = np.array([total - sum(new.values()), *new.values()]) / total
            weights[name][[UNK, *range(len(weight), len(weight) + len(new))]] += np.log(shares)
    log.info(f"Added {len(new):,} words of the data to the model's {len(donor.vocab):,}")
    vocab = Vocab([*donor.vocab.words[len(SPECIAL_WORDS) :], *new], donor.vocab.tags)
    return replace(donor, config=donor.config.replace(vocab_size=len(vocab)), vocab=vocab, weights=weights)
