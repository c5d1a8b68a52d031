import numpy as np

from pgbidir import train
from tests import toys
from tests.training.processes import last_arrays


def test_stopping_and_resuming_on_the_tuned_path_equals_an_unbroken_run(tmp_path):
    data = toys.write_pairs(tmp_path / "pairs.jsonl", 10)
    flags = toys.TINY | {"data_path": data, "log_root": tmp_path, "optimizer": "adam", "save_every_steps": 4}
    flags |= {"dropout": 0.3, "label_smoothing": 0.1, "warmup_steps": 6, "weight_decay": 0.1}
    train(flags | {"exp_name": "run", "max_steps": 7})
    progress, unbroken = last_arrays(tmp_path / "run")

    (tmp_path / "run/train/model.ckpt-7.pgb").unlink()
    assert train({"log_root": tmp_path, "exp_name": "run"})["step"] == 7
    resumed_progress, resumed = last_arrays(tmp_path / "run")
    assert resumed_progress == progress
    assert all(np.array_equal(resumed[name], unbroken[name]) for name in unbroken)
