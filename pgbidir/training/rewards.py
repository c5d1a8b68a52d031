"""ROUGE as a reward, from a batch's ids."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from pgbidir.data.texts import as_lines
from pgbidir.data.vocab import Vocab
from pgbidir.metrics import rouge
from pgbidir.special import SPECIAL_WORDS, STOP
from pgbidir.text.sentences import split_sentences


class Reward:
    """Scores summaries from 0 to 1, by the F1 of `metric`, or by the `mean` of all three.

    It is the ROUGE of `--mode=score`, but for two things that ids cannot tell: a copied word that the
    vocabulary lacks is not stemmed, and [UNK] counts as a word that matches nothing.
    """

    def __init__(self, vocab: Vocab, metric: str) -> None:
        self._words, self._metrics = vocab.words, rouge.METRICS if metric == "mean" else (metric,)

    def __call__(
        self, ids: np.ndarray, lengths: np.ndarray, targets: np.ndarray, target_lengths: np.ndarray
    ) -> np.ndarray:
        """Scores ids [B, D, K, T] of `lengths` against a batch's targets. Decoder 1 writes backward."""
        rewards = np.zeros(lengths.shape, np.float32)
        for row in np.flatnonzero(target_lengths):
            references = [self._text(targets[row, 0, : target_lengths[row]].tolist(), "reference")]
            for decoder, k in np.ndindex(lengths.shape[1:]):
                written = ids[row, decoder, k, : lengths[row, decoder, k]].tolist()
                scores = rouge.score(self._text(written[::-1] if decoder else written, "summary"), references)
                rewards[row, decoder, k] = fmean(scores[metric].f1 for metric in self._metrics)
        return rewards

    def _text(self, ids: Sequence[int], side: str) -> str:
        """Spells ids with a sentence on each line. Those that have no spelling get one that no text uses."""
        known, first = len(self._words), len(SPECIAL_WORDS)
        tokens = [
            f"0{side}0" if id < first else self._words[id] if id < known else f"0copied{id}"
            for id in ids
            if id != STOP
        ]
        return as_lines(split_sentences(tokens))
