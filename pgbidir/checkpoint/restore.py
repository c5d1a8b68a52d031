"""From a checkpoint to a network."""

import logging
from collections.abc import Mapping

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config
from pgbidir.errors import UserError
from pgbidir.models.pointer_generator import PointerGenerator

log = logging.getLogger(__name__)


def restore_model(checkpoint: Checkpoint, config: Config) -> PointerGenerator:
    """`config` may add coverage: w_c then stays zero, and the network computes what it did before."""
    network = PointerGenerator(config, config.tuned)
    for name, problem in misfits(network, checkpoint.weights).items():
        if checkpoint.config.coverage or not name.endswith("/w_c"):
            raise UserError(f"{checkpoint.path}: its weight {name} {problem}: use another checkpoint")
    network.assign(checkpoint.weights)
    return network


def warm_start(network: PointerGenerator, donor: Checkpoint) -> None:
    """Takes the weights that fit, and lists those that do not."""
    problems = misfits(network, donor.weights)
    fitting = {name: value for name, value in donor.weights.items() if name not in problems}
    network.assign(fitting)
    log.info("Took %d of %d weights from %s", len(fitting), len(network.weights), donor.path)
    if fresh := [name for name in problems if name not in donor.weights]:
        log.info("These start afresh, since it lacks them: %s", ", ".join(fresh))
    for name in sorted(problems.keys() & donor.weights.keys()):
        log.warning("Not taken: its %s %s", name, problems[name])


def misfits(network: PointerGenerator, weights: Mapping[str, np.ndarray]) -> dict[str, str]:
    """What is wrong with each of the weights that `network` cannot take, or needs and does not get."""
    wanted = {name: tuple(weight.shape) for name, weight in network.named_weights().items()}
    problems = {name: "is missing" for name in wanted if name not in weights}
    for name, value in weights.items():
        if name not in wanted:
            problems[name] = "has no place in this model"
        elif value.shape != wanted[name]:
            problems[name] = f"has the shape {value.shape}, not {wanted[name]}"
    return problems
