"""Trains the network of `pgbidir.selecting.pointers` on what tools/label_pointers.py has marked.

python tools/train_pointers.py pointers.jsonl checkpoints/pointers.npz
"""

import json
import random
import sys
from collections import Counter
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from pgbidir.data.vocab import Vocab
from pgbidir.layers import arrays as tensors
from pgbidir.selecting import arrays, pointers

WORDS, EMBEDDING, HIDDEN, MARKS = 6000, 24, 64, 16
PASSES, TOKENS_A_STEP, HELD_OUT = 6, 2000, 300
FORGETTING = 0.05  # of the rarer words in training, since a summarizing model may not know them


def example(document: dict, vocab: Vocab, table: np.ndarray) -> tuple[pointers.Inputs, np.ndarray]:
    sentences = document["sentences"]
    numbers = np.arange(len(sentences)).repeat([len(one) for one in sentences])
    tokens = pointers.Tokens(vocab.numbered([word for one in sentences for word in one]), numbers, numbers)
    return pointers.Reader(arrays, tokens, table).inputs(tokens), np.float32(document["labels"])


def batches(examples: list) -> list[tuple]:
    """Lays examples end to end, about TOKENS_A_STEP at a time."""
    found, ends = [], np.cumsum([len(labels) for _, labels in examples]) // TOKENS_A_STEP
    for part in np.split(np.arange(len(examples)), np.flatnonzero(np.diff(ends)) + 1):
        inputs, labels = zip(*(examples[index] for index in part), strict=True)
        offsets = np.cumsum([0, *map(len, labels)], dtype=np.int32)
        inputs = [one._replace(starts=one.starts + at) for one, at in zip(inputs, offsets, strict=False)]
        found.append((*map(np.concatenate, zip(*inputs, strict=True)), np.concatenate(labels)))
    return found


def main(source: Path, output: Path) -> None:
    keras.utils.set_random_seed(0)
    documents = [json.loads(line) for line in source.read_text(encoding="utf-8").splitlines()]
    random.shuffle(documents)
    counts = Counter(
        word for one in documents for word in {token for own in one["sentences"] for token in own}
    )
    known = sorted((word for word in counts if "’" not in word), key=lambda word: (-counts[word], word))[
        :WORDS
    ]
    vocab = Vocab([*known, *(word for word in counts if "’" in word)])
    table = pointers.own_ids(vocab.words, known)
    examples = [example(one, vocab, table) for one in documents]
    held_out, examples = batches(examples[:HELD_OUT]), examples[HELD_OUT:]

    layers = {
        "window": ((len(pointers.REACH) + 1) * EMBEDDING + pointers.FLAGS, HIDDEN),
        "marks": (HIDDEN, MARKS),
        "hidden": (HIDDEN + MARKS, HIDDEN),
        "kinds": (HIDDEN, len(pointers.KINDS)),
    }
    weights = {"embeddings": tf.Variable(keras.random.normal((WORDS + 2, EMBEDDING), stddev=0.1))}
    for name, shape in layers.items():
        weights[f"{name}/kernel"] = tf.Variable(keras.initializers.GlorotUniform()(shape))
        weights[f"{name}/bias"] = tf.Variable(tf.fill(shape[1:], -3.0 * (name in ("marks", "kinds"))))
    rate = keras.optimizers.schedules.PolynomialDecay(0.01, PASSES * len(batches(examples)), 0)
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.02)

    @tf.function(reduce_retracing=True, autograph=False)
    def step(words: tf.Tensor, flags: tf.Tensor, starts: tf.Tensor, labels: tf.Tensor) -> None:
        words = tf.where((words > 500) & (tf.random.uniform(tf.shape(words)) < FORGETTING), 0, words)
        with tf.GradientTape() as tape:
            logits = pointers.logits(tensors, weights, pointers.Inputs(words, flags, starts))
            loss = tf.reduce_sum(tf.nn.sigmoid_cross_entropy_with_logits(labels, logits)) / 100
        variables = list(weights.values())
        optimizer.apply(list(map(tf.convert_to_tensor, tape.gradient(loss, variables))), variables)

    for _ in range(PASSES):
        random.shuffle(examples)
        for batch in batches(examples):
            step(*batch)
        values = {name: one.numpy() for name, one in weights.items()}
        found = (
            np.concatenate([pointers.logits(arrays, values, pointers.Inputs(*one[:3])) for one in held_out])
            > 0
        )
        marked = np.concatenate([one[3] for one in held_out]) > 0.5
        f1 = 2 * (found & marked).sum(axis=0) / (found.sum(axis=0) + marked.sum(axis=0))
        print(
            "F1 against the parser:", dict(zip(pointers.KINDS, f1.round(3).tolist(), strict=True)), flush=True
        )
    halves = {name: one.astype(np.float16) for name, one in values.items()}
    np.savez_compressed(output, words=np.array(known), **halves)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
