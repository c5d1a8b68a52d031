"""A task that a tiny model learns in seconds: copy a name that it has never seen."""

import json
import random
import string

FILLER = ["rain", "fell", "on", "a", "quiet", "town", "and", "river", "rose", "by", "old", "mill"]

TINY = {
    "emb_dim": 8,
    "hidden_dim": 8,
    "vocab_size": 22,
    "batch_size": 4,
    "min_dec_steps": 1,
    "max_dec_steps": 10,
}
COPIER = TINY | {
    "emb_dim": 24,
    "hidden_dim": 24,
    "batch_size": 16,
    "bidirectional": True,
    "search": "bbs",
    "coverage": True,
    "cov_loss_wt": 0.1,
    "optimizer": "adam",
    "lr": 0.01,
    "rand_unif_init_mag": 0.2,
    "trunc_norm_init_std": 0.2,
    "max_steps": 300,
}


def pairs(count, seed=0):
    """Raw (article, summary) pairs, such as "Rain on captain Qzvbt old mill sailed." and "Qzvbt sailed."."""
    generator = random.Random(seed)
    for _ in range(count):
        name = "".join(generator.choices(string.ascii_lowercase, k=6)).capitalize()
        verb = generator.choice(["sailed", "landed"])
        before, after = (generator.choices(FILLER, k=generator.randint(1, 6)) for _ in range(2))
        yield (
            " ".join([before[0].capitalize(), *before[1:], "captain", name, *after, verb]) + ".",
            f"{name} {verb}.",
        )


def write_pairs(path, count, seed=0):
    lines = (json.dumps({"article": article, "summary": summary}) for article, summary in pairs(count, seed))
    path.write_text("".join(f"{line}\n" for line in lines))
    return path
