"""The fixtures are what that release wrote and computed. Never make them again."""

import json
import shutil
from pathlib import Path

import keras
import pytest

import pgbidir
from pgbidir import Summarizer
from pgbidir.checkpoint.experiment import load_checkpoint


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
