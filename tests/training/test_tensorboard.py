from pathlib import Path

import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from pgbidir import train
from tests import toys

TRAINED = Path(__file__).parents[1] / "checkpoint/fixtures/v1.pgb"


def test_tensorboard_reads_the_figures_and_the_samples(tmp_path):
    data = toys.write_pairs(tmp_path / "pairs.jsonl", 3, seed=5)
    flags = {"data_path": data, "val_path": data, "init_from": TRAINED, "max_steps": 2, "tuned": False}
    result = train(flags | {"log_root": tmp_path, "exp_name": "run", "lr": 1e-4, "lr_half_life": 1})
    training, validation = (
        EventAccumulator(str(tmp_path / "run" / name)).Reload() for name in ("train", "eval")
    )

    losses = {"loss", "forward_loss", "backward_loss", "coverage_loss", "total", "p_gen"}
    others = {"gradient_norm", "examples_per_second", "learning_rate"}
    assert set(training.PluginTagToContent("scalars")) == losses | others
    rates = [event.tensor_proto.float_val[0] for event in training.Tensors("learning_rate")]
    assert rates == pytest.approx([1e-4, 0.5e-4])
    assert validation.Tensors("samples/rouge2")[0].tensor_proto.float_val[0] == 100
    assert [event.step for event in training.Tensors("p_gen")] == [1, 2]
    assert [event.step for event in validation.Tensors("total")] == [0, 2]
    assert validation.Tensors("total")[-1].tensor_proto.float_val[0] == pytest.approx(result["val_loss"])

    assert len(validation.PluginTagToContent("text")) == 3
    for i, (_, summary) in enumerate(toys.pairs(3, seed=5), start=1):
        words = summary.lower().replace(".", " .")
        text = validation.Tensors(f"samples/{i}")[0].tensor_proto.string_val[0].decode()
        assert text.startswith(f"**summary:** {words}\n\n**reference:** {words}\n\n**article:** ")
