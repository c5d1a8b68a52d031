"""`pgbidir.Summarizer`: text in, summaries out."""

import copy
import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self, overload

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Source, load_checkpoint
from pgbidir.checkpoint.settings import config_for_use, searchable
from pgbidir.config import Config, Flags, SearchConfig, settings_of
from pgbidir.errors import NotText, UserError, in_order
from pgbidir.inference.extractor import Extractor
from pgbidir.inference.faithful import Length, count_words
from pgbidir.inference.generator import Generator, readable
from pgbidir.inference.networks import Networks
from pgbidir.inference.tally import Tally
from pgbidir.registry import MODELS
from pgbidir.summary import Summary
from pgbidir.text.readers import Record, clean
from pgbidir.text.readers.formats import HTML_START
from pgbidir.text.sentences import CLOSERS, STOP_MARK, split_sentences

if TYPE_CHECKING:
    import keras

log = logging.getLogger(__name__)

_SEARCH = [field.name for field in settings_of(SearchConfig)]
_FIXED_ON_LOADING = ("tokenizer", "shortlist", "precision")
_PER_CALL = {"tokenized", *_SEARCH}.difference(_FIXED_ON_LOADING)
_READ_BY_A_SELECTOR = (
    "faithful",
    "sentences",
    "words",
    "ratio",
    "opening_bonus",
    "tokenizer",
    "decode_batch_size",
    "precision",
)


class Summarizer:
    """A loaded model. Its public members are `load`, `summarize`, `stream` and `model`.

    Example:
        summarizer = Summarizer.load()
        summarizer.summarize(text, sentences=2)
    """

    def __init__(self, checkpoint: Checkpoint, config: Config) -> None:
        """Use `load`."""
        self._warned: set[str] = set()
        self.config, self.vocab = self._settled(config), checkpoint.vocab
        self._networks = Networks(checkpoint, config)
        self._generator = Generator(self._networks)
        self._extractor = Extractor(self._networks, self._generator)

    @classmethod
    def load(cls, path: Source = None, **settings: Any) -> Self:
        """Returns a summarizer that is ready for any number of texts.

        Args:
            path: An experiment folder, a checkpoint, a `.keras` file or a TF1 prefix; or a Keras model of
                ours, whose present weights are copied. By default, the model that ships.
            **settings: Flags, such as `beam_size=8`.
        """
        checkpoint = load_checkpoint(path, os.fspath(settings.get("vocab_path", "")))
        return cls(checkpoint, config_for_use(checkpoint, settings))

    @property
    def model(self) -> "keras.Model":
        """The Keras model. For the models that ship, asking for it is what starts TensorFlow."""
        return self._networks.model

    @overload
    def summarize(self, texts: str, **settings: Any) -> str: ...
    @overload
    def summarize(self, texts: Iterable[str], **settings: Any) -> list[str]: ...
    def summarize(self, texts: str | Iterable[str], **settings: Any) -> str | list[str]:
        """Returns the summary of one article, or of each of several. An empty article gets an empty one.

        `settings` hold for this call: `sentences`, `words`, `ratio`, `faithful` or a flag of the search.
        """
        summaries = [result.summary for result in self.stream(texts, **settings)]
        return summaries[0] if isinstance(texts, str) else summaries

    def stream(self, texts: str | Iterable[str], **settings: Any) -> Iterator[Summary]:
        """Yields what `summarize` returns, with its details, reading `decode_batch_size` articles ahead."""
        summarizer = self._for_call(settings) if settings else self
        articles = enumerate(in_order("texts", texts))
        records = (Record(_cleaned(*article), (), "", summarizer.config.tokenized) for article in articles)
        tally = Tally(self.vocab, summarizer.config)
        for _, summary in summarizer.pairs(records):
            tally.add(summary)
            yield summary
        tally.report()

    def searching(self, **settings: Any) -> Self:
        """Internal: returns this model with other settings of the search. Both share what is compiled."""
        other = copy.copy(self)
        other.config = self.config.replace(**settings)
        return other

    def pairs(self, records: Iterable[Record]) -> Iterator[tuple[Record, Summary]]:
        """Internal: `stream` for the command line, whose records each say whether they are tokenized."""
        config = self.config
        if config.faithful != "free":
            return self._extractor.extract(records, config)
        write = self._extractor.rewrite if self._networks.selects else self._generator.write
        return (
            (record, _within_length(summary, record, config)) for record, summary in write(records, config)
        )

    def likeliest_words(self, record: Record, summary: Summary) -> list[list[tuple[str, float]]]:
        """Internal: returns the forward decoder's best words at each step of a summary, for the report."""
        if summary.sentences:
            return self._extractor.force(summary, self.config).likeliest
        return self._generator.force(record, summary.tokens, self.config).likeliest if summary.source else []

    def _for_call(self, settings: dict[str, Any]) -> Self:
        flags = Flags({name: value for name, value in settings.items() if value is not None})
        config = flags.resolve(self.config.values(Config))
        if fixed := sorted(settings.keys() - _PER_CALL):
            raise UserError(f"{fixed[0]} cannot change from call to call: give it to Summarizer.load")
        flags.warn_of_unread(config)
        other = copy.copy(self)
        other.config = self._settled(config)
        return other

    def _settled(self, config: Config) -> Config:
        """Returns `config` with its search decided. It refuses, or warns of, what this model cannot do."""
        model, config = MODELS[config.model], searchable(config)
        if model.selects and model.generates and config.faithful != "free":
            typed = [name for name in _SEARCH if config.origin(name) == "typed" and name not in self._warned]
            if unread := [name for name in typed if name not in _READ_BY_A_SELECTOR]:
                self._warned.update(unread)
                log.warning(
                    f"--{', --'.join(unread)} cannot change a summary whose sentences a selector chooses: "
                    "set the length with --sentences or --words, or add --faithful=free"
                )
        elif config.selector and not config.pointer_gen:
            raise UserError("--selector steers copying, and this model has no pointer: drop the flag")
        return config


def _within_length(summary: Summary, record: Record, config: Config) -> Summary:
    """Cuts what a decoder wrote at the last sentence end within the asked length, or else at the first."""
    length = Length.asked(config, record.article)
    if not any(length) or not summary.tokens or summary.chosen:
        return summary
    first, *rest = split_sentences(summary.tokens)
    tokens = tuple(first)
    for count, sentence in enumerate(rest, start=2):
        is_finished = STOP_MARK.fullmatch(sentence[-1]) or sentence[-1] in {*CLOSERS, '"', "'"}
        longer = (*tokens, *sentence)
        if not (is_finished and length.holds(count, count_words(readable(longer, record, config)))):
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


def _cleaned(index: int, text: object) -> str:
    if not isinstance(text, str):
        raise NotText(
            f"texts[{index}]: must be a str, not {type(text).__name__}: give its text, or '' for none"
        )
    if HTML_START.match(text[:4096]):
        log.warning("an article looks like HTML, and is read as plain text: `pgbidir summarize` reads pages")
    return clean(text)
