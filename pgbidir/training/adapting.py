"""Fitting a model's lengths and vocabulary to the data that it is about to learn from."""

import logging
import math

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config, Flags, SearchConfig
from pgbidir.data.corpus import Corpus
from pgbidir.data.vocab import Vocab, ranked
from pgbidir.special import SPECIAL_WORDS

log = logging.getLogger(__name__)

_LONGEST = 200  # steps; the most that --fit_lengths chooses
_FREQUENT = 5  # occurrences; a rarer word's embedding would learn little, and the pointer can copy it


def as_cached(config: Config) -> Config:
    """Returns the settings to cache the data with: --fit_lengths needs to see summaries nearly uncut."""
    return config.fitted(max_dec_steps=max(_LONGEST, config.max_dec_steps)) if config.fit_lengths else config


def with_lengths(config: Config, corpus: Corpus, resumed: Checkpoint | None) -> Config:
    if not config.fit_lengths:
        is_free = config.relax_min_dec_steps and config.origin("min_dec_steps") not in ("typed", "preset")
        return _with_modest_minimum(config, corpus) if is_free else config
    if not (resumed and resumed.config.fit_lengths):
        return _with_fitted_lengths(config, corpus)
    if config.data_path != resumed.config.data_path:
        log.warning(
            f"{resumed.path}: keeps the lengths and words that suited {resumed.config.data_path}: "
            "if this is other data, choose another --exp_name"
        )
    return config


def _with_fitted_lengths(config: Config, corpus: Corpus) -> Config:
    """Makes room for 99 summaries in 100, for --fit_lengths. A length that was typed stands."""
    asked = [name for name in ("min_dec_steps", "max_dec_steps") if config.origin(name) == "typed"]
    least, most = config.min_dec_steps, config.max_dec_steps
    # A beam search tends to stop as soon as it may, so the minimum is not far below the usual length.
    quartile, longest = np.percentile(corpus.lengths[:, 1], [25, 99])
    if "max_dec_steps" not in asked:
        most = max(min(_LONGEST, math.ceil(longest) + 1), least + 1 if "min_dec_steps" in asked else 1)
    if "min_dec_steps" not in asked:
        # Where most summaries are cut, the quartile is only the limit, and would leave no room to stop.
        least = int(quartile) if quartile < most else most // 2
    log.info("A decoder's summaries get %d to %d steps, to fit the data", least, most)
    if (cut := np.mean(corpus.lengths[:, 1] >= most)) > 0.05 and "max_dec_steps" not in asked:
        log.warning(f"{cut:.0%} of the summaries are cut to {most} tokens: type a higher --max_dec_steps")
    return config.fitted(min_dec_steps=least, max_dec_steps=most)


def _with_modest_minimum(config: Config, corpus: Corpus) -> Config:
    """Lowers the minimum length if the data's summaries are short, even without --fit_lengths."""
    lengths, usual, most = corpus.lengths[:, 1], SearchConfig.min_dec_steps, config.max_dec_steps
    least = usual if np.median(lengths) >= usual else int(np.percentile(lengths, 5))
    return config.fitted(min_dec_steps=least if least < most else most // 3)


def with_new_words(vocab: Vocab, corpus: Corpus, held_out: np.ndarray, most: int) -> tuple[Vocab, np.ndarray]:
    """Adds up to `most` of the corpus's frequent words that `vocab` lacks.

    Also returns how the tokens that were unknown now divide: the share of [UNK], then of each new word.
    """
    counts = corpus.word_counts(held_out)
    unknown = ranked(((word, count) for word, count in counts if word not in vocab), 0)
    new = {word: count for word, count in unknown[:most] if count >= _FREQUENT}
    total = 1 + sum(count for _, count in unknown)
    log.info(f"Added {len(new):,} words of the data to the model's {len(vocab):,}")
    shares = np.array([total - sum(new.values()), *new.values()]) / total
    return Vocab([*vocab.words[len(SPECIAL_WORDS) :], *new], vocab.tags), shares


def warn_of_misfits(donor: Checkpoint, corpus: Corpus, config: Config, flags: Flags) -> None:
    """Warns where the --init_from checkpoint overrules the data's tokenizer or a typed --vocab_size."""
    is_unchecked = "tokenizer" not in flags.typed and not corpus.tokenizer
    if is_unchecked and (style := corpus.style()) != config.tokenizer:
        log.warning(
            f"{config.data_path}: its tokens look like {style}, but the model will split raw text by "
            f"{config.tokenizer}, as {donor.path.name} does: name the right one with --tokenizer"
        )
    if flags.typed.get("vocab_size", 0) > config.vocab_size and not config.vocab_path:
        log.warning("--vocab_size adds no word to --init_from's: use --new_words")
