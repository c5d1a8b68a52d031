"""The promise that a version 1 file opens for ever. Never make the fixture again: mend the reader."""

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
