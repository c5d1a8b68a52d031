"""Choosing the kernels for the device that trains."""

import logging
import re
import textwrap
from dataclasses import replace

import numpy as np
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.examples import Example, make_batch
from pgbidir.errors import UserError
from pgbidir.layers.kernels import GPU, PLAIN, TUNED, Kernels, has_gpu
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.registry import MODELS
from pgbidir.runtime import using_tf32, warn_of_unusable_gpu
from pgbidir.special import SPECIAL_WORDS
from pgbidir.training.objectives import Likelihood

log = logging.getLogger(__name__)

_TOLERANCE = 1e-4  # of a gradient's largest element
# What TensorFlow puts around an error's cause: the Python stack that made the op, and the names of nodes.
_WHERE = re.compile(
    r"(?s)\AGraph execution error.*(\n  File [^\n]*|<stack traces unavailable>)|\[\[.*?]]|\[Op:.*?]|{{.*?}}"
)


def device_kernels(config: Config) -> Kernels | None:
    """Returns the fastest kernels that give the plain results on the GPU. With no GPU, None: the usual."""
    if not has_gpu():
        warn_of_unusable_gpu()
        return None
    if not config.tuned:
        return None
    choices = {"XLA": TUNED}
    if MODELS[config.model].generates:
        choices = {"cuDNN's LSTM": GPU, "XLA": replace(GPU, cudnn=False)}
    with using_tf32(False):
        try:
            expected = _trial(PLAIN)
        except tf.errors.OpError as error:
            raise UserError(
                f"TensorFlow does not run on this GPU ({_cause(error)}): see that it has free memory and "
                "that pgbidir's [gpu] extra is installed, or set CUDA_VISIBLE_DEVICES=-1 to train on the CPU"
            ) from error
        for name, kernels in choices.items():
            try:
                found = _trial(kernels)
            except tf.errors.OpError as error:
                log.warning(
                    "training does without %s, whose trial failed on this GPU: %s", name, _cause(error)
                )
                continue
            if all(map(_agree, found, expected)):
                return kernels
            log.warning("training does without %s, whose trial gave wrong results on this GPU", name)
    return PLAIN


def _cause(error: tf.errors.OpError) -> str:
    return textwrap.shorten(f"{type(error).__name__}: {_WHERE.sub('', error.message)}", 300)


def _trial(kernels: Kernels) -> list[np.ndarray]:
    """Returns the losses and gradients of a tiny model with two decoders.

    One graph takes a batch with no short article, and then a padded one of the same shape. TensorFlow sets
    cuDNN up from a graph's first batch, so this is the order that can fail.
    """
    sizes = {"vocab_size": 20, "emb_dim": 5, "hidden_dim": 6}
    config, random = Config.create(bidirectional=True, coverage=True, **sizes), np.random.default_rng(0)
    model = PointerGenerator(config, kernels=kernels, dtype="float32")
    weights = {name: weight.value for name, weight in model.named_weights().items()}
    model.assign({name: random.normal(0, 0.5, weight.shape) for name, weight in weights.items()})
    gradients = Likelihood(model, weights, config).gradients
    results: list[np.ndarray] = []
    for lengths in (9, 9, 9, 9), (9, 4, 1):
        sources = [random.integers(len(SPECIAL_WORDS), config.vocab_size, n).tolist() for n in lengths]
        batch = make_batch([Example(source, source[::2]) for source in sources], 4, 9, 7)
        results += map(np.asarray, tf.nest.flatten(gradients(batch, True)))
    return results


def _agree(found: np.ndarray, expected: np.ndarray) -> bool:
    return bool(np.abs(found - expected).max() <= _TOLERANCE * max(np.abs(expected).max(), 0.01))
