import json

import numpy as np
import pytest

from pgbidir import Config, Summarizer, train
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.checkpoint.restore import new_model, warm_start
from pgbidir.config import Flags
from pgbidir.data.corpus import load_corpus
from pgbidir.data.vocab import Vocab
from pgbidir.special import UNK
from pgbidir.training.adapting import with_new_words
from pgbidir.training.preparation import prepare
from pgbidir.training.schedule import basis_of
from tests import toys
from tests.models import samples
from tests.models.equations import Equations


def write_pairs(path, pairs):
    path.write_text("".join(json.dumps({"article": one, "summary": other}) + "\n" for one, other in pairs))
    return path


@pytest.mark.parametrize("settings", [{"features": "idf"}, {"tie_embedding": True}], ids=str)
def test_new_words_read_as_unk_did_and_share_its_probability(tmp_path, settings):
    network = samples.network(pointer_gen=False, **settings)
    donor = Checkpoint(network.config, Vocab(f"w{i}" for i in range(samples.V - 4)), network.values())
    data = write_pairs(
        tmp_path / "a.jsonl", [("w1 " + "often " * 9 + "some " * 5 + "rare " * 4, "third " * 6)]
    )
    corpus = load_corpus(str(data), "", Config(tokenizer="ptb"), tmp_path / "cache")

    assert with_new_words(donor.vocab, corpus, [], 1)[0].words[samples.V :] == ("often",)
    vocab, shares = with_new_words(donor.vocab, corpus, [], 9)
    model = new_model(donor.config.replace(vocab_size=len(vocab)))
    warm_start(model, donor, shares)
    grown = Checkpoint(model.config, vocab, model.values())
    assert grown.vocab.words == (*donor.vocab.words, "often", "third", "some")

    before, after = (
        next(Equations(one.weights, one.config).steps("forward", one.vocab.ids(["w1", "often"]), [5])).p
        for one in (donor, grown)
    )
    np.testing.assert_allclose(after[1 : samples.V], before[1 : samples.V], rtol=1e-5)
    np.testing.assert_allclose(after[[UNK, 30, 31, 32]], before[UNK] * np.array([5, 9, 6, 5]) / 25, rtol=1e-5)


def test_a_warm_start_names_a_layer_once_for_all_its_weights(caplog):
    network = samples.network(bidirectional=True, coverage=False)
    donor = Checkpoint(network.config, Vocab(f"w{i}" for i in range(samples.V - 4)), network.values())
    caplog.set_level("INFO", "pgbidir")
    warm_start(new_model(donor.config.replace(bidirectional=False, coverage=True)), donor)
    assert caplog.messages[1:] == [
        "These start afresh, since it lacks them: forward/attention/w_c",
        "Not taken, since this model has no place for them: backward/*",
    ]


def test_the_preset_learns_new_words_and_lengths(copier, tmp_path):
    pairs = [(article, summary.replace(".", " at dawn.")) for article, summary in toys.pairs(200)]
    run = {
        "log_root": tmp_path / "run",
        "data_path": write_pairs(tmp_path / "a.jsonl", pairs),
        "tuned": False,
    }
    train(run | {"preset": "finetune", "init_from": copier, "max_steps": 50, "lr": 0.02})
    summarizer = Summarizer.load(tmp_path / "run", tuned=False)
    assert summarizer.vocab.words[22:] == ("at", "dawn")
    assert (summarizer.config.min_dec_steps, summarizer.config.max_dec_steps) == (5, 6)
    article, summary = next(toys.pairs(1, seed=3))
    assert summarizer.summarize(article) == f"{summary[:-1]} at dawn."


@pytest.mark.parametrize(
    ("typed", "lengths"), [({}, (20, 103)), ({"min_dec_steps": 3, "max_dec_steps": 120}, (3, 120))]
)
def test_a_resumed_run_keeps_its_lengths_words_and_data(copier, tmp_path, typed, lengths):
    data = write_pairs(tmp_path / "a.jsonl", [("rain", "new " * 20)] * 49 + [("rain", "new " * 180)])
    command = {"preset": "finetune", "init_from": copier, "data_path": data, "vocab_size": 22} | typed
    experiment = Experiment(tmp_path / "run")
    first, origin = prepare(Flags(command), experiment)
    assert (first.config.min_dec_steps, first.config.max_dec_steps, len(first.vocab)) == (*lengths, 23)
    experiment.latest.save(Checkpoint(first.config, first.vocab, origin.donor.weights), keep=1)
    for again in ({}, command):
        resumed, _ = prepare(Flags(again), experiment)
        assert resumed.resumed_from and resumed.config.stored() == first.config.stored()
        assert basis_of(resumed.validation, True) == basis_of(first.validation, True)


def prepared(copier, tmp_path, pairs, **flags):
    data = write_pairs(tmp_path / "a.jsonl", pairs)
    command = {"preset": "finetune", "init_from": copier, "data_path": data} | flags
    return prepare(Flags(command), Experiment(tmp_path / "run"))


def test_a_typed_minimum_may_exceed_the_donors_maximum(copier, tmp_path):
    config = prepared(copier, tmp_path, [("rain", "new " * 20)] * 9, min_dec_steps=150)[0].config
    assert (config.min_dec_steps, config.max_dec_steps) == (150, 151)


def test_summaries_beyond_the_limit_are_reported_and_force_no_length(copier, tmp_path, caplog):
    config = prepared(copier, tmp_path, [("rain", "new " * 300)] * 9)[0].config
    assert (config.min_dec_steps, config.max_dec_steps) == (100, 200)
    assert "100% of the summaries are cut to 200" in caplog.text


def test_other_data_in_a_fitted_experiment_draws_a_warning(copier, tmp_path, caplog):
    job, origin = prepared(copier, tmp_path, [("rain", "new " * 20)] * 9)
    Experiment(tmp_path / "run").latest.save(Checkpoint(job.config, job.vocab, origin.donor.weights), keep=1)
    prepared(copier, tmp_path, [("rain", "new " * 20)] * 9)
    assert "another --exp_name" not in caplog.text
    prepared(copier, tmp_path, [], data_path=write_pairs(tmp_path / "b.jsonl", [("rain", "new")] * 9))
    assert "another --exp_name" in caplog.text


@pytest.mark.parametrize(
    ("flags", "warning"),
    [({"tokenized": True}, "look like whitespace"), ({"vocab_size": 900}, "use --new_words")],
)
def test_what_the_donor_overrules_is_said(copier, tmp_path, caplog, flags, warning):
    pairs = [("Rain in Spain", "Rain")] * 9
    prepared(copier, tmp_path, pairs, tokenized=True, tokenizer="whitespace")
    assert warning not in caplog.text
    prepared(copier, tmp_path, pairs, **flags)
    assert warning in caplog.text
