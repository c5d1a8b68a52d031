"""From a checkpoint to a Keras model."""

import logging
from collections.abc import Mapping, Set
from dataclasses import replace
from itertools import accumulate

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config
from pgbidir.data.vocab import Vocab
from pgbidir.errors import UserError
from pgbidir.layers import Projection
from pgbidir.layers.kernels import Kernels
from pgbidir.models import Model
from pgbidir.registry import MODELS
from pgbidir.special import UNK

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


def warm_start(model: Model, donor: Checkpoint, unk_shares: np.ndarray | None = None) -> None:
    """Takes the weights that fit, and lists those that do not. `unk_shares` come with a larger vocabulary."""
    if unk_shares is not None:
        donor = replace(donor, weights=_with_new_words(model, donor, unk_shares))
    problems = misfits(model, donor.weights)
    fitting = {name: value for name, value in donor.weights.items() if name not in problems}
    model.assign(fitting)
    log.info("Took %d of %d weights from %s", len(fitting), len(model.weights), donor.path)
    ours, theirs = model.named_weights().keys(), donor.weights.keys()
    if fresh := ours - theirs:
        log.info("These start afresh, since it lacks them: %s", _listed(fresh, theirs))
    if spare := theirs - ours:
        log.warning("Not taken, since this model has no place for them: %s", _listed(spare, ours))
    for name in sorted(problems.keys() & ours & theirs):
        log.warning("Not taken: its %s %s", name, problems[name])


def _listed(names: Set[str], others: Set[str]) -> str:
    """Joins weights' names. A layer that has none of the `others` stands for all of its own."""

    def shortest(name: str) -> str:
        layers = accumulate(f"{part}/" for part in name.split("/")[:-1])
        whole = (f"{layer}*" for layer in layers if not any(other.startswith(layer) for other in others))
        return next(whole, name)

    return ", ".join(sorted(set(map(shortest, names))))


def _with_new_words(model: Model, donor: Checkpoint, unk_shares: np.ndarray) -> dict[str, np.ndarray]:
    """Grows the donor's weights that have a row for each word.

    A new word starts as the [UNK] that it was, so the model reads as before. As outputs, the new words and
    [UNK] divide what [UNK] had, by these shares.
    """
    old, new, weights = len(donor.vocab), model.config.vocab_size, dict(donor.weights)
    biases = [id(layer.bias) for layer in model.all_layers() if isinstance(layer, Projection)]
    for name, weight in model.named_weights().items():
        if name in weights and weights[name].shape[:1] == (old,) and weight.shape[:1] == (new,):
            weights[name] = weights[name][[*range(old), *[UNK] * (new - old)]]
            if id(weight) in biases:
                weights[name][[UNK, *range(old, new)]] += np.log(unk_shares)
    return weights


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
