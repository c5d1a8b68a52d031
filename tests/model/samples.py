"""Small networks with random weights, and random examples for them."""

import numpy as np

from pgbidir.config import Config
from pgbidir.data.examples import Example, number_source
from pgbidir.model.network import Network
from pgbidir.special import UNK

V, T = 30, 7

VARIANTS = {
    "baseline": {"pointer_gen": False},
    "see": {"coverage": True},
    "rev": {"bidirectional": True, "wiring": "rev", "coverage": True},
    "norev_shared": {"bidirectional": True, "wiring": "norev", "share_projection": True},
    "both_tied": {"bidirectional": True, "tie_embedding": True, "coverage": True, "gamma": 0.4},
}


def network(tuned=False, **settings):
    """Its weights are wide and none is zero, so that a wrong or missing term shows."""
    config = Config.create(**{"vocab_size": V, "emb_dim": 5, "hidden_dim": 6, "max_dec_steps": T} | settings)
    built, random = Network(config, tuned), np.random.default_rng(0)
    built.assign(
        {name: random.normal(0, 0.5, weight.shape) for name, weight in built.named_weights().items()}
    )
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
