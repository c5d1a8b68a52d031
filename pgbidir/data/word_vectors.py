"""Pretrained word vectors, from the text formats of GloVe, word2vec and fastText."""

import logging
from pathlib import Path

import numpy as np

from pgbidir.data.vocab import Vocab
from pgbidir.documents import read_lines
from pgbidir.errors import UserError
from pgbidir.special import SPECIAL_WORDS, UNK
from pgbidir.text.tokenizer import split_tokens

log = logging.getLogger(__name__)


def read_word_vectors(path: Path, vocab: Vocab, width: int) -> dict[int, np.ndarray]:
    """Reads the vocabulary's vectors, by id. A word that the file has only with capitals takes that one."""
    if ".bin" in path.suffixes:
        raise UserError(f"{path}: binary word vectors cannot be read: give their text form (.txt or .vec)")
    exact: dict[int, np.ndarray] = {}
    folded: dict[int, np.ndarray] = {}
    checked = False
    for number, line in enumerate(read_lines(path), start=1):
        fields = split_tokens(line)
        if not fields or (not checked and len(fields) == 2 and all(map(str.isdigit, fields))):
            continue  # word2vec's header: the number of words, and their width
        if len(fields) <= width or (len(fields) > width + 1 and not (checked and _is_phrase(fields, vocab))):
            raise UserError(f"{path}:{number}: {_misfit(fields, width, is_first=not checked)}")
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


def _is_phrase(fields: list[str], vocab: Vocab) -> bool:
    """Tells whether a long line may be for a word with spaces, not one of ours with a number too many."""
    return fields[0] not in vocab or not np.isfinite(_as_numbers(fields[1:])).all()


def _misfit(fields: list[str], width: int, is_first: bool) -> str:
    numbers = fields[1:]
    if is_first and not (numbers and np.isfinite(_as_numbers(numbers)).all()):
        return "is not a word and its numbers, parted by spaces: give a GloVe or word2vec text file"
    cure = f"use --emb_dim={len(numbers)}" if is_first else "mend or remove this line"
    return f"has {len(numbers)} numbers, not --emb_dim={width}: {cure}"


def _as_numbers(fields: list[str]) -> np.ndarray:
    try:
        return np.array(fields, np.float64)
    except ValueError:
        return np.array([np.nan])


def _vector(fields: list[str], place: str) -> np.ndarray:
    vector = _as_numbers(fields)
    if not (np.abs(vector) <= np.finfo(np.float32).max).all():
        raise UserError(f"{place}: holds something that is not a finite number: mend or remove this line")
    return vector.astype(np.float32)
