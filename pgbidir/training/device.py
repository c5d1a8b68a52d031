"""Choosing the kernels for the device that trains."""

import logging
from dataclasses import replace

import numpy as np
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.examples import Example, make_batch
from pgbidir.layers.kernels import GPU, PLAIN, Kernels, has_gpu
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.registry import MODELS
from pgbidir.runtime import using_tf32
from pgbidir.special import SPECIAL_WORDS
from pgbidir.training.objectives import Likelihood

log = logging.getLogger(__name__)

_TOLERANCE = 1e-4  # of a gradient's largest element


def device_kernels(config: Config) -> Kernels | None:
    """Returns a GPU's kernels if they give the plain results on it, and else None, for the usual ones."""
    if not (config.tuned and MODELS[config.model].generates and has_gpu()):
        return None
    with using_tf32(False):
        expected = _trial(PLAIN)
        for name, kernels in {"cuDNN's LSTM": GPU, "the joint loop": replace(GPU, cudnn=False)}.items():
            try:
                found = _trial(kernels)
            except tf.errors.OpError as error:
                log.warning("%s does not run on this GPU, and so is not used: %s", name, type(error).__name__)
                continue
            if all(map(_agree, found, expected)):
                return kernels
            log.warning("%s gives wrong results on this GPU, and so is not used", name)
    return None


def _trial(kernels: Kernels) -> list[np.ndarray]:
    """Returns the losses and gradients of a tiny model with two decoders, on articles of unequal lengths."""
    sizes = {"vocab_size": 20, "emb_dim": 5, "hidden_dim": 6}
    config, random = Config.create(bidirectional=True, coverage=True, **sizes), np.random.default_rng(0)
    model = PointerGenerator(config, kernels=kernels, dtype="float32")
    weights = {name: weight.value for name, weight in model.named_weights().items()}
    model.assign({name: random.normal(0, 0.5, weight.shape) for name, weight in weights.items()})
    sources = [
        random.integers(len(SPECIAL_WORDS), config.vocab_size, length).tolist() for length in (9, 4, 1)
    ]
    batch = make_batch([Example(source, source[::2]) for source in sources], 4, 9, 7)
    return list(map(np.asarray, tf.nest.flatten(Likelihood(model, weights, config).gradients(batch, True))))


def _agree(found: np.ndarray, expected: np.ndarray) -> bool:
    return bool(np.abs(found - expected).max() <= _TOLERANCE * max(np.abs(expected).max(), 0.01))
