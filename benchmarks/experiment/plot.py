"""Validation loss against steps."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from pgbidir.checkpoint.experiment import Experiment


def plot_losses(runs: Mapping[str, Path], path: Path) -> None:
    """The forward decoder's loss without the coverage term, which is the one that all models have."""
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.add_subplot(xlabel="step", ylabel="forward decoder's validation loss")
    for label, folder in runs.items():
        experiment = Experiment(folder)
        events = EventAccumulator(str(experiment.best.folder)).Reload().Scalars("forward_loss")
        losses = {event.step: event.value for event in events}  # a resumed run may repeat a step
        (line,) = axes.plot(*zip(*sorted(losses.items()), strict=True), label=label)
        if (latest := experiment.latest.peek()) and (start := latest.progress.coverage_since):
            axes.axvline(start, color=line.get_color(), linestyle=":", linewidth=1)
    axes.legend(title="coverage starts at the dotted line", frameon=False)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)
