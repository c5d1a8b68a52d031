"""From a checkpoint to a Keras model."""

import logging
from collections.abc import Mapping

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config
from pgbidir.data.vocab import Vocab
from pgbidir.errors import UserError
from pgbidir.layers.kernels import Kernels
from pgbidir.models import Model
from pgbidir.registry import MODELS

log = logging.getLogger(__name__)


def new_model(
    config: Config, vocab: Vocab | None = None, kernels: Kernels | None = None, dtype: str | None = "float32"
) -> Model:
    """Makes the model that `config` names. Only a `dtype` of None lets Keras's global policy change it."""
    return MODELS.load(config.model)(config, vocab, kernels, dtype=dtype)


def restore_model(
    checkpoint: Checkpoint, config: Config, kernels: Kernels | None = None, dtype: str | None = "float32"
) -> Model:
    """Makes the checkpoint's model. `config` may add coverage, which changes nothing until trained."""
    model = new_model(config, checkpoint.vocab, kernels, dtype)
    added = [] if checkpoint.config.coverage else list(map(id, model.coverage_weights()))
    for name, problem in misfits(model, checkpoint.weights).items():
        if id(model.named_weights().get(name)) not in added:
            raise UserError(f"{checkpoint.path}: its weight {name} {problem}: use another checkpoint")
    model.assign(checkpoint.weights)
    return model


def warm_start(model: Model, donor: Checkpoint) -> None:
    """Takes the weights that fit, and lists those that do not."""
    problems = misfits(model, donor.weights)
    fitting = {name: value for name, value in donor.weights.items() if name not in problems}
    model.assign(fitting)
    log.info("Took %d of %d weights from %s", len(fitting), len(model.weights), donor.path)
    if fresh := [name for name in problems if name not in donor.weights]:
        log.info("These start afresh, since it lacks them: %s", ", ".join(fresh))
    for name in sorted(problems.keys() & donor.weights.keys()):
        log.warning("Not taken: its %s %s", name, problems[name])


def misfits(model: Model, weights: Mapping[str, np.ndarray]) -> dict[str, str]:
    """Says what is wrong with each weight that `model` cannot take, or needs and does not get."""
    wanted = {name: tuple(weight.shape) for name, weight in model.named_weights().items()}
    problems = {name: "is missing" for name in wanted if name not in weights}
    for name, value in weights.items():
        if name not in wanted:
            problems[name] = "has no place in this model"
        elif value.shape != wanted[name]:
            problems[name] = f"has the shape {value.shape}, not {wanted[name]}"
    return problems
