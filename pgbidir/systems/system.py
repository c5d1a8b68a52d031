"""The interface of everything that summarizes. `loading.py` turns a name or a path into one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from pgbidir.config import Config
from pgbidir.data.vocab import Vocab
from pgbidir.documents import Record
from pgbidir.errors import UserError
from pgbidir.summary import Summary

Pairs = Iterator[tuple[Record, Summary]]


class System(ABC):
    """Takes records and a request, and gives summaries. The request is a `Config`: its length, query, ...

    A system is cheap to make. What is slow to load is a `cached_property`, which a pickle leaves out.
    """

    name: str  # for messages and results
    label: str  # ends the name of a decode folder
    config: Config  # the request that it was loaded for; it may be replaced until `start`
    defaults = Config()  # its settings when no flag is given
    vocab: Vocab | None = None  # the words that it knows, if there are others

    def __init__(self) -> None:
        self._warned: set[str] = set()

    @abstractmethod
    def summarize(self, records: Iterable[Record], config: Config) -> Pairs:
        """Yields each record with its summary, in order; with `config.together`, only the first record."""

    @abstractmethod
    def settled(self, config: Config) -> Config:
        """Returns a request with its open choices made. It refuses, or warns of, what cannot be done."""

    def start(self) -> None:  # noqa: B027 (optional)
        """Loads now what the first summary would, so that a mistake shows at once."""

    def check(self, records: Sequence[Record], style: str = "") -> None:  # noqa: B027 (optional)
        """Refuses, or warns of, a data set that does not suit it. `style` is its tokenizer, if known."""

    def fingerprint(self) -> str:
        """Returns what differs between two systems that summarize differently under one request."""
        return self.name

    def search(self, config: Config) -> str | None:
        """Returns the name of the search that a request runs, or None if no decoder writes."""
        return None

    def has_details(self, config: Config) -> bool:
        """Tells whether a request's summaries have attention and runners-up."""
        return False

    def newly_typed(self, names: Iterable[str], config: Config) -> list[str]:
        """Returns those of the settings that were typed, each only once, for a warning that it is unread."""
        typed = [name for name in names if config.origin(name) == "typed" and name not in self._warned]
        self._warned.update(typed)
        return typed

    def likeliest_words(self, record: Record, summary: Summary) -> list[list[tuple[str, float]]]:
        """Returns the decoder's best words at each step of a summary, for the report."""
        return []

    @property
    def model(self) -> Any:
        """The `keras.Model`."""
        raise UserError(f"{self.name} has no Keras model: load a checkpoint, or the default")

    def __getstate__(self) -> dict[str, Any]:
        own = type(self)
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(own, name, None), cached_property)
        }
