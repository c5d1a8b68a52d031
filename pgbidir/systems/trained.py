"""A checkpoint as a system: its selector chooses sentences, or its generator writes, as --faithful says."""

import logging
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import tee
from typing import Any

from pgbidir import bundled
from pgbidir.checkpoint import native
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.settings import search_that_runs, searchable
from pgbidir.config import Config, SearchConfig, settings_of
from pgbidir.data.passages import as_read, check_tags
from pgbidir.data.texts import style_of, warn_of_other_tokens
from pgbidir.documents import Record
from pgbidir.errors import UserError
from pgbidir.extras import require_extra
from pgbidir.generating.generator import Generator, readable
from pgbidir.generating.networks import Networks
from pgbidir.pretrained.checking import checked
from pgbidir.registry import MODELS
from pgbidir.summary import Summary
from pgbidir.systems.extractor import Extractor
from pgbidir.systems.headliner import Headliner
from pgbidir.systems.lengths import asked_length
from pgbidir.systems.sharing import across_cores
from pgbidir.systems.system import Pairs, System
from pgbidir.systems.tally import Tally
from pgbidir.text.sentences import CLOSERS, STOP_MARK, split_sentences

log = logging.getLogger(__name__)

_SEARCH = [field.name for field in settings_of(SearchConfig)]
_READ_BY_A_SELECTOR = (
    "faithful",
    "sentences",
    "words",
    "ratio",
    "opening_bonus",
    "query",
    "together",
    "tokenizer",
    "decode_batch_size",
    "precision",
)


class Trained(System):
    def __init__(self, checkpoint: Checkpoint, config: Config) -> None:
        super().__init__()
        self._checkpoint = checkpoint
        self.name, self.vocab, self.defaults = str(checkpoint.path), checkpoint.vocab, checkpoint.config
        self.label = "ckpt-" + checkpoint.path.name.removesuffix(native.SUFFIX).split("-")[-1]
        self.config = self.settled(config)

    def summarize(self, records: Iterable[Record], config: Config) -> Pairs:
        if config.faithful == "checked":
            freely = config.fitted(faithful="free", workers=1)  # the check has the other cores
            return checked(partial(self._tallied, config=freely), records, config)
        return self._tallied(records, config)

    def _tallied(self, records: Iterable[Record], config: Config) -> Pairs:
        tally = Tally(self._checkpoint.vocab, config)
        is_shared = self._networks.stays_in_numpy(not config.extracts) and not config.together
        for record, summary in (
            across_cores(self.alone, records, config) if is_shared else self.alone(records, config)
        ):
            tally.add(summary)
            yield record, summary
        # Most news is longer than the shipped models' decoder reads, as their card says, so that is no news.
        limited = "typed" in map(config.origin, ("max_enc_steps", "max_enc_sentences"))
        tally.report(of_cuts=limited or not bundled.ships(self._checkpoint.path))

    def alone(self, records: Iterable[Record], config: Config) -> Pairs:
        """Summarizes in this process."""
        if config.faithful == "clause":
            return Headliner(self._networks, self._generator).extract(records, config)
        return (self._write if config.faithful == "free" else self.extractor.extract)(records, config)

    def _write(self, records: Iterable[Record], config: Config) -> Pairs:
        given, records = tee(records)
        if self._networks.selects:
            written = self.extractor.rewrite(records, config)
        else:
            written = self._generator.write((as_read(record, config) for record in records), config)
        for_given = ((replace(next(given), problem=read.problem), summary) for read, summary in written)
        return ((record, _within_length(summary, record, config)) for record, summary in for_given)

    def settled(self, config: Config) -> Config:
        model, config = MODELS[config.model], searchable(config)
        if config.faithful == "checked":
            require_extra("--faithful=checked")
        has_focus = config.query or config.query_field or config.together
        if config.faithful == "clause" and has_focus:
            raise UserError(
                "a headline is of one whole story: drop --query and --together, or use the default"
            )
        if model.selects and model.generates and config.extracts:
            if unread := self.newly_typed(
                [name for name in _SEARCH if name not in _READ_BY_A_SELECTOR], config
            ):
                log.warning(
                    f"--{', --'.join(unread)} cannot change a summary whose sentences a selector chooses: "
                    "set the length with --sentences or --words, or add --faithful=free"
                )
        elif has_focus and not config.extracts and not model.selects:
            raise UserError(
                f"--query and --together choose among sentences: drop --faithful={config.faithful}, "
                "or use the default"
            )
        elif config.selector and not config.pointer_gen:
            raise UserError("--selector steers copying, and this model has no pointer: drop the flag")
        return config

    def start(self) -> None:
        _ = self._networks

    def check(self, records: Sequence[Record], style: str = "") -> None:
        check_tags(records, self.config)
        tokenizer = self.config.tokenizer
        warn_of_other_tokens(self.name, tokenizer, style or style_of(records, tokenizer))

    def fingerprint(self) -> str:
        checksum, weights = 0, self._checkpoint.weights
        for name in sorted(weights):
            checksum = zlib.crc32(weights[name].tobytes(), checksum)
        return f"{checksum:08x}"

    def search(self, config: Config) -> str | None:
        return search_that_runs(config)

    def has_details(self, config: Config) -> bool:
        return config.faithful != "checked"

    def likeliest_words(self, record: Record, summary: Summary) -> list[list[tuple[str, float]]]:
        if summary.sentences:
            return self.extractor.force(summary, self.config).likeliest
        record = as_read(record, self.config)
        return self._generator.force(record, summary.tokens, self.config).likeliest if summary.source else []

    @property
    def model(self) -> Any:
        return self._networks.model

    def __getstate__(self) -> dict[str, Any]:
        """Takes the weights as they are now, since `model` may have been trained."""
        weights = self._networks.weights() if "_networks" in vars(self) else self._checkpoint.weights
        return super().__getstate__() | {"_checkpoint": replace(self._checkpoint, weights=dict(weights))}

    @cached_property
    def _networks(self) -> Networks:
        return Networks(self._checkpoint, self.config)

    @cached_property
    def _generator(self) -> Generator:
        return Generator(self._networks)

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(self._networks, self._generator)


def _within_length(summary: Summary, record: Record, config: Config) -> Summary:
    """Cuts what a decoder wrote at the last sentence end within the asked length, or else at the first."""
    length = asked_length([record], config)
    if not any(length) or not summary.tokens or summary.chosen:
        return summary
    first, *rest = split_sentences(summary.tokens)
    tokens = tuple(first)
    for count, sentence in enumerate(rest, start=2):
        is_finished = STOP_MARK.fullmatch(sentence[-1]) or sentence[-1] in {*CLOSERS, '"', "'"}
        longer = (*tokens, *sentence)
        if not (is_finished and length.holds(count, len(readable(longer, record, config).split()))):
            break
        tokens = longer
    steps = None if tokens == summary.tokens else len(tokens)
    return replace(
        summary,
        summary=summary.summary if steps is None else readable(tokens, record, config),
        tokens=tokens,
        log_probs=summary.log_probs[:steps],
        attention=summary.attention[:steps],
        p_gen=summary.p_gen[:steps],
        alternatives=tuple(_within_length(other, record, config) for other in summary.alternatives),
    )
