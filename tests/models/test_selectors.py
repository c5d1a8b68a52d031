"""The models that choose sentences: their equations, and a task that they must learn."""

import json

import numpy as np
import pytest
import tensorflow as tf

from pgbidir.checkpoint.restore import new_model
from pgbidir.config import Config
from pgbidir.data.corpus import load_corpus
from pgbidir.data.dataset import Dataset
from pgbidir.data.examples import Example, make_batch, pad_sources
from pgbidir.data.labels import labels_for
from pgbidir.data.vocab import Vocab
from pgbidir.selecting.features import HEADING, OPENS, QUERY, TEXT
from pgbidir.training.step import Step
from pgbidir.training.validation import Validator

V = 20
SMALL = {"vocab_size": V, "emb_dim": 6, "hidden_dim": 4, "selector_dim": 8, "cell": "gru", "tuned": False}


def model_of(kind, **settings):
    """A small model whose every weight counts."""
    model, random = new_model(Config(model=kind, **SMALL | settings)), np.random.default_rng(0)
    model.assign({name: random.normal(0, 0.3, value.shape) for name, value in model.values().items()})
    return model


def article(sizes, seed=0):
    """Ids with repeats and two unknown words, and their sentence numbers."""
    ids = np.random.default_rng(seed).integers(4, V, sum(sizes))
    ids[2::5], ids[3::7] = V, V + 1
    return ids.tolist(), np.repeat(np.arange(len(sizes)), sizes)


def scores_of(model, articles, spare=0):
    """Runs the model as an export does: in a graph that knows no shape."""
    ids, features = [one[0] for one in articles], [one[1][:, None] for one in articles]
    specs = [tf.TensorSpec(shape, tf.int32) for shape in ([None, None], [None], [None, None, 1])]
    score = tf.function(model.score_sentences, input_signature=specs, autograph=False)
    return score(*pad_sources(ids, features, len(ids), max(map(len, ids)) + spare))


def batch_of(articles, rows, positions):
    examples = [
        Example(ids, ids[1:4], numbers[:, None], labels_for(np.array(ids), numbers, np.array(ids[1:4])))
        for ids, numbers in articles
    ]
    return make_batch(examples, rows, positions, 5)


def test_summarunner_follows_its_equations():
    model, (ids, numbers) = model_of("summarunner"), article([4, 60, 1, 6])
    w = model.values()

    def gru(name, inputs):
        states, kernel, bias = [np.zeros(4)], w[f"{name}/kernel"], w[f"{name}/bias"]
        for x in inputs:
            update, reset = np.split(sigmoid(np.r_[x, states[-1]] @ kernel[:, :8] + bias[:8]), 2)
            candidate = np.tanh(np.r_[x, reset * states[-1]] @ kernel[:, 8:] + bias[8:])
            states.append(update * states[-1] + (1 - update) * candidate)
        return np.array(states[1:])

    def both_ways(name, inputs):
        return np.hstack([gru(f"{name}/forward", inputs), gru(f"{name}/backward", inputs[::-1])[::-1]])

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    embedded = w["embedding/embeddings"][[id if id < V else 0 for id in ids]]
    means = [both_ways("word_encoder", embedded[numbers == j][:50]).mean(axis=0) for j in range(4)]
    states = both_ways("sentence_encoder", np.array(means))
    d, s = np.tanh(states.mean(axis=0) @ w["article/kernel"] + w["article/bias"]), np.zeros(8)
    scores = scores_of(model, [(ids, numbers), article([20] * 6)])
    for j, h in enumerate(np.tanh(states @ w["sentence/kernel"] + w["sentence/bias"])):
        terms = {
            "content": (h @ w["content/kernel"] + w["content/bias"])[0],
            "salience": h @ (d @ w["salience/kernel"]),
            "novelty": -h @ w["novelty/kernel"] @ np.tanh(s),
            "position": w["positions/embeddings"][j, 0] + w["segments/embeddings"][j * 10 // 4, 0],
        }
        assert {name: float(term[0, j]) for name, term in scores.terms.items()} == pytest.approx(
            terms, abs=1e-5
        )
        assert float(scores.sentences[0, j]) == pytest.approx(sigmoid(sum(terms.values())), abs=1e-5)
        s += sigmoid(sum(terms.values())) * h


@pytest.mark.parametrize("kind", ["selector", "summarunner", "summarunner_abs"])
def test_padding_changes_no_loss(kind):
    model, articles = model_of(kind), [article([4, 3]), article([2, 5, 3], seed=1)]
    tight, padded = (model.figures(batch_of(articles, *shape), False, False) for shape in ((2, 10), (3, 14)))
    assert float(tight["loss"]) == pytest.approx(float(padded["loss"]), rel=1e-5)


def test_padding_and_neighbours_change_no_loss_with_structure():
    model, examples = model_of("selector", structure=True), []
    for ids, numbers in (article([2, 4, 3]), article([1, 5, 2, 3], seed=1)):
        ids, blocks = np.array(ids), np.array([QUERY, TEXT + OPENS, HEADING, TEXT])[numbers]
        columns = np.column_stack([numbers, blocks, np.unique(ids, return_inverse=True)[1]])
        examples.append(Example(ids, ids[1:4], columns, labels_for(ids, numbers, ids[1:6], 2)))

    def loss(examples, rows, positions):
        return float(model.figures(make_batch(examples, rows, positions, 5), False, False)["loss"])

    alone = [loss([one], 1, len(one.source)) for one in examples]
    assert loss(examples, 3, 16) == pytest.approx(np.mean(alone), rel=1e-5)


def test_bottom_up_adds_a_selectors_loss_to_that_of_a_generator_that_reads_less():
    both = model_of("bottom_up", max_enc_steps=6, max_select_steps=12)
    ids, numbers = article([4, 3, 5])
    batch, losses = batch_of([(ids, numbers)], 1, 12), []
    for kind, seen in (("selector", batch), ("pointer_generator", batch_of([(ids[:6], numbers[:6])], 1, 6))):
        part = model_of(kind)
        part.assign({name: both.values()[name] for name in part.values()})
        losses.append(float(part.figures(seen, False, False)["total"]))
    assert float(both.figures(batch, False, False)["total"]) == pytest.approx(sum(losses), rel=1e-5)


def test_validation_goes_by_the_selector_unless_the_generator_writes(tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"article": "w1 w2 . w3 w4 .", "summary": "w3 w4"}))
    model, vocab = model_of("bottom_up", tokenizer="ptb"), Vocab(f"w{i}" for i in range(V - 4))
    corpus = load_corpus(str(tmp_path / "a.jsonl"), "", model.config, tmp_path / "cache")
    (figures, free), (_, whole) = (
        Validator(model, Dataset(corpus, vocab, config), config)(False)
        for config in (model.config, model.config.replace(faithful="whole"))
    )
    assert whole.loss == pytest.approx(figures["sentence_loss"] + figures["word_loss"])
    assert whole.loss < free.loss == figures["total"] and whole.basis != free.basis


def test_a_frozen_generator_keeps_its_weights():
    model = model_of("bottom_up", freeze_generator=True, weight_decay=0.1)
    before = model.values()
    Step(model, model.config)(batch_of([article([4, 3, 5])], 1, 12), 0, False)
    changed = {name for name, value in model.values().items() if (value != before[name]).any()}
    assert changed == {name for name in before if name.startswith("selector/")}


@pytest.mark.parametrize("kind", ["selector", "summarunner"])
def test_it_learns_which_sentence_the_references_copy(kind, tmp_path):
    random, words = np.random.default_rng(0), [f"w{number}" for number in range(V - 6)]
    places = random.integers(0, 4, 280)
    with (tmp_path / "pairs.jsonl").open("w") as file:
        for place in places:
            sentences = [["key" if j == place else "w0", *random.choice(words, 4), "."] for j in range(4)]
            texts = [" ".join(sentence) for sentence in sentences]
            print(json.dumps({"article": " ".join(texts), "summary": texts[place]}), file=file)
    settings = {"optimizer": "adam", "lr": 0.03, "trunc_norm_init_std": 0.3, "rand_unif_init_mag": 0.3}
    config = Config(model=kind, tokenized=True, **SMALL | settings)
    corpus = load_corpus(str(tmp_path / "pairs.jsonl"), "", config, tmp_path / "cache")
    data, model = Dataset(corpus, Vocab(["key", ".", *words]), config, np.arange(240)), new_model(config)
    step = Step(model, config)
    for n in range(80):
        step(data.batch(n), n, False)
    scores = model.score_sentences(*map(tf.constant, data.batch_of(np.arange(240, 256))[:3]))
    assert scores.sentences.numpy().argmax(axis=1).tolist() == places[240:256].tolist()
