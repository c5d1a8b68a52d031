"""`pgbidir.Summarizer`: text in, summaries out."""

import copy
import logging
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

from pgbidir.checkpoint.experiment import Source
from pgbidir.config import Config, Flags, SearchConfig, settings_of
from pgbidir.documents import Record, clean, read_corpus
from pgbidir.documents.document import Document
from pgbidir.documents.formats import HTML_START
from pgbidir.errors import NotText, UserError, in_order
from pgbidir.summary import Summary
from pgbidir.systems.loading import load_system
from pgbidir.systems.system import Pairs, System

if TYPE_CHECKING:
    import keras

log = logging.getLogger(__name__)

Article = str | Document | os.PathLike[str]

_FILE_NAME = re.compile(r"(?![/\\]{2}).{1,1000}")
_FIXED_ON_LOADING = ("tokenizer", "shortlist", "precision")
_PER_CALL = {"tokenized", "workers", *(field.name for field in settings_of(SearchConfig))}.difference(
    _FIXED_ON_LOADING
)


class Summarizer:
    """A loaded model. Its public members are `load`, `summarize`, `stream` and `model`.

    It can be pickled, and so sent to the workers of a process pool.

    Example:
        summarizer = Summarizer.load()
        summarizer.summarize(text, sentences=2)
    """

    def __init__(self, system: System) -> None:
        """Use `load`."""
        system.start()
        self.system, self.config, self.vocab = system, system.config, system.vocab

    @classmethod
    def load(cls, path: Source = None, **settings: Any) -> Self:
        """Returns a summarizer that is ready for any number of texts.

        Args:
            path: An experiment folder, a checkpoint, a `.keras` file or a TF1 prefix; or a Keras model of
                ours, whose present weights are copied; a baseline, such as `lead3`; or `hf:NAME`, a
                pretrained writer. By default, the model that ships.
            **settings: Flags, such as `beam_size=8`.
        """
        return cls(load_system(path, Flags(settings)))

    @property
    def model(self) -> "keras.Model":
        """The Keras model. For the models that ship, asking for it is what starts TensorFlow."""
        return self.system.model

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
        return (summary for _, summary in self._results(texts, settings, is_live=True))

    def _results(self, texts: object, settings: dict[str, Any], is_live: bool = False) -> Pairs:
        config = self._for_call(settings) if settings else self.config
        if is_live and not config.workers:  # they would read further ahead
            config = config.fitted(workers=1)
        articles = enumerate(in_order("texts", texts))
        records = (record for article in articles for record in _records(*article, config))
        yield from self.system.summarize(records, config)

    def searching(self, **settings: Any) -> Self:
        """Internal: returns this model with other settings of the search. Both share what is compiled."""
        other = copy.copy(self)
        other.config = self.config.replace(**settings)
        return other

    def pairs(self, records: Iterable[Record]) -> Pairs:
        """Internal: `stream` for records, which each say whether they are tokenized."""
        return self.system.summarize(records, self.config)

    def _for_call(self, settings: dict[str, Any]) -> Config:
        flags = Flags({name: value for name, value in settings.items() if value is not None})
        config = flags.resolve(self.config.values(Config))
        if fixed := sorted(settings.keys() - _PER_CALL):
            raise UserError(f"{fixed[0]} cannot change from call to call: give it to Summarizer.load")
        flags.warn_of_unread(config)
        return self.system.settled(config)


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
