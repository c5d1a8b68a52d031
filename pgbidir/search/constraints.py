"""The words that a hypothesis may not take next. Each rule reads the same in both directions."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pgbidir.config import SearchConfig
from pgbidir.special import STOP, UNK


def constrain(
    log_probs: np.ndarray, ids: np.ndarray, min_lengths: np.ndarray, full_stop: int, config: SearchConfig
) -> None:
    """Write -inf into `log_probs` [A, K, W] for the words that may not follow `ids` [A, K, t]."""
    written = ids.shape[-1]
    log_probs[written < min_lengths, :, STOP] = -np.inf
    if config.block_unk:
        log_probs[:, :, UNK] = -np.inf
    if 0 < config.block_ngram <= written:
        log_probs[_repeats(ids, config.block_ngram, full_stop)] = -np.inf


def _repeats(ids: np.ndarray, n: int, full_stop: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The article, slot and word of each extension that would repeat an n-gram."""
    ngrams = sliding_window_view(ids, n, axis=-1)  # [A, K, t - n + 1, n]
    last_words = ngrams[:, :, -1:, 1:]  # [A, K, 1, n - 1]
    repeated = (ngrams[..., :-1] == last_words).all(axis=-1) & (ngrams != full_stop).all(axis=-1)
    articles, slots, places = np.nonzero(repeated)
    return articles, slots, ngrams[articles, slots, places, -1]
