"""Small networks with random weights, and random examples for them."""

import numpy as np
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.examples import Example, make_batch, number_source
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.special import UNK

V, T = 30, 7

VARIANTS = {
    "baseline": {"pointer_gen": False},
    "see": {"coverage": True},
    "rev": {"bidirectional": True, "wiring": "rev", "coverage": True},
    "crossed": {"bidirectional": True, "wiring": "crossed", "coverage": True},
    "norev_shared": {"bidirectional": True, "wiring": "norev", "share_projection": True},
    "both_tied": {"bidirectional": True, "tie_embedding": True, "coverage": True, "gamma": 0.4},
    "gru_no_attention": {"cell": "gru", "attention": "none", "bidirectional": True},
    "local": {
        "attention": "local",
        "local_radius": 2,
        "coverage": True,
        "bidirectional": True,
        "wiring": "rev",
    },
    "local_switch": {"attention": "local", "local_radius": 3, "pointer": "switch", "features": "idf,ner"},
    "hierarchical": {"attention": "hierarchical", "bidirectional": True, "wiring": "rev", "features": "tf"},
    "all_parts": {
        "cell": "gru",
        "attention": "hierarchical",
        "pointer": "switch",
        "features": "pos,ner,tf,idf",
        "coverage": True,
        "bidirectional": True,
    },
}


def network(tuned=False, kernels=None, **settings):
    """Its weights are wide and none is zero, so that a wrong or missing term shows."""
    config = Config.create(
        **{"vocab_size": V, "emb_dim": 5, "hidden_dim": 6, "max_dec_steps": T} | settings, tuned=tuned
    )
    built, random = PointerGenerator(config, kernels=kernels), np.random.default_rng(0)
    built.assign(
        {name: random.normal(0, 0.5, weight.shape) for name, weight in built.named_weights().items()}
    )
    tables = {"features/tf_edges": np.linspace(0.01, 0.9, 49), "features/idf_buckets": np.arange(V) * 7 % 50}
    built.assign({name: tables[name] for name in tables if name in built.named_weights()})
    return built


def examples(count, pointer=True, seed=0):
    """With repeated and unknown words, one-word articles, and summaries on both sides of the limit."""
    random, made = np.random.default_rng(seed), []
    for index in range(count):
        words = random.integers(4, V + 12, 1 + 4 * index % 11).tolist()
        ids = [word if word < V else UNK for word in words]
        source = number_source(words, ids, V)[0] if pointer else ids
        made.append(
            Example(
                source, random.choice([*source, *source, UNK, 5, 17, V - 1], (T + 3 * index) % 10).tolist()
            )
        )
    return made


def examples_for(config, count):
    """With the source_features that this model reads."""
    random = np.random.default_rng(1)

    def source_features(name, words):
        begins = random.random(words) < 0.4
        return np.cumsum(begins) - begins[0] if name == "sentence" else random.integers(0, 9, words)

    return [
        one._replace(
            source_features=np.transpose(
                [source_features(name, len(one.source)) for name in config.source_features]
            )
        )
        if config.source_features
        else one
        for one in examples(count, config.pointer_gen)
    ]


def padded(examples, positions):
    """What a network encodes."""
    batch = make_batch(examples, len(examples), positions, T)
    return map(tf.constant, (batch.source, batch.source_lengths, batch.source_features))
