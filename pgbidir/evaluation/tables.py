"""A comparison's figures as tables, the same for the terminal and the page."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pgbidir.evaluation.scoring import LABELS

Figures = Mapping[str, Any]

_SHARES = {
    "repeated_trigrams": "repeated 3-grams",
    "copy_rate": "copied",
    "novel_1grams": "novel 1-grams",
    "novel_2grams": "novel 2-grams",
    "novel_3grams": "novel 3-grams",
    "unk_rate": "[UNK]",
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]

    def as_text(self) -> str:
        lines = [self.header, *self.rows]
        name_width, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
        aligned = ([name.ljust(name_width), *map(str.rjust, cells, widths)] for name, *cells in lines)
        return "\n".join([self.title, *("   ".join(line) for line in aligned)])


def tabulate(systems: Sequence[Figures]) -> list[Table]:
    """Takes `Comparison.as_json()`."""
    first, *others = systems
    rouge_header = ["system", *LABELS.values()]
    scores = Table(
        f"F1 [95% interval] on {first['examples']:,} articles", rouge_header, list(map(_score_row, systems))
    )
    differences = Table(
        f"Difference from {first['system']} [95% interval], by paired bootstrap",
        rouge_header,
        list(map(_difference_row, others)),
    )
    limited = [figures for figures in systems if "max_bytes" in figures]
    recalls = Table("Recall within the byte limit", rouge_header, list(map(_recall_row, limited)))
    measures = Table(
        "Length, repeats and copying",
        ["system", "tokens", *_SHARES.values()],
        list(map(_measure_row, systems)),
    )
    return [table for table in (scores, differences, recalls, measures) if table.rows]


def _score_row(figures: Figures) -> list[str]:
    return [figures["system"], *(_with_interval(figures, metric, ".2f") for metric in LABELS)]


def _difference_row(figures: Figures) -> list[str]:
    cells = (
        f"{_with_interval(figures, f'{metric}_difference', '+.2f')} p={figures[f'{metric}_p_value']:.3f}"
        for metric in LABELS
    )
    return [figures["system"], *cells]


def _recall_row(figures: Figures) -> list[str]:
    return [figures["system"], *(f"{figures[f'{metric}_recall']:.2f}" for metric in LABELS)]


def _measure_row(figures: Figures) -> list[str]:
    return [figures["system"], f"{figures['length']:.1f}", *(f"{figures[key]:.1%}" for key in _SHARES)]


def _with_interval(figures: Figures, key: str, style: str) -> str:
    low, high = figures[f"{key}_interval"]
    return f"{figures[key]:{style}} [{low:{style}}, {high:{style}}]"
