"""`hf:NAME`: a pretrained writer as a system. Of a long text, it reads what the selector takes."""

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate, groupby, islice
from pathlib import Path
from typing import NamedTuple

from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.config import Config, Flags, SearchConfig, settings_of
from pgbidir.config.summary import NO_LENGTH
from pgbidir.data.texts import style_of
from pgbidir.documents import Record, in_batches
from pgbidir.errors import UserError
from pgbidir.extras import require_extra
from pgbidir.pretrained import PREFIX
from pgbidir.pretrained.checking import checked, is_broken_off
from pgbidir.pretrained.conversion import ctranslate2_int8
from pgbidir.pretrained.entailment import entailment
from pgbidir.pretrained.source import Line, lines_of, stems
from pgbidir.pretrained.store import stored
from pgbidir.pretrained.writer import Task, Writer, settings_in
from pgbidir.selecting.article import MAX_CHARACTERS
from pgbidir.selecting.choosing import Length
from pgbidir.summary import Summary
from pgbidir.systems.lengths import asked_length, joined, within
from pgbidir.systems.system import Pairs, System
from pgbidir.systems.trained import Trained
from pgbidir.text.tokenizer import split_tokens, tokenize

log = logging.getLogger(__name__)

# These models learned to write a few sentences, so a longer summary is written in parts.
PART = 120  # words
WORDS_PER_SENTENCE = 20  # more than they write, so that --sentences finds enough
TOKENS_PER_WORD = 1.2  # fewer than there are, since a model goes on to the end of its sentence
SHOWN = 2  # words that the selector chooses for each that is to be written
USUALLY_SHOWN = 180  # words, where the length is left to the model
SHOWN_OF_ANSWER, USUAL_ANSWER = 1.3, 70  # the same two, for a query
_WORDS_PER_TOKEN = 0.6  # few enough that the selector's choice nearly always fits
_LONGEST_TOKEN = 20  # characters, on average over a text
_SAME = 0.6  # of the shorter one's words, which two sentences share if they say the same
_BATCH = 8  # articles; each takes 100 MB of BART's memory
_READ = (
    "faithful sentences words ratio query together selector beam_size block_ngram max_enc_steps "
    "min_dec_steps max_dec_steps relax_min_dec_steps decode_batch_size"
)
_UNREAD = [field.name for field in settings_of(SearchConfig) if field.name not in _READ.split()]


class _Plan(NamedTuple):
    """What is to be written for one summary."""

    record: Record
    length: Length
    tasks: list[Task]
    expected: Callable[[str], float]  # a summary's ROUGE, by the selector
    spare: list[str]  # the text's own sentences, should too few be written or pass the check


class Pretrained(System):
    def __init__(self, name: str, flags: Flags) -> None:
        require_extra(name)
        super().__init__()
        self.name, self.label = name, Path(name.removeprefix(PREFIX)).name
        own = settings_in(self._folder)
        self._positions = own["positions"]
        defaults = {
            "faithful": "checked",
            "tokenizer": "whitespace",
            "beam_size": own["num_beams"],
            "block_ngram": own["no_repeat_ngram_size"],
            "max_enc_steps": own["positions"],
            "min_dec_steps": own["min_length"],
            "max_dec_steps": min(own["max_length"], own["positions"]),
            "decode_batch_size": _BATCH,
        }
        self.config = self.settled(flags.resolve(defaults))

    def summarize(self, records: Iterable[Record], config: Config) -> Pairs:
        if config.faithful == "checked":
            return checked(partial(self._write, config=config, cut=False), records, config)
        return self._write(records, config, cut=True)

    def settled(self, config: Config) -> Config:
        if config.faithful not in ("checked", "free"):
            raise UserError(
                f"{self.name} writes its own sentences: use --faithful=checked or free, or the default"
            )
        if max(config.max_enc_steps, config.max_dec_steps) > self._positions:
            raise UserError(
                f"{self.name} has {self._positions} positions: lower --max_enc_steps and --max_dec_steps"
            )
        if unread := self.newly_typed(_UNREAD, config):
            log.warning(f"--{', --'.join(unread)} cannot change what {self.name} writes: drop the flag")
        return config

    def start(self) -> None:
        _ = self._writer, self._selector, self.config.faithful == "checked" and entailment()

    def fingerprint(self) -> str:
        return self._folder.parent.name

    def search(self, config: Config) -> str | None:
        return "beam"

    def _write(self, records: Iterable[Record], config: Config, cut: bool) -> Pairs:
        """Without `cut`, the summaries may be longer than was asked."""
        groups = [list(records)] if config.together else ([record] for record in records)
        plans = (self._plan(group, config) for group in groups if group)
        for batch in in_batches(plans, config.decode_batch_size, lambda plan: plan.record.article):
            written = iter(self._writer.write([task for plan in batch for task in plan.tasks], config))
            for plan in batch:
                yield plan.record, self._summary(plan, list(islice(written, len(plan.tasks))), config, cut)

    def _summary(
        self, plan: _Plan, beams: list[list[tuple[str, float]]], config: Config, cut: bool
    ) -> Summary:
        """Takes from each part's beam the summary of which the selector expects the most."""
        parts = [max(beam, key=lambda one: plan.expected(one[0])) for beam in beams]
        texts = [text for text, _ in parts]
        if style := style_of([plan.record], raw=""):
            texts = [" ".join(tokenize(text, style)) for text in texts]
        text = " ".join(texts)
        if any(plan.length):
            own = (lines_of(replace(plan.record, article=text)) for text in texts)
            whole = [line.text for lines in own for line in lines if not is_broken_off(line, lines)]
            whole += _unsaid(plan.spare, whole)
            text = within(whole, plan.length, plan.record)[1] if cut else joined(whole, plan.record)
        score = sum(score for _, score in parts) / max(len(parts), 1)
        is_cut = not all(self._writer.fits(task.text, config) for task in plan.tasks)
        return Summary(text, tuple(split_tokens(text)), score, cut=is_cut)

    def _plan(self, group: Sequence[Record], config: Config) -> _Plan:
        shared = {name: getattr(config, name) for name in ("query", "skip_bad_records")}
        request = self._selector.config.replace(faithful="whole", **NO_LENGTH, **shared)
        record, best, expected = self._selector.extractor.advise(group, request)

        def chosen(words: int) -> list[Line]:
            return lines_of(replace(record, article=best(min(words, MAX_CHARACTERS))))

        length = asked_length(group, config)
        words = int(length.words) or WORDS_PER_SENTENCE * int(length.sentences)
        parts = max(math.ceil(words / PART), 1)
        may_fit = len(record.article) <= _LONGEST_TOKEN * config.max_enc_steps
        has_query = bool(config.query or record.query)
        lines = lines_of(record) if may_fit and len(group) == 1 and not has_query else []
        if not (lines and self._writer.fits(_readable(lines), config)):
            room = math.ceil(_WORDS_PER_TOKEN * config.max_enc_steps)
            share = max(SHOWN * words // parts or USUALLY_SHOWN, PART)
            if has_query:  # the model is not told it, so it must see little but the answer
                share = math.ceil(SHOWN_OF_ANSWER * words / parts) or USUAL_ANSWER
            lines = chosen(parts * min(share, room))
        texts, spare = _in_parts(lines, parts), list[str]()
        if length.sentences and config.faithful == "checked":
            spare = [line.text for line in chosen(SHOWN * words + PART)]
        tasks = [self._task(text, min(words / len(texts), 2 * PART), config) for text in texts]
        return _Plan(record, length, tasks, expected, spare)

    def _task(self, text: str, words: float, config: Config) -> Task:
        """Has the model write on until it has about `words`, if those are asked for."""
        least, most = config.min_dec_steps, config.max_dec_steps
        if words and config.origin("min_dec_steps") != "typed":
            least = round(TOKENS_PER_WORD * words)
        if words and config.origin("max_dec_steps") != "typed":
            most = min(max(most, 2 * least), self._positions)
        if config.relax_min_dec_steps:  # made to go on about a short text, it would invent
            least = min(least, len(self._writer.tokens(text)) // 2)
        return Task(text, min(least, most), most)

    @cached_property
    def _folder(self) -> Path:
        return stored(self.name.removeprefix(PREFIX), ctranslate2_int8)

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self._folder)

    @cached_property
    def _selector(self) -> Trained:
        checkpoint = load_checkpoint(self.config.selector or None)
        return Trained(checkpoint, config_for_use(checkpoint, {}))


def _readable(lines: Iterable[Line]) -> str:
    return joined([line.readable for line in lines], Record("", (), "", tokenized=False))


def _unsaid(spare: Sequence[str], written: Sequence[str]) -> list[str]:
    """Leaves out each spare sentence that has most of a written one's words, or the other way round."""
    said = [set(stems(one)) for one in written]

    def is_said(words: set[str]) -> bool:
        return any(len(words & other) >= _SAME * min(len(words), len(other)) for other in said if other)

    return [one for one in spare if not is_said(set(stems(one)))]


def _in_parts(lines: Sequence[Line], count: int) -> list[str]:
    """Cuts a text between sentences into about `count` equal parts, but none much under `PART` words."""
    sizes = [len(line.readable.split()) for line in lines]
    total = sum(sizes)
    count = max(min(count, total // PART), 1)
    numbers = (
        (2 * end - size) * count // (2 * total) for end, size in zip(accumulate(sizes), sizes, strict=True)
    )
    parts = groupby(zip(numbers, lines, strict=True), lambda numbered: numbered[0])
    return [_readable(line for _, line in part) for _, part in parts]
