"""Training, resuming and fine-tuning with --structure. The documents are made up."""

import json
import random
import shutil

import numpy as np
import pytest

from pgbidir import Summarizer, train
from pgbidir.checkpoint.experiment import load_checkpoint
from tests.training.processes import last_arrays

NOUNS = [
    "".join(letters) for letters in zip("bdfgklmnprstvz", "aeiouaeiouaeio", "lnmrpkstdgbzfv", strict=True)
]
TINY = {"model": "selector", "selector_dim": 8, "emb_dim": 4, "faithful": "whole", "opening_bonus": 0}
FLAGS = TINY | {"optimizer": "adam", "lr": 0.02, "batch_size": 16, "query_field": "query", "tuned": False}


def rows(count, seed=0):
    """The reference is the sentence that has the query's name, or with no query the one under "Summary"."""
    draw = random.Random(seed)
    for _ in range(count):
        names = ["".join(draw.choices("bcdfglmnprstvz", k=7)) for _ in range(5)]
        sentences = [f"A {name} met a {' and a '.join(draw.sample(NOUNS, 2))}." for name in names]
        place, headed, is_asked = draw.randrange(5), draw.randrange(5), draw.random() < 0.5
        sections = [f"## {'Summary' if n == headed else 'Notes'}\n\n{one}" for n, one in enumerate(sentences)]
        yield {
            "article": "\n\n".join(["# Report", *sections]),
            "query": f"Where is {names[place]}?" if is_asked else "",
            "summary": sentences[place if is_asked else headed],
        }


def right(run):
    """Counts the right answers of 40. By chance they would be 8."""
    summarizer = Summarizer.load(run, sentences=1)
    return sum(
        summarizer.summarize(row["article"], query=row["query"]) == row["summary"] for row in rows(40, 1)
    )


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("structure") / "rows.jsonl"
    path.write_text("\n".join(map(json.dumps, rows(400))))
    return path


@pytest.fixture(scope="module")
def run(data):
    flags = {"structure": True, "dropout": 0.1, "max_steps": 120, "save_every_steps": 115, "tuned": True}
    train(FLAGS | flags | {"data_path": data, "log_root": data.parent / "run", "vocab_size": 30})
    return data.parent / "run"


def test_it_learns_to_read_headings_and_queries(run):
    assert right(run) >= 38


def test_resuming_equals_an_unbroken_run(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "copy")
    (copy / "train/model.ckpt-120.pgb").unlink()
    assert train({"log_root": copy})["step"] == 120
    (progress, unbroken), (resumed_progress, resumed) = last_arrays(run), last_arrays(copy)
    assert resumed_progress == progress and all(
        np.array_equal(resumed[name], unbroken[name]) for name in unbroken
    )


def test_fine_tuning_keeps_it(run, data, tmp_path):
    flags = {"preset": "finetune", "init_from": run, "query_field": "query", "tuned": False, "max_steps": 2}
    assert "linear_share" in train(flags | {"data_path": data, "log_root": tmp_path})
    assert load_checkpoint(tmp_path).config.structure and right(tmp_path) >= 38


def test_a_model_without_it_can_gain_it(data, tmp_path):
    flags = FLAGS | {"data_path": data, "log_root": tmp_path, "model": "bottom_up", "hidden_dim": 4}
    train(flags | {"exp_name": "plain", "vocab_size": 30, "max_steps": 1})
    more = {"init_from": tmp_path / "plain", "structure": True, "freeze_generator": True, "max_steps": 120}
    train(flags | more | {"exp_name": "gained"})
    assert right(tmp_path / "gained") >= 38
