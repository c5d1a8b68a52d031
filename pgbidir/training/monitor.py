"""What a running job shows: a progress bar, and figures and samples for TensorBoard."""

import statistics
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import tensorflow as tf

from pgbidir.checkpoint.experiment import Experiment
from pgbidir.files import make_folder, tensorflow_writing_to
from pgbidir.terminal import ProgressBar

_Summary = tf.compat.v1.Summary
_TEXT = {"plugin_data": {"plugin_name": "text"}}


class EventWriter:
    """Writes TensorBoard events, one record a step: cheaper than tf.summary.scalar, and needs no plugin."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        make_folder(folder)
        with tensorflow_writing_to(self.folder):
            self._writer = tf.summary.create_file_writer(str(folder), flush_millis=10_000)

    def scalars(self, figures: Mapping[str, float], step: int) -> None:
        self._write([{"tag": tag, "simple_value": value} for tag, value in figures.items()], step)

    def texts(self, texts: Mapping[str, str], step: int) -> None:
        tensors = {tag: tf.make_tensor_proto(text.encode(errors="replace")) for tag, text in texts.items()}
        self._write([{"tag": tag, "tensor": tensors[tag], "metadata": _TEXT} for tag in tensors], step)

    def flush(self) -> None:
        with tensorflow_writing_to(self.folder):
            self._writer.flush()

    def close(self) -> None:
        # On a full disk, this failure would hide the one that matters.
        with suppress(tf.errors.OpError):
            self._writer.close()

    def _write(self, values: list[dict], step: int) -> None:
        with tensorflow_writing_to(self.folder), self._writer.as_default():
            tf.summary.experimental.write_raw_pb(_Summary(value=values).SerializeToString(), step)


class Monitor:
    """Shows each step on the progress bar, and writes steps and validations for TensorBoard."""

    def __init__(self, experiment: Experiment, step: int, deadline: float | None) -> None:
        self._experiment = experiment
        self._writers: dict[Path, EventWriter] = {}
        self._bar = ProgressBar("training", "step", done=step, deadline=deadline)
        self._means: dict[str, float] = {}
        self._seconds: deque[float] = deque(maxlen=100)

    def stepped(
        self, step: int, last_step: int | None, results: Mapping[str, float], examples: float, seconds: float
    ) -> None:
        self._seconds.append(seconds)
        speed = {"examples_per_second": examples / seconds}
        self._writer(self._experiment.latest.folder).scalars({**results, **speed}, step)
        # One batch's loss jumps about too much to read.
        for name in (name for name in ("loss", "coverage_loss", "reward") if name in results):
            mean = self._means.get(name) or results[name]
            self._means[name] = mean + 0.1 * (results[name] - mean)
        note = ", ".join(f"{name} {mean:.3f}" for name, mean in self._means.items() if mean)
        self._bar.show(step, last_step, note)

    def validated(self, step: int, figures: Mapping[str, float], samples: Mapping[str, str]) -> None:
        writer = self._writer(self._experiment.best.folder)
        writer.scalars(figures, step)
        writer.texts(samples, step)
        writer.flush()  # or they would wait for the next validation

    def figures(self) -> dict[str, float]:
        """Returns the running means, and the median time of the last hundred steps."""
        return self._means | {"seconds_per_step": statistics.median(self._seconds)} if self._seconds else {}

    def close(self) -> None:
        self._bar.close()
        for writer in self._writers.values():
            writer.close()

    def _writer(self, folder: Path) -> EventWriter:
        if folder not in self._writers:
            self._writers[folder] = EventWriter(folder)
        return self._writers[folder]
