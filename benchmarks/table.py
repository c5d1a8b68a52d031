"""Measurements as lines of a table: a median, its spread, and the bar that it is held to."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

_LAYOUT = "{:<58} {:>13} {:>15}  {:<14} {}"
HEADING = _LAYOUT.format("measure", "median", "spread", "bar", "").rstrip()


@dataclass(frozen=True)
class Line:
    measure: str
    values: Sequence[float]
    unit: str
    note: str = ""
    least: float | None = None
    most: float | None = None

    @property
    def met(self) -> bool | None:
        """None where there is no bar."""
        if self.least is not None:
            return median(self.values) >= self.least
        return None if self.most is None else median(self.values) <= self.most

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"median": median(self.values), "met": self.met}

    def __str__(self) -> str:
        middle = f"{median(self.values):.3g} {self.unit}".rstrip()
        spread = f"{min(self.values):.3g} to {max(self.values):.3g}" if len(self.values) > 1 else ""
        return _LAYOUT.format(self.measure, middle, spread, self._verdict(), self.note).rstrip()

    def _verdict(self) -> str:
        if self.met is None:
            return ""
        bar = f"<= {self.most:g}" if self.least is None else f">= {self.least:g}"
        return f"{bar} {'met' if self.met else 'MISSED'}"


def ratios(tops: Sequence[float], bottoms: Sequence[float]) -> list[float]:
    """Turn by turn, so that each compares one batch with itself. It ends with the shorter list."""
    return [top / bottom for top, bottom in zip(tops, bottoms, strict=False)]


def rates(count: float, seconds: Sequence[float]) -> list[float]:
    return [count / one for one in seconds]
