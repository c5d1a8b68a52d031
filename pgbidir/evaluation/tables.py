"""A comparison's figures as tables, the same for the terminal and the page."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pgbidir.evaluation.scoring import LABELS

Figures = Mapping[str, Any]
Cell = Callable[[Figures, str], str]  # a system's figures and a column's key -> the text

_MEASURES = {
    "length": "tokens",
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


def tabulate(systems: Sequence[Figures], metrics: Sequence[str] = ()) -> list[Table]:
    """Lays out `Comparison.as_json()`, with its `metrics` beside ROUGE. Empty tables are left out."""
    first, *others = systems
    columns = {key: label for key, label in LABELS.items() if key in first} | {name: name for name in metrics}
    title = f"{'Means' if metrics else 'F1'} [95% interval] on {first['examples']:,} articles"
    against = f"Difference from {first['system']} [95% interval], by paired bootstrap"
    tables = [_table(title, columns, systems, _with_interval), _table(against, columns, others, _difference)]
    if "rouge1_recall_interval" in first:
        recalls = {f"{metric}_recall": label for metric, label in LABELS.items()}
        tables += [
            _table("Recall within the byte limit", recalls, systems, _with_interval),
            _table(f"{against}, in recall", recalls, others, _difference),
        ]
    tables.append(_table("Length, repeats and copying", _MEASURES, systems, _measure))
    return [table for table in tables if table.rows]


def _table(title: str, columns: Mapping[str, str], systems: Sequence[Figures], cell: Cell) -> Table:
    rows = [[figures["system"], *(cell(figures, key) for key in columns)] for figures in systems]
    return Table(title, ["system", *columns.values()], rows)


def _difference(figures: Figures, metric: str) -> str:
    return f"{_with_interval(figures, f'{metric}_difference', '+')} p={figures[f'{metric}_p_value']:.3f}"


def _measure(figures: Figures, key: str) -> str:
    return format(figures[key], ".1f" if key == "length" else ".1%")


def _with_interval(figures: Figures, key: str, sign: str = "") -> str:
    style = f"{sign}.{2 if key.startswith(tuple(LABELS)) else 3}f"
    low, high = figures[f"{key}_interval"]
    return f"{figures[key]:{style}} [{low:{style}}, {high:{style}}]"
