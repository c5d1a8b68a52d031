"""The metrics beside ROUGE: functions that `register_metric` has named, with a number for each summary."""

from collections.abc import Iterable, Sequence

import numpy as np

from pgbidir.errors import UserError
from pgbidir.extras import require_extra
from pgbidir.registry import METRICS

# A metric's name is its key in the results, which have these already.
_TAKEN = (
    "rouge1 rouge2 rougeL length repeated_trigrams copy_rate novel_1grams novel_2grams novel_3grams unk_rate "
    "examples system baseline index summary search checkpoint decode_dir p_gen seconds_per_article max_bytes"
)


def chosen(names: str | Iterable[str]) -> list[str]:
    """Returns the metrics that --metrics names beside ROUGE, once they are known to load."""
    listed = dict.fromkeys(
        filter(None, map(str.strip, names.split(",") if isinstance(names, str) else names))
    )
    for name in listed:
        if name not in METRICS:
            raise UserError(
                f"--metrics={name} does not exist: choose among {', '.join(METRICS)}, or add --plugins"
            )
        if name in _TAKEN.split():
            raise UserError(f"--metrics={name}: the results have a figure of that name: register yours anew")
    if "support" in listed:
        require_extra("support")
    return [name for name in listed if METRICS.load(name)]


def measure(
    name: str, summaries: Sequence[str], references: Sequence[Sequence[str]], articles: Sequence[str]
) -> np.ndarray:
    """Returns a metric's value for each summary."""
    if len(articles) != len(summaries):
        raise UserError(
            f"the metric {name} has {len(summaries):,} summaries but {len(articles):,} articles: "
            "give one article for each, in the same order"
        )
    values = np.array(list(METRICS.load(name)(summaries, references, articles)), float)
    if values.shape != (len(summaries),) or not np.isfinite(values).all():
        raise UserError(
            f"--metrics={name} did not give one finite number for each summary: mend its function"
        )
    return values
