"""Trains the network of `pgbidir.headlines.network` on what tools/parse_leads.py has parsed.

python tools/train_clauses.py reuters.jsonl cnndm.jsonl --val_path=val.jsonl --output=checkpoints/clauses.npz
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from label_clauses import SUBJECTS, Usage, Word, labelled, tree

from pgbidir.headlines import network
from pgbidir.headlines.network import ATTENTION_HEADS, FUTURE, LAYERS, REACH, ROLES, TENSES
from pgbidir.layers import arrays as tensors
from pgbidir.metrics.stemming import stem
from pgbidir.selecting import arrays

FEATURES, WIDTH, EMBEDDING, HIDDEN, ARC = 12_000, 128, 48, 192, 64
WORDS_A_STEP, RATE = 1500, 0.003
LOWERED = 0.08  # of the sentences in training, since some corpora have no capitals
FORGETTING = 0.08  # of the rarer words in training, so that unknown ones are read by their endings and shapes
FRAGMENTS = 0.15  # of the sentences, from which a verb phrase is taken
STEP = 2**-7  # weights are rounded to this, which halves their file


class Example(NamedTuple):
    """A sentence of N words; or a batch of them, all as long."""

    ids: Any  # [2, 3, N] its features, as it is written and in small letters
    heads: Any  # [N]
    roles: Any  # [N]
    tenses: Any  # [N]
    wanted: Any  # [N] 1 if its headline has the word, 0 if not, and -1 if it has no headline
    leads: Any  # []
    syntax: Any  # [N] the parser's tag and relation. Learning these too makes the rest more accurate


def read(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def with_fragments(corpus: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Adds some verb phrases without their subjects. They stand for "Edited by ..." and "Sign up for ..."."""
    for parsed in corpus:
        yield parsed
        verbs = [one for one in tree(parsed) if one.is_verb and not one.children(*SUBJECTS, "mark")]
        if verbs and random.random() < FRAGMENTS:
            verb = random.choice(verbs)
            start, end = verb.place, verb.phrase()[-1].place + 1
            parse = [
                [head - start if start <= head < end else 0, *rest]
                for head, *rest in parsed["parse"][start:end]
            ]
            if len(parse) > 2 and verb.tag in ("VB", "VBN", "VBG") and not parse[0][0]:
                parse[0][1], words = "ROOT", [verb.text.capitalize(), *parsed["words"][start + 1 : end]]
                yield {"words": words, "parse": parse, "is_lead": False, "headline": ""}


def features(parsed: dict[str, Any]) -> list[str]:
    words = arrays.texts(parsed["words"])
    return [*network.features(arrays, words), *network.features(arrays, arrays.lower(words))]


def wanted(words: list[Word], headline: str) -> list[float]:
    """Marks the words that ROUGE would find in the headline."""
    stems = {*map(stem, re.findall("[a-z0-9]+", headline.lower()))}
    parts = (["to"] if word.tense == FUTURE else re.findall("[a-z0-9]+", word.low) for word in words)
    return [sum(stem(part) in stems for part in own) / max(len(own), 1) if stems else -1 for own in parts]


def example(parsed: dict[str, Any], usage: Usage, id_of: dict[str, int], syntax: dict[str, int]) -> Example:
    words = labelled(parsed, usage)
    is_statement = any(one.head is one and one.children(*SUBJECTS) for one in words) and words[-1].text != "?"
    return Example(
        np.int32([id_of.get(name, len(id_of)) for name in features(parsed)]).reshape(2, 3, -1),
        np.int32([word.head.place for word in words]),
        np.int32([word.role for word in words]),
        np.int32([word.tense for word in words]),
        np.float32(wanted(words, parsed["headline"])),
        np.float32(parsed["is_lead"] and is_statement),
        np.int32([syntax.get(f"{dep} {tag}", len(syntax)) for _, dep, tag, *_ in parsed["parse"]]),
    )


def batches(examples: list[Example]) -> Iterator[Example]:
    by_length, parts = defaultdict(list), []
    for one in random.sample(examples, len(examples)):
        by_length[len(one.heads)].append(one)
    for length, alike in by_length.items():
        count = -(-len(alike) * length // WORDS_A_STEP)
        parts += [alike[start::count] for start in range(count)]
    random.shuffle(parts)
    return (Example._make(map(np.stack, zip(*part, strict=True))) for part in parts)


def verb_forms(corpus: list[dict[str, Any]]) -> np.ndarray:
    """Returns [3, n] the corpus's past forms of verbs, and for each its singular and plural present."""
    uses = Counter(
        (word.lower(), lemma)
        for parsed in corpus
        for word, (_, _, tag, lemma, _) in zip(parsed["words"], parsed["parse"], strict=True)
        if tag in ("VBD", "VBN") and word.isalpha() and lemma not in ("be", "have", "do")
    )
    seen = {word for parsed in corpus for word in parsed["words"]}
    plural = {past: lemma for (past, lemma), count in uses.most_common()[::-1] if count > 2 and lemma in seen}

    def singular(lemma: str) -> str:
        return re.sub("(?<=[^aeiou])y$", "ie", lemma) + (
            "es" if re.search("([sxz]|[cs]h|[^o]o)$", lemma) else "s"
        )

    rows = [
        (past, singular(one), one)
        for past, one in sorted(plural.items())
        if one == past or not one.endswith("ed") or one.endswith("eed")
    ]
    return np.array([row for row in rows if row[0] != row[2] or row[1] in seen]).T


def new_weights(features: int, syntax: int) -> dict[str, tf.Variable]:
    layers = {"input": (EMBEDDING, WIDTH), "hidden": (WIDTH, HIDDEN), "syntax": (WIDTH, syntax)}
    outputs = {
        "dependents": ARC,
        "heads": ARC,
        "roles": len(ROLES),
        "tenses": len(TENSES),
        "wanted": 1,
        "leads": 1,
    }
    layers |= {name: (HIDDEN, width) for name, width in outputs.items()}
    weights = {"embeddings": keras.random.normal((features, EMBEDDING), stddev=0.1)}
    nearness = -np.abs(np.arange(-REACH, REACH + 1, dtype=np.float32))[:, None]
    for layer in range(LAYERS):
        layers |= {f"{layer}/window": (3 * WIDTH, HIDDEN), f"{layer}/mix": (HIDDEN, WIDTH)}
        layers |= {f"{layer}/{name}": (WIDTH, WIDTH) for name in ("queries", "keys", "values", "context")}
        weights[f"{layer}/distances"] = nearness * 0.5 * 0.4 ** np.arange(ATTENTION_HEADS, dtype=np.float32)
    weights["distances"] = nearness * 0.15
    for name, shape in layers.items():
        scale = 0.3 if name.endswith(("queries", "keys", "mix", "context", "dependents", "heads")) else 1
        weights[f"{name}/kernel"] = keras.random.normal(shape, stddev=scale * shape[0] ** -0.5)
        weights[f"{name}/bias"] = tf.zeros(shape[1:])
    return {name: tf.Variable(one) for name, one in weights.items()}


def losses(weights: dict[str, Any], ids: tf.Tensor, batch: Example, dropout: float) -> dict[str, tf.Tensor]:
    """Returns each output's loss, summed over the batch."""
    embedded = tf.nn.dropout(tf.reduce_sum(tf.gather(weights["embeddings"], ids), axis=1), dropout)
    states = network.encode(tensors, weights, embedded)
    found = network.logits(tensors, weights, states)._asdict()
    found["syntax"] = network.dense(tensors, weights, "syntax", states)

    def loss(name: str) -> tf.Tensor:
        labels = getattr(batch, name)
        if labels.dtype.is_integer:
            return tf.nn.sparse_softmax_cross_entropy_with_logits(labels, found[name])
        return tf.where(labels < 0, 0.0, tf.nn.sigmoid_cross_entropy_with_logits(labels, found[name]))

    return {name: tf.reduce_sum(loss(name)) for name in found}


def train(
    examples: list[Example], val: list[Example], weights: dict[str, tf.Variable], passes: int
) -> Iterator[None]:
    """Yields after each pass."""
    steps = passes * len(list(batches(examples)))
    rate = keras.optimizers.schedules.CosineDecay(0.0, steps - 200, warmup_target=RATE, warmup_steps=200)
    optimizer = keras.optimizers.AdamW(rate, weight_decay=0.05, beta_2=0.98, global_clipnorm=1.0)
    unknown, variables = len(weights["embeddings"].numpy()) - 1, list(weights.values())
    signature = [Example._make(tf.TensorSpec([None] * one.ndim, one.dtype) for one in next(batches(val)))]
    update = tf.function(lambda gradients: optimizer.apply(gradients, variables), jit_compile=True)
    optimizer.build(variables)

    @tf.function(input_signature=signature, autograph=False)
    def step(batch: Example) -> None:
        is_lowered = tf.random.uniform(tf.shape(batch.leads))[:, None, None] < LOWERED
        ids = tf.where(is_lowered, batch.ids[:, 1], batch.ids[:, 0])
        ids = tf.where((ids > 1000) & (tf.random.uniform(tf.shape(ids)) < FORGETTING), unknown, ids)
        with tf.GradientTape() as tape:
            own = losses(weights, ids, batch, 0.1)
            loss = (sum(own.values()) + own["roles"] + own["wanted"] - own["syntax"] / 2) / WORDS_A_STEP
        update(list(map(tf.convert_to_tensor, tape.gradient(loss, variables))))

    check = tf.function(
        lambda batch: losses(weights, batch.ids[:, 0], batch, 0.0), input_signature=signature, autograph=False
    )
    for _ in range(passes):
        for batch in batches(examples):
            step(batch)
        totals, words = Counter[str](), sum(len(one.heads) for one in val)
        for batch in batches(val):
            totals.update({name: float(one) / words for name, one in check(batch).items()})
        print("Validation loss a word:", {name: round(one, 4) for name, one in totals.items()}, flush=True)
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_paths", type=Path, nargs="+")
    parser.add_argument("--val_path", type=Path, required=True)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--passes", type=int, default=8)
    options = parser.parse_args()
    keras.utils.set_random_seed(0)
    corpus = [parsed for path in options.data_paths for parsed in read(path)]
    counts = Counter(name for one in corpus for name in network.features(arrays, arrays.texts(one["words"])))
    id_of = {name: id for id, (name, _) in enumerate(counts.most_common(FEATURES))}
    counts = Counter(f"{dep} {tag}" for one in corpus for _, dep, tag, *_ in one["parse"])
    syntax, usage = {name: id for id, (name, _) in enumerate(counts.most_common(127))}, Usage(corpus)
    parts = with_fragments(corpus), read(options.val_path)
    examples, val = ([example(one, usage, id_of, syntax) for one in part] for part in parts)
    weights, verbs = new_weights(len(id_of) + 1, len(syntax) + 1), verb_forms(corpus)
    for _ in train(examples, val, weights, options.passes):
        rounded = {
            name: np.float16(np.round(one / STEP) * STEP)
            for name, one in weights.items()
            if "syntax" not in name
        }
        np.savez_compressed(options.output, features=np.array(list(id_of)), verbs=verbs, **rounded)


if __name__ == "__main__":
    main()
