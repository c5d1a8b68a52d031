"""What training says of itself."""

import pytest

from pgbidir import Config
from pgbidir.training.validation import described
from tests import toys

FIGURES = {"total": 4.5, "coverage_loss": 0.25, "selector_loss": 1.5, "reward": 0.352}


@pytest.mark.parametrize(
    ("settings", "figures", "line"),
    [
        ({}, {"coverage_loss": 0.0}, "loss 4.5000, the best"),
        ({"cov_loss_wt": 2.0}, {}, "loss 4.0000 + coverage term 0.5000 = 4.5000, the best with coverage"),
        ({"val_metric": "reward"}, {}, "ROUGE-L 35.20, the best"),
        ({"objective": "self_critical", "reward": "mean"}, {}, "mean ROUGE 35.20, the best"),
        ({"model": "bottom_up", "faithful": "whole"}, {}, "selector loss 1.5000, the best"),
    ],
)
def test_a_validation_names_what_it_goes_by(settings, figures, line):
    assert described(FIGURES | figures, Config(**settings), is_best=True) == line
    assert described(FIGURES | figures, Config(**settings), is_best=False) == line.partition(", the")[0]


@pytest.mark.parametrize(
    ("flags", "warnings"),
    [({}, 1), ({"val_fraction": 0.2, "val_every_steps": 10}, 1), ({"vocab_size": 0, "max_steps": 30}, 0)],
)
def test_samples_that_are_mostly_unk_get_one_warning(cli, tmp_path, flags, warnings):
    usual = toys.TINY | {"vocab_size": 5, "pointer_gen": False, "tuned": False, "max_steps": 20, "lr": 1.0}
    data = toys.write_pairs(tmp_path / "pairs.jsonl", 20)
    outcome = cli(**usual | flags, data_path=data, log_root=tmp_path / "run")
    assert outcome.status == 0 and outcome.err.count("sample summaries' words are [UNK]") == warnings
