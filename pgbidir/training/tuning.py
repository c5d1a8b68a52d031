"""Tuning for ROUGE, on validation data, the few weights that only a search reads, such as ABS+'s."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from statistics import fmean

import numpy as np

from pgbidir.checkpoint import native
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.models import Model
from pgbidir.training.preparation import Job
from pgbidir.training.validation import Writer, mean_rouge

log = logging.getLogger(__name__)

_ARTICLES = 500  # each trial decodes them all
_STRIDES = (1.0, 0.5, 0.25)
_FARTHEST = 8.0  # a bonus past this overrules the network, and so the search ends

Point = tuple[float, ...]


def tune_for_rouge(model: Model, job: Job, experiment: Experiment) -> dict[str, list[float]]:
    """Gives the experiment's best checkpoint the search weights with the best mean of the three F1 scores."""
    if not job.validation:
        log.warning(
            "--model=%s is tuned on validation data: run this again with --val_path", job.config.model
        )
        return {}
    checkpoint, _ = experiment.chosen(optimizer=True)
    assert checkpoint
    model.assign(checkpoint.weights)
    writer = Writer(model, job.validation, job.vocab, _ARTICLES, job.config)
    references = [reference for _, reference in writer.pairs]

    def assign(point: Point) -> None:
        for weight in model.search_weights():
            weight.assign(np.reshape(point, weight.shape))

    @cache
    def merit(point: Point) -> float:
        assign(point)
        return fmean(mean_rouge(writer(), references).values())

    log.info("Tuning the search on %d validation articles", len(references))
    zeros = (0.0,) * int(np.prod(model.search_weights()[0].shape))
    assign(best := climb(merit, zeros))
    native.write(replace(checkpoint, weights=model.values()), checkpoint.path)
    log.info("The weights %s take the mean ROUGE from %.2f to %.2f", best, *map(merit, (zeros, best)))
    return {"search_weights": list(best)}


def climb(merit: Callable[[Point], float], point: Point) -> Point:
    """Moves one coordinate at a time for as long as `merit` rises, in ever shorter strides."""
    for stride in _STRIDES:
        for i in range(len(point)):
            for step in (stride, -stride):
                while abs(point[i] + step) <= _FARTHEST:
                    moved = (*point[:i], point[i] + step, *point[i + 1 :])
                    if merit(moved) <= merit(point):
                        break
                    point = moved
    return point
