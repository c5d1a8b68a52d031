import subprocess
import sys
from pathlib import Path

import numpy as np

from pgbidir import Summarizer, bundled
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.checkpoint.native import write
from pgbidir.metrics import rouge
from pgbidir.special import UNK
from tests.checkpoint import samples


def test_it_summarizes_with_nothing_else_on_the_terminal(pytestconfig, tmp_path, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL")
    article = pytestconfig.rootpath / "examples/article.txt"
    command = [sys.executable, pytestconfig.rootpath / "run_summarization.py", "--mode=summarize", article]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert run.stdout == Summarizer.load(tuned=False).summarize(article.read_text(encoding="utf-8")) + "\n"
    assert run.stdout in (pytestconfig.rootpath / "README.md").read_text(encoding="utf-8")
    assert rouge.score(run.stdout, [article.read_text(encoding="utf-8")])["rouge2"].precision > 0.8


def test_it_summarizes_raw_news_better_than_lead_3(cli, shared):
    flags = {"data_path": shared / "cnndm/raw-val.csv", "tokenizer": "split_hyphens"}
    lead, ours = cli("--json", "--notuned", mode="compare", systems="lead3,default", **flags).json
    assert ours["rouge1"] > lead["rouge1"] and ours["rouge2"] > lead["rouge2"]
    assert ours["unk_rate"] == 0 and ours["repeated_trigrams"] < 0.01


def test_it_is_small_and_names_no_path():
    assert bundled.MODEL.stat().st_size < 15_000_000
    assert not [
        value for value in load_checkpoint(bundled.MODEL).config.stored().values() if "/" in str(value)
    ]


def test_its_generator_is_that_of_news_and_fine_tuning_would_adapt_it():
    default, news = (load_checkpoint(Path(name)) for name in ("default", "news"))
    for name, weight in news.weights.items():  # the selector's own words come last, and share [UNK]'s bias
        assert set(np.nonzero(default.weights[name][: len(weight)] != weight)[0]) <= {UNK}
    assert default.vocab.words[: len(news.vocab)] == news.vocab.words and not default.config.freeze_generator


def test_news_takes_the_articles_own_sentences_unless_it_is_freed(pytestconfig):
    article = (pytestconfig.rootpath / "examples/article.txt").read_text(encoding="utf-8")
    [usual], [free] = (
        Summarizer.load("news", **flags).stream(article) for flags in ({}, {"faithful": "free"})
    )
    assert usual.chosen and all(one.text in article for one in usual.chosen)
    assert not free.chosen and free.summary != usual.summary


def test_the_name_default_gives_way_to_a_file_of_the_users(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load_checkpoint(Path("default")).path == bundled.MODEL
    write(samples.checkpoint(), tmp_path / "default")
    assert load_checkpoint(Path("default")).path == Path("default")


def test_it_does_not_stand_in_for_a_model_named_with_the_wrong_flag(cli, tmp_path):
    assert "--checkpoint=runs/mine" in cli(mode="export", init_from="runs/mine", output=tmp_path).refusal
