"""The weights' first values, by the 2017 code's recipe."""

import zlib

import keras

from pgbidir.config import TrainConfig
from pgbidir.models.pointer_generator import PointerGenerator


def initialize(network: PointerGenerator, config: TrainConfig) -> None:
    for name, weight in network.named_weights().items():
        if not weight.trainable:
            continue
        # A seed for each name: adding a layer leaves the others' values as they were.
        seed = zlib.crc32(f"{config.seed}/{name}".encode()) >> 1
        weight.assign(_initializer(name, config, seed)(weight.shape))


def _initializer(name: str, config: TrainConfig, seed: int) -> keras.Initializer:
    if any(part in name for part in ("/embeddings", "/bridge_", "/projection/")):
        return keras.initializers.TruncatedNormal(stddev=config.trunc_norm_init_std, seed=seed)
    # With w_c at zero, a model computes the same until coverage is trained.
    if name.endswith(("/bias", "/w_c")):
        return keras.initializers.Zeros()
    if "encoder/" in name or "/cell/" in name:
        return keras.initializers.RandomUniform(-config.rand_unif_init_mag, config.rand_unif_init_mag, seed)
    return keras.initializers.GlorotUniform(seed)
