"""The linear selector: its regressions, its share, and its place in fine-tuning."""

import json
import random

import numpy as np
import pytest

from pgbidir import Summarizer, train
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment, load_checkpoint
from pgbidir.checkpoint.restore import new_model
from pgbidir.config import Config, Flags
from pgbidir.registry import MODELS
from pgbidir.selecting import arrays
from pgbidir.selecting.features import Features, Tokens
from pgbidir.training import linear_selector
from pgbidir.training.linear_selector import LINEAR_SHARE
from pgbidir.training.preparation import prepare

WORDS = [first + second for first in ("ba", "ko", "mi", "tu", "ze", "lo") for second in "dgnprtvx"]
TINY = {"model": "selector", "selector_dim": 4, "emb_dim": 4, "tokenized": True, "tuned": False}


def pairs(count, seed):
    """The reference is the one sentence of six that has the cue word."""
    draw = random.Random(seed)
    for _ in range(count):
        words, place = draw.sample(WORDS, 48), draw.randrange(6)
        sentences = [" ".join(["key" if i == place else "plain", *words[i::6], "."]) for i in range(6)]
        yield " ".join(sentences), sentences[place]


def written(path, count, seed=0):
    path.write_text("".join(json.dumps({"article": a, "summary": s}) + "\n" for a, s in pairs(count, seed)))
    return str(path)


def test_the_cues_are_a_ridge_regression_within_articles():
    draw, size = np.random.default_rng(0), 9
    layouts = [draw.integers(1, 7, draw.integers(1, 6)) for _ in range(60)]
    articles = [(draw.integers(4, size + 2, sizes.sum()), sizes) for sizes in layouts]
    features, rows, targets, by_token = [], [], [], []
    for ids, sizes in articles:
        numbers = np.arange(len(sizes)).repeat(sizes)
        features.append(Features(arrays, Tokens(ids[None], ids[None] >= 0, numbers[None], len(sizes)), size))
        counts, scores = np.zeros((len(sizes), size, 2)), draw.random(len(sizes))
        for place, (id, number) in enumerate(zip(ids, numbers, strict=True)):
            counts[number, id if id < size else 0] += 1, id not in ids[:place]
        places = features[-1].of_sentences()[0] * linear_selector._PLACE_SCALE
        own = np.hstack([counts.reshape(len(sizes), -1), places])
        rows += list(own - own.mean(axis=0))
        targets += list(scores)
        by_token += list(scores.repeat(sizes))
    x = np.array(rows)

    def flat(cues, places):
        return np.r_[cues.ravel(), places / linear_selector._PLACE_SCALE] / linear_selector._SHARPNESS

    prior, ridge = (draw.normal(size=(size, 2)), draw.normal(size=8)), linear_selector._RIDGE
    expected = np.linalg.solve(x.T @ x + ridge * np.eye(x.shape[1]), x.T @ targets + ridge * flat(*prior))
    found = linear_selector._sentence_weights(features, np.array(by_token), *prior)
    np.testing.assert_allclose(flat(*found), expected, atol=1e-6)


def test_the_logistic_regression_finds_the_weights_that_drew_its_labels():
    draw, weights = np.random.default_rng(0), np.array([1.5, -2.0, 0.0])
    inputs = draw.normal(size=(20_000, 3))
    labels = draw.random(20_000) < 1 / (1 + np.exp(-inputs @ weights))
    labels[::2], shares = False, np.tile([0.0, 1.0], 10_000)  # rows that do not count
    found = linear_selector._logistic(inputs, labels, shares, np.zeros(3))
    np.testing.assert_allclose(found, weights, atol=0.1)
    np.testing.assert_allclose(linear_selector._logistic(inputs, labels, 0 * shares, weights), weights)


@pytest.mark.parametrize("pair", [("rain", "rain"), ("rain . snow .", "sun"), (". . .", "!")])
def test_data_that_teaches_nothing_gives_finite_weights(pair, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"article": pair[0], "summary": pair[1]}))
    flags = Flags(TINY | {"linear_selector": True, "data_path": tmp_path / "a.jsonl"})
    solved = prepare(flags, Experiment(tmp_path / "run"))[1].solved
    assert len(solved) == 4 and all(np.isfinite(value).all() for value in solved.values())


def test_it_chooses_well_before_the_network_has_learned_anything(tmp_path):
    data = {"data_path": written(tmp_path / "a.jsonl", 200), "val_path": written(tmp_path / "b.jsonl", 30, 1)}
    result = train(TINY | data | {"linear_selector": True, "log_root": tmp_path / "run", "max_steps": 1})
    assert load_checkpoint(tmp_path / "run").weights[LINEAR_SHARE] == pytest.approx(result["linear_share"])

    # A few more pairs, with a new word and no cue, leave what it has learned.
    more = [{"article": "fresh " * 5 + ". other words here .", "summary": "other words here ."}] * 3
    (tmp_path / "c.jsonl").write_text("\n".join(map(json.dumps, more)))
    again = {"init_from": tmp_path / "run", "data_path": tmp_path / "c.jsonl", "log_root": tmp_path / "again"}
    train(TINY | again | {"new_words": 5, "max_steps": 1})
    assert "fresh" in load_checkpoint(tmp_path / "again").vocab.words

    articles, references = zip(*pairs(20, seed=2), strict=True)
    for run in ("run", "again"):
        summarizer = Summarizer.load(tmp_path / run, tokenized=True, faithful="whole", opening_bonus=0)
        assert summarizer.summarize(articles, sentences=1) == list(references)


@pytest.mark.parametrize(("sign", "has_share"), [(1, True), (-1, False)])
def test_it_gets_no_share_where_it_misleads(sign, has_share, tmp_path):
    data = {"data_path": written(tmp_path / "a.jsonl", 200), "val_path": written(tmp_path / "b.jsonl", 60, 1)}
    experiment = Experiment(tmp_path / "run")
    job, initial = prepare(Flags(TINY | data | {"linear_selector": True}), experiment)
    weights = new_model(job.config, job.vocab).values() | initial.solved
    weights["selector/linear/cues"] *= sign
    experiment.best.save(Checkpoint(job.config, job.vocab, weights), keep=1)
    assert bool(linear_selector.tune_share(experiment, job.validation)) == has_share
    assert bool(load_checkpoint(tmp_path / "run").weights[LINEAR_SHARE]) == has_share


def test_the_preset_resumes_an_experiment_that_began_without_it(tmp_path):
    command = {"preset": "finetune", "data_path": written(tmp_path / "a.jsonl", 10)}
    assert prepare(Flags(command), Experiment(tmp_path / "new"))[1].solved
    experiment = Experiment(tmp_path / "old")
    job, initial = prepare(Flags(command | {"linear_selector": False}), experiment)
    experiment.latest.save(Checkpoint(job.config, job.vocab, initial.donor.weights), keep=1)
    resumed, _ = prepare(Flags(command), experiment)
    assert resumed.resumed_from and not resumed.config.linear_selector


def test_a_selecting_model_of_a_users_own_gets_none(monkeypatch):
    monkeypatch.setitem(MODELS._entries, "mine", MODELS["summarunner"])
    assert linear_selector.has_linear_selector(Config.create(preset="finetune", model="selector"))
    assert not linear_selector.has_linear_selector(Config.create(preset="finetune", model="mine"))
