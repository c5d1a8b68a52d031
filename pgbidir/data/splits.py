"""Which records of a corpus are for training, validation and testing."""

import hashlib
import logging
import random
from collections.abc import Sequence
from pathlib import Path

from pgbidir.errors import UserError
from pgbidir.text.readers import read_lines

log = logging.getLogger(__name__)

PARTS = ("train", "val", "test")

Split = dict[str, list[int]]  # each part's rows, in the order that they are written in


def seeded_split(count: int, val_fraction: float, test_fraction: float, seed: int) -> Split:
    """Each part keeps the corpus's order, and one that is asked for gets at least one record."""
    val, test = (max(1, round(count * share)) if share else 0 for share in (val_fraction, test_fraction))
    rows = list(range(count))
    random.Random(seed).shuffle(rows)
    # The test set comes first, so that another --val_fraction leaves it as it is.
    drawn = {"train": rows[test + val :], "val": rows[test : test + val], "test": rows[:test]}
    return {part: sorted(rows) for part, rows in drawn.items()}


class UrlLists:
    """CNN/Daily Mail's official split. A story is named by the SHA-1 of its URL."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names = {part: _story_names(folder / f"all_{part}.txt") for part in PARTS}

    def split(self, names: Sequence[str]) -> Split:
        """Splits in the lists' order, which is that of See et al.'s files and published outputs."""
        rows = {name: row for row, name in enumerate(names)}
        parts = {part: [rows[name] for name in self._names[part] if name in rows] for part in PARTS}
        used = set().union(*parts.values())
        if not used:
            raise UserError(
                f"{self._folder}: lists none of the records: each needs the SHA-1 of its URL as its file "
                "name or id; for other data, use --val_fraction and --test_fraction"
            )
        if len(used) < len(names):
            log.warning(f"{len(names) - len(used):,} records are left out: repeated, or in no URL list")
        for part in PARTS:
            if missing := len(self._names[part]) - len(parts[part]):
                log.warning(
                    f"{self._folder / f'all_{part}.txt'}: {missing:,} of its {len(self._names[part]):,} "
                    "stories are missing: for the published split, give --data_path both story folders"
                )
        return parts


def _story_names(path: Path) -> list[str]:
    urls = filter(None, map(str.strip, read_lines(path)))
    return [hashlib.sha1(url.encode(), usedforsecurity=False).hexdigest() for url in urls]
