"""Measurements as lines of a table: a median and its spread."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

_LAYOUT = "{:<58} {:>13} {:>15}  {}"
HEADING = _LAYOUT.format("measure", "median", "spread", "").rstrip()


@dataclass(frozen=True)
class Line:
    measure: str
    values: Sequence[float]
    unit: str
    note: str = ""

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"median": median(self.values)}

    def __str__(self) -> str:
        middle = f"{median(self.values):.3g} {self.unit}".rstrip()
        spread = f"{min(self.values):.3g} to {max(self.values):.3g}" if len(self.values) > 1 else ""
        return _LAYOUT.format(self.measure, middle, spread, self.note).rstrip()


def ratios(tops: Sequence[float], bottoms: Sequence[float]) -> list[float]:
    """Turn by turn, so that each compares one batch with itself. It ends with the shorter list."""
    return [top / bottom for top, bottom in zip(tops, bottoms, strict=False)]


def rates(count: float, seconds: Sequence[float]) -> list[float]:
    return [count / one for one in seconds]
