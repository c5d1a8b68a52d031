"""The fixtures are what that release wrote and computed. Never make them again."""

import json
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest

import pgbidir
from pgbidir import Summarizer
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.selecting import arrays
from pgbidir.selecting.features import Tokens
from pgbidir.selecting.reading import as_arrays
from pgbidir.text.prose import read_sentences


@pytest.fixture
def recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "de55f51", tmp_path / "copy"))
    return json.loads(Path("recorded.json").read_text())


def test_its_rev_run_summarizes_and_resumes_by_the_same_command(cli, recorded):
    assert Summarizer.load("rev", tuned=False).summarize(recorded["articles"]) == recorded["rev"]
    [result] = cli(*recorded["command"].split(), "--json", max_steps=82).json
    assert result["loss"] == pytest.approx(recorded["loss_after_2_more_steps"], abs=2e-6)
    assert load_checkpoint("rev").config.wiring == "rev"


def test_its_keras_file_opens_both_ways(recorded):
    assert pgbidir.models  # which tells Keras of our classes
    for source in ("rev.keras", keras.saving.load_model("rev.keras")):
        assert Summarizer.load(source, tuned=False).summarize(recorded["articles"]) == recorded["rev"]


@pytest.mark.parametrize(("flags", "wiring"), [("--init_from=rev", "rev"), ("", "crossed")])
def test_only_its_weights_keep_that_wiring_under_the_preset(cli, recorded, flags, wiring):
    assert cli(*recorded["command"].split(), *flags.split(), log_root="new", max_steps=0).status == 0
    assert load_checkpoint("new").config.wiring == wiring


@pytest.mark.parametrize("flag", ["--wiring=crossed", "--preset=bidir_norev_cov"])
def test_its_rev_run_is_not_rewired(cli, recorded, flag):
    assert "was trained with --wiring=rev" in cli(*recorded["command"].split(), flag).refusal


@pytest.fixture
def finetuned(recorded):
    """The record of a run of `--preset=finetune` from a tiny `bottom_up` model, which is no longer there."""
    return json.loads(Path("finetuned.json").read_text())


def test_its_finetuned_run_summarizes_and_resumes_by_the_same_command(cli, finetuned):
    assert (
        Summarizer.load("finetuned").summarize(finetuned["articles"], sentences=1) == finetuned["summaries"]
    )
    [result] = cli(*finetuned["command"].split(), "--json", max_steps=62).json
    assert result["loss"] == pytest.approx(finetuned["loss_after_2_more_steps"], rel=1e-6)
    config = load_checkpoint("finetuned").config
    assert config.linear_selector and not config.structure


def test_its_finetuned_keras_file_opens_both_ways(finetuned):
    assert pgbidir.models
    for source in ("finetuned.keras", keras.saving.load_model("finetuned.keras")):
        assert Summarizer.load(source).summarize(finetuned["articles"], sentences=1) == finetuned["summaries"]


def test_its_selector_scores_as_it_did_in_numpy_and_in_keras(finetuned):
    """The network has 0.4 of each probability, and the linear selector the rest."""
    summarizer = Summarizer.load("finetuned")
    read = as_arrays([read_sentences(finetuned["articles"][0], "ptb", False)], "ptb")
    ids = summarizer.vocab.numbered(read.tokens.tolist())[None]
    tokens = Tokens(ids, ids >= 0, read.of_tokens[None], len(read.texts))
    for scores in (
        summarizer.system._networks.score(tokens),
        summarizer.model.score_sentences(*tokens.as_sources(arrays)),
    ):
        for name, expected in finetuned["scores"].items():
            np.testing.assert_allclose(getattr(scores, name)[0], np.array(expected.split(), float), atol=5e-6)
