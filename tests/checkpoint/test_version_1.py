"""The promise that a version 1 file opens for ever. Never make the fixture again: mend the reader."""

import json
import shutil
from pathlib import Path

import numpy as np

from pgbidir import Summarizer, train
from pgbidir.checkpoint import native
from tests import toys

FIXTURE = Path(__file__).parent / "fixtures/v1.pgb"


def test_it_opens_whole():
    checkpoint = native.read(FIXTURE)
    assert checkpoint.config.bidirectional and checkpoint.config.coverage
    assert (checkpoint.progress.step, checkpoint.progress.coverage_since) == (400, 0)
    assert len(checkpoint.vocab) == 22 and "captain" in checkpoint.vocab
    assert checkpoint.optimizer.keys() == {f"adagrad/accumulator/{name}" for name in checkpoint.weights}


def test_it_still_copies_names_that_it_never_saw():
    articles, summaries = zip(*toys.pairs(8, seed=5), strict=True)
    summarizer = Summarizer.load(FIXTURE, search="bbs", tuned=False)  # both decoders take part
    assert summarizer.summarize(articles) == list(summaries)


def test_it_resumes_with_its_optimizer(tmp_path):
    (tmp_path / "train").mkdir()
    shutil.copy(FIXTURE, tmp_path / "train")
    data = toys.write_pairs(tmp_path / "pairs.jsonl", 16)
    result = train({"log_root": tmp_path, "data_path": data, "max_steps": 401, "tuned": False})
    assert result["step"] == 401 and result["loss"] < 0.5  # guessing costs log 22, about 3
    before, after = native.read(FIXTURE).optimizer, native.read(Path(result["checkpoint"])).optimizer
    assert before.keys() == after.keys() and all(np.all(after[name] >= before[name]) for name in before)


def test_one_with_tags_and_tables_opens_whole_and_still_follows_its_tags(cli, tmp_path):
    fixture, words = FIXTURE.with_name("v1_features.pgb"), toys.FILLER[:5]
    checkpoint = native.read(fixture)
    assert checkpoint.vocab.tags == {"pos": tuple("NVPDA"), "ner": ("X", "O")}
    assert {name.split("/")[1] for name in checkpoint.optimizer} == {"gradients", "deltas"}
    marked = (["X" if word == chosen else "O" for word in words] for chosen in words)
    rows = [{"article": " ".join(words), "pos": "N V P D A", "ner": tags} for tags in marked]
    (tmp_path / "a.json").write_text(json.dumps(rows))
    assert (
        cli(tmp_path / "a.json", mode="summarize", checkpoint=fixture, tuned=False).out.lower().split()
        == words
    )
