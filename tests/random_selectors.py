"""Tiny selectors with random weights. What holds for them does not hang on the model that ships."""

from functools import cache

import numpy as np

from pgbidir import Config, Summarizer, bundled
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.selecting import network
from pgbidir.selecting.features import SENTENCE_FEATURES, WORD_FEATURES
from pgbidir.systems.trained import Trained


def weights(config, seed=0):
    """Returns weights that all count, by the names that `network` knows. It needs no TensorFlow."""
    draw, shapes = np.random.default_rng(seed), {"embedding/embeddings": (config.vocab_size, config.emb_dim)}
    for name, (inputs, outputs, _) in network.dense_layers(config).items():
        shapes |= {f"{name}/kernel": (inputs, outputs), f"{name}/bias": (outputs,)}
    found = {name: draw.normal(0, 0.5 / min(shape[0], 64) ** 0.5, shape) for name, shape in shapes.items()}
    if config.linear_selector:
        shapes = (config.vocab_size, 2), (SENTENCE_FEATURES,), (WORD_FEATURES + 3, 3)
        linear = [*(draw.normal(0, 0.2, shape) for shape in shapes), np.array(0.3)]
        found |= zip(network.LINEAR_WEIGHTS, linear, strict=True)
    return {name: one.astype(np.float32) for name, one in found.items()}


@cache
def checkpoint(seed=0, structure=True, **settings):
    """It knows the words of news, so that the words that point are found."""
    vocab = load_checkpoint(bundled.NEWS).vocab
    usual = {"model": "selector", "tokenizer": "split_hyphens", "faithful": "shortened"}
    sizes = {"vocab_size": len(vocab), "emb_dim": 6, "selector_dim": 8}
    config = Config(structure=structure, **usual | sizes | settings)
    return Checkpoint(config, vocab, {f"selector/{name}": one for name, one in weights(config, seed).items()})


@cache
def summarizer(seed=0, **settings):
    return Summarizer(Trained(found := checkpoint(seed, **settings), found.config))
