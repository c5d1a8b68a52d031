"""What a running job shows: a progress bar, and scalars for TensorBoard."""

import time
from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf

from pgbidir.files import make_folder
from pgbidir.terminal import ProgressBar


class Board:
    def __init__(self, folder: Path) -> None:
        make_folder(folder)
        self._writer = tf.summary.create_file_writer(str(folder), flush_millis=10_000)

    def scalars(self, figures: Mapping[str, float], step: int) -> None:
        with self._writer.as_default(step):
            for name, value in figures.items():
                tf.summary.scalar(name, value)

    def close(self) -> None:
        self._writer.close()


class Monitor:
    def __init__(self, folder: Path, step: int, deadline: float | None) -> None:
        self.board = Board(folder)
        self._bar = ProgressBar("training", "step", done=step, deadline=deadline)
        self._means: dict[str, float] = {}
        self._seconds: list[float] = []

    def stepped(
        self, step: int, last_step: int | None, results: Mapping[str, float], examples: float, began: float
    ) -> None:
        seconds = time.monotonic() - began
        self._seconds = [*self._seconds[-99:], seconds]
        self.board.scalars({**results, "examples_per_second": examples / seconds}, step)
        # One batch's loss jumps about too much to read.
        for name in ("loss", "coverage_loss"):
            mean = self._means.get(name) or results[name]
            self._means[name] = mean + 0.1 * (results[name] - mean)
        note = ", ".join(f"{name} {mean:.3f}" for name, mean in self._means.items() if mean)
        self._bar.show(step, last_step, note)

    def figures(self) -> dict[str, float]:
        """The running means, and the median time of the last hundred steps."""
        if not self._seconds:
            return {}
        return self._means | {"seconds_per_step": sorted(self._seconds)[len(self._seconds) // 2]}

    def close(self) -> None:
        self._bar.close()
        self.board.close()
