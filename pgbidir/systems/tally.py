"""What a run of summaries shows about the model and its input."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence

from pgbidir.config import Config
from pgbidir.data.vocab import Vocab
from pgbidir.special import SPECIAL_WORDS, UNK
from pgbidir.summary import Summary

log = logging.getLogger(__name__)

_SAMPLE = 200  # articles of a run, and tokens of an article


class Tally:
    """Counts what the summaries that are added to it show, and logs what the user should know."""

    def __init__(self, vocab: Vocab, config: Config) -> None:
        self.vocab, self.config = vocab, config
        self._counts: dict[str, int] = defaultdict(int)
        self._sample: dict[tuple[str, ...], tuple[str, ...]] = {}  # summaries by their articles

    def add(self, summary: Summary) -> None:
        is_extract = self.config.faithful != "free" or bool(summary.chosen)
        # A selector may read a whole book, whose start tells enough.
        counts, ids = self._counts, self.vocab.ids(summary.source[: _SAMPLE if is_extract else None])
        counts["articles"] += 1
        counts["cut"] += summary.cut
        counts["read"] += len(ids)
        counts["unknown"] += ids.count(UNK)
        counts["foreign"] += _is_foreign(summary.source[:_SAMPLE], ids[:_SAMPLE])
        if is_extract:  # the decoder wrote none of it, and has not been run
            return
        counts["steps"] += len(summary.p_gen)
        counts["unk"] += summary.tokens.count(SPECIAL_WORDS[UNK])
        if summary.source and len(self._sample) < _SAMPLE:
            self._sample[summary.source] = summary.tokens

    def report(self, of_cuts: bool = True) -> None:
        counts = self._counts
        if counts["cut"] and of_cuts:
            by_sentences = self.config.max_enc_sentences > 0
            log.info(
                f"{counts['cut']:,} of {counts['articles']:,} articles were cut to their first "
                f"{self.config.source_limit} (--max_enc_steps{', --max_enc_sentences' * by_sentences})"
            )
        if counts["unknown"] > 0.3 * counts["read"] >= 15:
            log.warning(
                f"{counts['unknown'] / counts['read']:.0%} of the articles' words are not in the model's "
                "vocabulary: check their language and --tokenized, or train on text like them"
            )
        elif counts["foreign"]:
            log.warning(
                f"{counts['foreign']:,} of {counts['articles']:,} articles seem to be in a language that the "
                "model does not know, so their summaries mean little: use a model that was trained on it"
            )
        if counts["unk"] > 0.2 * counts["steps"]:
            log.warning("the summaries are full of [UNK]: add --block_unk, or train for longer")
        alike = max(Counter(self._sample.values()).values(), default=0)
        if alike >= 3 and alike > len(self._sample) / 2:
            log.warning(
                "most articles got the same summary, so the model has not learned to read them yet: "
                "train for longer, or add quick to the presets"
            )


def _is_foreign(tokens: Sequence[str], ids: Sequence[int]) -> bool:
    """Tells whether the vocabulary lacks most of a text, by its bytes, since some scripts use no spaces.

    Jargon has many unknown words too, but the commonest words of the language stand between them.
    """
    if 4 * ids.count(UNK) < len(ids):  # as for nearly every article
        return False
    words = [(len(token.encode()), id) for token, id in zip(tokens, ids, strict=True) if token.isalpha()]
    unknown = sum(size for size, id in words if id == UNK)
    common = sum(UNK != id < 200 and size > 2 for size, id in words)
    return unknown > max(0.5 * sum(size for size, _ in words), 15) and common < 0.08 * len(words)
