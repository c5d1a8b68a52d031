"""`pgbidir.Summarizer`: text in, summaries out."""

import copy
import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Source, load_checkpoint
from pgbidir.checkpoint.settings import config_for_use, searchable
from pgbidir.config import Config, Flags, SearchConfig, settings_of
from pgbidir.data.passages import as_read
from pgbidir.documents import Record, clean, read_corpus
from pgbidir.documents.document import Document
from pgbidir.documents.formats import HTML_START
from pgbidir.errors import NotText, UserError, in_order
from pgbidir.generating.generator import Generator, readable
from pgbidir.generating.networks import Networks
from pgbidir.registry import MODELS
from pgbidir.selecting.choosing import Length
from pgbidir.summary import Summary
from pgbidir.systems.extractor import Extractor
from pgbidir.systems.tally import Tally
from pgbidir.text.marks import without_marks
from pgbidir.text.sentences import CLOSERS, STOP_MARK, split_sentences

if TYPE_CHECKING:
    import keras

log = logging.getLogger(__name__)

Article = str | Document | os.PathLike[str]

_SEARCH = [field.name for field in settings_of(SearchConfig)]
_FILE_NAME = re.compile(r"(?![/\\]{2}).{1,1000}")
_FIXED_ON_LOADING = ("tokenizer", "shortlist", "precision")
_PER_CALL = {"tokenized", *_SEARCH}.difference(_FIXED_ON_LOADING)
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
    def summarize(self, texts: str | Document, **settings: Any) -> str: ...
    @overload
    def summarize(self, texts: os.PathLike[str], **settings: Any) -> str | list[str]: ...
    @overload
    def summarize(self, texts: Iterable[Article], **settings: Any) -> list[str]: ...
    def summarize(self, texts: Article | Iterable[Article], **settings: Any) -> str | list[str]:
        """Returns the summary of one article, or of each of several. An empty article gets an empty one.

        Args:
            texts: A text, a `Document` or a `Path`, or any number of them. A `str` is never a file's name.
                A path that can hold several articles (a folder, a glob, a table, a mailbox) gives a list.
            **settings: For this call: `sentences`, `words`, `ratio`, `faithful` or a flag of the search.
        """
        found = [(record.place, summary.summary) for record, summary in self._results(texts, settings)]
        # Only in a file that is one article does the article's place have no line or row.
        path = Path(texts).expanduser() if isinstance(texts, os.PathLike) else None
        if settings.get("together", self.config.together):
            return found[0][1] if found else ""
        is_one = isinstance(texts, str | Document) or (len(found) == 1 and Path(found[0][0]) == path)
        return found[0][1] if is_one else [text for _, text in found]

    def stream(self, texts: Article | Iterable[Article], **settings: Any) -> Iterator[Summary]:
        """Yields what `summarize` returns, with its details, reading `decode_batch_size` articles ahead."""
        return (summary for _, summary in self._results(texts, settings))

    def _results(self, texts: object, settings: dict[str, Any]) -> Iterator[tuple[Record, Summary]]:
        summarizer = self._for_call(settings) if settings else self
        articles = enumerate(in_order("texts", texts))
        records = (record for article in articles for record in _records(*article, summarizer.config))
        tally = Tally(self.vocab, summarizer.config)
        for record, summary in summarizer.pairs(records):
            tally.add(summary)
            yield record, summary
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
        given, records = tee(records)
        if self._networks.selects:
            written = self._extractor.rewrite(records, config)
        else:
            written = self._generator.write((as_read(record, config) for record in records), config)
        for_given = ((replace(next(given), problem=read.problem), summary) for read, summary in written)
        return ((record, _within_length(summary, record, config)) for record, summary in for_given)

    def likeliest_words(self, record: Record, summary: Summary) -> list[list[tuple[str, float]]]:
        """Internal: returns the forward decoder's best words at each step of a summary, for the report."""
        if summary.sentences:
            return self._extractor.force(summary, self.config).likeliest
        record = as_read(record, self.config)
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


def _records(index: int, text: object, config: Config) -> Iterable[Record]:
    if isinstance(text, os.PathLike):
        path = "./-" if os.fspath(text) == "-" else os.fspath(text)  # a Path is never stdin
        return read_corpus(path, config, need_summary=False)
    if isinstance(text, Document):
        return [Record(clean(str(text)), (), text.name, config.tokenized)]
    if not isinstance(text, str):
        cure = "give its text, '' for none, a Document or a Path"
        raise NotText(f"texts[{index}]: must be a str, not {type(text).__name__}: {cure}")
    if HTML_START.match(text[:4096]):
        log.warning("an article looks like HTML, and is read as plain text: give the page's Path instead")
    # No error, which would tell a server's clients what files it has. "//host/file" would go to a network.
    elif _FILE_NAME.fullmatch(text) and os.path.isfile(text):  # noqa: PTH113 (Path raises on a long name)
        log.warning(f"{text!r} names a file, but a str is the article itself: give Path({text!r}) to read it")
    return [Record(clean(text), (), "", config.tokenized)]
