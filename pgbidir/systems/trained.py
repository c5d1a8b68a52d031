"""A checkpoint as a system: its selector chooses sentences, or its generator writes, as --faithful says."""

import logging
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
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
from pgbidir.generating.generator import Generator, readable
from pgbidir.generating.networks import Networks
from pgbidir.registry import MODELS
from pgbidir.selecting.choosing import Length
from pgbidir.summary import Summary
from pgbidir.systems.extractor import Extractor
from pgbidir.systems.headliner import Headliner
from pgbidir.systems.system import Pairs, System
from pgbidir.systems.tally import Tally
from pgbidir.text.marks import without_marks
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
    has_details = True

    def __init__(self, checkpoint: Checkpoint, config: Config) -> None:
        self._checkpoint, self._warned = checkpoint, set[str]()
        self.name, self.vocab, self.defaults = str(checkpoint.path), checkpoint.vocab, checkpoint.config
        self.label = "ckpt-" + checkpoint.path.name.removesuffix(native.SUFFIX).split("-")[-1]
        self.config = self.settled(config)

    def summarize(self, records: Iterable[Record], config: Config) -> Pairs:
        tally = Tally(self._checkpoint.vocab, config)
        extractor = (
            Headliner(self._networks, self._generator) if config.faithful == "clause" else self._extractor
        )
        work = self._write if config.faithful == "free" else extractor.extract
        for record, summary in work(records, config):
            tally.add(summary)
            yield record, summary
        # Most news is longer than the shipped models' decoder reads, as their card says, so that is no news.
        limited = "typed" in map(config.origin, ("max_enc_steps", "max_enc_sentences"))
        tally.report(of_cuts=limited or not bundled.ships(self._checkpoint.path))

    def _write(self, records: Iterable[Record], config: Config) -> Pairs:
        given, records = tee(records)
        if self._networks.selects:
            written = self._extractor.rewrite(records, config)
        else:
            written = self._generator.write((as_read(record, config) for record in records), config)
        for_given = ((replace(next(given), problem=read.problem), summary) for read, summary in written)
        return ((record, _within_length(summary, record, config)) for record, summary in for_given)

    def settled(self, config: Config) -> Config:
        model, config = MODELS[config.model], searchable(config)
        if config.faithful == "clause" and (config.query or config.query_field or config.together):
            raise UserError(
                "a headline is of one whole story: drop --query and --together, or use the default"
            )
        if model.selects and model.generates and config.faithful in ("whole", "shortened"):
            typed = [name for name in _SEARCH if config.origin(name) == "typed" and name not in self._warned]
            if unread := [name for name in typed if name not in _READ_BY_A_SELECTOR]:
                self._warned.update(unread)
                log.warning(
                    f"--{', --'.join(unread)} cannot change a summary whose sentences a selector chooses: "
                    "set the length with --sentences or --words, or add --faithful=free"
                )
        elif (
            (config.query or config.query_field or config.together)
            and config.faithful == "free"
            and not model.selects
        ):
            raise UserError(
                "--query and --together choose among sentences: drop --faithful=free, or use the default"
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

    def likeliest_words(self, record: Record, summary: Summary) -> list[list[tuple[str, float]]]:
        if summary.sentences:
            return self._extractor.force(summary, self.config).likeliest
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
    def _extractor(self) -> Extractor:
        return Extractor(self._networks, self._generator)


def _within_length(summary: Summary, record: Record, config: Config) -> Summary:
    """Cuts what a decoder wrote at the last sentence end within the asked length, or else at the first."""
    words = len(without_marks(record.article).split()) if config.ratio else 0
    length = Length.of(config, words)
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
