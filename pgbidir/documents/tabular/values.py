"""The values that Python's own types would change on their way from one table to another."""

from collections.abc import Iterable
from typing import Any


class Number(float):
    """A JSON number that prints as the file spells it: 1.10, 1e400, -0, or more digits than a float holds."""

    __slots__ = ("_spelling",)

    def __init__(self, spelling: str) -> None:
        self._spelling = spelling

    def __repr__(self) -> str:
        return self._spelling


class Object(dict[Any, object]):
    """A JSON object, or Parquet's struct or map. It also keeps its `pairs`, since a key may repeat."""

    __slots__ = ("pairs",)

    def __init__(self, pairs: Iterable[tuple[Any, object]]) -> None:
        self.pairs = tuple(pairs)
        super().__init__(self.pairs)


class Shown(str):
    """A number, a date or a time as its table shows it. `exact` also has the digits that this hides."""

    exact: str

    def __new__(cls, text: str, exact: str | None = None) -> "Shown":
        shown = super().__new__(cls, text)
        shown.exact = text if exact is None else exact
        return shown


class Binary(bytes):
    """A value of one of Parquet's binary columns, in which some programs store text."""


class NoValue(str):
    """The text of a sheet's cell that holds an error, or a formula whose value was not saved."""


def clock_time(nanoseconds: int) -> str:
    """Spells a time of day or a duration, such as 09:30:00 or -26:00:00.250000."""
    seconds, rest = divmod(abs(nanoseconds), 10**9)
    fraction = f".{rest:09}".removesuffix("000") if rest else ""
    return (
        f"{'-' * (nanoseconds < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"
    )
