"""Pretrained word vectors, from the text formats of GloVe, word2vec and fastText."""

import logging
from pathlib import Path

import numpy as np

from pgbidir.data.vocab import Vocab
from pgbidir.errors import UserError
from pgbidir.special import SPECIAL_WORDS, UNK
from pgbidir.text.readers import read_lines
from pgbidir.text.tokenizer import split_tokens

log = logging.getLogger(__name__)


def read_word_vectors(path: Path, vocab: Vocab, width: int) -> dict[int, np.ndarray]:
    """The vocabulary's vectors, by id. A word that the file has only with capitals takes that vector."""
    exact: dict[int, np.ndarray] = {}
    folded: dict[int, np.ndarray] = {}
    checked = False
    for number, line in enumerate(read_lines(path), start=1):
        fields = split_tokens(line)
        if not fields or (not checked and len(fields) == 2 and all(map(str.isdigit, fields))):
            continue  # word2vec's header: the number of words, and their width
        if len(fields) <= width or (not checked and len(fields) > width + 1):
            cure = "mend or remove this line" if checked else f"use --emb_dim={len(fields) - 1}"
            raise UserError(f"{path}:{number}: has {len(fields) - 1} numbers, not --emb_dim={width}: {cure}")
        checked = True
        word = " ".join(fields[:-width])  # some of GloVe's words hold spaces
        for found, id in zip((exact, folded), vocab.ids([word, word.lower()]), strict=True):
            if id != UNK and id not in found:
                found[id] = _vector(fields[-width:], f"{path}:{number}")
    vectors = folded | exact
    if not vectors:
        raise UserError(f"{path}: has none of the vocabulary's words: give other --word_vectors")
    share = len(vectors) / (len(vocab) - len(SPECIAL_WORDS))
    log.info(f"{path}: vectors for {len(vectors):,} words, {share:.1%} of the vocabulary")
    return vectors


def _vector(fields: list[str], place: str) -> np.ndarray:
    try:
        vector = np.array(fields, np.float64)
    except ValueError:
        vector = np.array([np.nan])
    if not (np.abs(vector) <= np.finfo(np.float32).max).all():
        raise UserError(f"{place}: holds something that is not a finite number: mend or remove this line")
    return vector.astype(np.float32)
