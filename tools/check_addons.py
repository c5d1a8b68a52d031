"""Checks our attention and sequence loss against tensorflow-addons: `make check-addons`.

tensorflow-addons needs TensorFlow 2.15, so the two sides run in two environments and meet in a file:

    python tools/check_addons.py write FILE.npz     with pgbidir installed
    python tools/check_addons.py check FILE.npz     with tensorflow-addons installed
"""

import sys
from collections.abc import Mapping

import numpy as np

TOLERANCE = 1e-5
MODELS = {"baseline": {"pointer_gen": False}, "pointer": {}, "coverage": {"coverage": True}}
SIZES = {"vocab_size": 30, "emb_dim": 8, "hidden_dim": 12}


def write(path: str) -> None:
    arrays = {f"{model}/{name}": array for model in MODELS for name, array in our_side(model).items()}
    np.savez(path, allow_pickle=False, **arrays)


def our_side(model: str) -> dict[str, np.ndarray]:
    """A random model on a ragged batch: what a search's steps give, and the loss that training lowers."""
    from pgbidir import Config
    from pgbidir.data.examples import Example, make_batch
    from pgbidir.models.pointer_generator import PointerGenerator
    from pgbidir.special import START

    random, config = np.random.default_rng(0), Config.create(**SIZES, **MODELS[model])
    network = PointerGenerator(config)
    weights = {name: random.normal(0, 0.5, value.shape) for name, value in network.values().items()}
    network.assign({name: value.astype(np.float32) for name, value in weights.items()})
    sources = [random.integers(4, config.vocab_size, length).tolist() for length in (11, 6, 3)]
    batch = make_batch([Example(source, source[::2]) for source in sources], rows=3, positions=11, steps=7)

    ((state, memory),) = network.encode_for_search(batch.source, batch.source_lengths)
    targets, steps = batch.targets[:, 0], []
    for last_ids in [np.full(len(sources), START, np.int32), *targets.T[:-1]]:
        coverage = state.attention["coverage"]
        log_probs, state, (*_, attention) = network.decoders[0].step(network.embed(last_ids), state, memory)
        steps.append((np.hstack(state.cell), coverage, attention, state.context, log_probs))
    names = ("state", "coverage", "attention", "context", "log_probs")
    loss = network.as_graph(lambda batch: network.figures(batch, False, config.coverage)["loss"])(batch)
    return {
        **{name: np.stack(arrays) for name, arrays in zip(names, zip(*steps, strict=True), strict=True)},
        **{name.removeprefix("forward/attention/"): value for name, value in network.values().items()},
        "memory": np.asarray(memory.values),
        "source_lengths": batch.source_lengths,
        "targets": targets,
        "target_lengths": batch.target_lengths,
        "loss": np.asarray(loss),
    }


def check(path: str) -> None:
    arrays, largest = np.load(path), []
    for model in MODELS:
        ours = {name.split("/", 1)[1]: arrays[name] for name in arrays if name.startswith(f"{model}/")}
        attention = np.stack([their_attention(ours, step) for step in range(len(ours["state"]))])
        context = np.einsum("tbs,bsa->tba", attention, ours["memory"])
        for name, theirs in {
            "attention": attention,
            "context": context,
            "loss": their_loss(ours, model),
        }.items():
            largest.append(np.abs(theirs - ours[name]).max())
            print(f"{model} {name}: largest difference {largest[-1]:.1e}")
    if not np.max(largest) <= TOLERANCE:
        sys.exit(f"The two sides differ by more than {TOLERANCE}")


def their_attention(ours: Mapping[str, np.ndarray], step: int) -> np.ndarray:
    """BahdanauAttention has no bias and no coverage, so each enters as one more input feature."""
    import tensorflow_addons as tfa

    query = np.pad(ours["state"][step], [(0, 0), (0, 1)], constant_values=1)
    memory = np.dstack([ours["memory"], ours["coverage"][step]])
    layer = tfa.seq2seq.BahdanauAttention(len(ours["v"]), memory, ours["source_lengths"])
    inputs = [query, np.zeros_like(ours["coverage"][step])]
    layer(inputs)  # builds its weights
    layer.query_layer.set_weights([np.vstack([ours["query/kernel"], ours["query/bias"]])])
    layer.memory_layer.set_weights([np.vstack([ours["w_h"], ours.get("w_c", 0 * ours["v"])])])
    layer.attention_v.assign(ours["v"])
    layer.setup_memory(memory, ours["source_lengths"])
    return layer(inputs)[0].numpy()


def their_loss(ours: Mapping[str, np.ndarray], model: str) -> np.ndarray:
    """The mean over the batch's tokens for the baseline, and else over the examples' own means."""
    import tensorflow as tf
    import tensorflow_addons as tfa

    logits, targets = ours["log_probs"].transpose(1, 0, 2), ours["targets"]
    mask = tf.sequence_mask(ours["target_lengths"], targets.shape[1], tf.float32)
    loss = tfa.seq2seq.sequence_loss(
        tf.constant(logits),
        tf.constant(targets),
        mask,
        average_across_timesteps=True,
        average_across_batch=model == "baseline",
    )
    return loss.numpy().mean()


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("write", "check"):
        sys.exit(__doc__)
    (write if sys.argv[1] == "write" else check)(sys.argv[2])
