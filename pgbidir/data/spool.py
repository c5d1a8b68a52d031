"""A list that keeps its items in a temporary file."""

import pickle
from array import array
from collections.abc import Iterable, Iterator
from os import SEEK_END
from typing import IO, Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._starts = file, array("q")

    def __len__(self) -> int:
        return len(self._starts)

    def append(self, item: T) -> None:
        self._starts.append(self._file.seek(0, SEEK_END))
        pickle.dump(item, self._file)

    def read(self, rows: Iterable[int]) -> Iterator[T]:
        for row in rows:
            self._file.seek(self._starts[row])
            yield pickle.load(self._file)
