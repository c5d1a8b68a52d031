import pytest
import tensorflow as tf

from benchmarks.experiment import lab, plan
from benchmarks.experiment.__main__ import main
from benchmarks.experiment.balance import precision_of_thirds
from tests import toys


def test_thirds_share_the_credit_for_a_repeated_word():
    summaries = ["red fox ran\nover the hill", "red cat sat on red rug", ""]
    thirds = precision_of_thirds(summaries, [["a red fox on a hill"]] * 3)
    assert thirds.tolist() == [[100, 50], [25, 25], [0, 0]]


@pytest.fixture
def eagerly():
    """Tracing a dozen models would take far longer than running them."""
    tf.config.run_functions_eagerly(True)
    yield
    tf.config.run_functions_eagerly(False)


@pytest.mark.filterwarnings("ignore:Even though")  # tf.data says that it still traces
def test_the_experiment_runs_once_and_keeps_to_its_settings(eagerly, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(plan, "GAMMAS", (0.5,))
    monkeypatch.setattr(plan, "WIDER_BEAMS", (8,))
    monkeypatch.setattr(lab, "_TIMED_STEPS", 1)
    monkeypatch.setattr(lab, "_ROUNDS", 1)
    data = toys.write_pairs(tmp_path / "pairs.jsonl", 4)
    flags = toys.TINY | {"max_dec_steps": 3, "max_steps": 2, "coverage_steps": 1, "tuned": False}
    flags |= {"data_path": data, "val_path": data, "test_path": data, "output": tmp_path / "out"}
    arguments = [f"--{name}={value}" for name, value in flags.items()]

    assert main(arguments) == 0
    tables = capsys.readouterr().out
    for row in ("Rev, coverage, bbs", "another seed", "bbs, content, joint", "beam of 8", "Lead-3"):
        assert f"\n| {row} |" in tables
    assert (tmp_path / "out/losses.png").stat().st_size > 5000

    monkeypatch.setattr(lab, "train", pytest.fail)
    monkeypatch.setattr(lab, "Summarizer", None)
    assert main(arguments) == 0 and capsys.readouterr().out == tables
    assert main([*arguments, "--lr=0.5"]) == 2 and "begun with another --lr" in capsys.readouterr().err
