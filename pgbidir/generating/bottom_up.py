"""Bottom-up attention (Gehrmann et al., 2018): a selector says which words a pointer-generator may copy."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

import numpy as np

from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.config import Config
from pgbidir.documents import Record
from pgbidir.errors import UserError
from pgbidir.generating.networks import Networks
from pgbidir.selecting import arrays
from pgbidir.selecting.features import ASIDE, TEXT
from pgbidir.selecting.reading import as_arrays
from pgbidir.selecting.scoring import ARTICLE, by_selector
from pgbidir.text.prose import read_sentences
from pgbidir.text.tokenizer import window


class CopyMasks:
    """Makes the masks that `--selector` asks for. It loads each selector once."""

    def __init__(self) -> None:
        self.selector = cache(_load_selector)

    def of(self, record: Record, tokens: Sequence[str], config: Config) -> np.ndarray | None:
        """Returns 1 for each of the generator's `tokens` that may be copied, and 0 for the others."""
        if not config.selector:
            return None
        selector = self.selector(config.selector)
        style, reach = selector.config.tokenizer, max(ARTICLE, len(tokens))
        sentences = read_sentences(record.article[: window(reach)], style, record.tokenized)
        lengths = np.array([len(sentence.tokens) for sentence in sentences], int)
        if not sentences:
            return np.ones(len(tokens), np.float32)
        read = as_arrays([sentences[: np.sum(np.cumsum(lengths) - lengths < reach)]], style)
        read, theirs = read._replace(kinds=np.where(read.eligible, TEXT, ASIDE)), read.tokens.tolist()
        scores = by_selector(arrays, read, selector.vocab.numbered(theirs), selector.config, selector.score)
        by_word = scores.words if config.selector_level == "word" else None
        probabilities = scores.sentences[read.of_tokens] if by_word is None else by_word
        # Measured against the best, so that one threshold suits articles of any length.
        allowed = probabilities >= config.selector_threshold * probabilities.max()
        return _carried_over(allowed, theirs, tokens)


def _load_selector(path: str) -> Networks:
    checkpoint = load_checkpoint(Path(path))
    selector = Networks(checkpoint, config_for_use(checkpoint, {}))
    if not selector.selects:
        raise UserError(
            f"--selector={path}: that model scores no sentences: name one that does, such as default"
        )
    return selector


def _carried_over(allowed: np.ndarray, theirs: Sequence[str], ours: Sequence[str]) -> np.ndarray:
    """Moves a mask from the selector's tokens to the generator's, which may be split or spelled otherwise."""
    mask = np.ones(len(ours), np.float32)
    matcher = SequenceMatcher(
        None,
        [token.lower() for token in ours],
        [token.lower() for token in theirs[: 2 * len(ours)]],
        autojunk=False,
    )
    for kind, start, end, first, last in matcher.get_opcodes():
        if kind == "equal":
            mask[start:end] = allowed[first:last]
        elif kind == "replace":
            mask[start:end] = allowed[first:last].any()
    return mask
