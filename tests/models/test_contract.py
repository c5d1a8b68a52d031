"""What every registered model must do. A new one is tested here as soon as it is in the registry."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import pgbidir
from pgbidir.registry import MODELS
from tests import texts, toys
from tests.training.processes import last_arrays

PAIRS = [(texts.article(seed, 3), texts.article(seed, 1)) for seed in range(6)]


@pytest.mark.parametrize(
    ("name", "variant"),
    [*((name, {}) for name in MODELS), ("intra_attention", {"peak_discount": 200})],
    ids=str,
)
def test_it_trains_resumes_saves_summarizes_and_exports(name, variant, tmp_path, capsys):
    settings = toys.TINY | variant | {"model": name, "log_root": tmp_path, "dropout": 0.2, "tuned": False}
    settings |= {"max_steps": 3, "save_every_steps": 1, "trunc_norm_init_std": 0.3}
    checkpoint = pgbidir.train(settings, PAIRS)["checkpoint"]
    _, unbroken = last_arrays(tmp_path)
    (tmp_path / "train/model.ckpt-3.pgb").unlink()
    assert pgbidir.train(settings, PAIRS)["checkpoint"] == checkpoint
    _, resumed = last_arrays(tmp_path)
    assert all(np.array_equal(resumed[key], unbroken[key]) for key in unbroken)

    summarizer = pgbidir.Summarizer.load(checkpoint, tuned=False)
    summarizer.model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert type(loaded) is MODELS.load(name) and loaded.vocab.words == summarizer.vocab.words
    assert all(np.array_equal(value, unbroken[key]) for key, value in loaded.values().items())
    loaded.summary()
    assert f"Total params: {loaded.count_params():,}" in capsys.readouterr().out

    articles = [texts.FLOOD, texts.article(9, 12)]
    served = tf.saved_model.load(str(pgbidir.export_model(checkpoint, tmp_path / "served"))).signatures
    found = served["serving_default"](article=tf.constant(articles))["summary"].numpy()
    assert all(found) and [summary.decode() for summary in found] == summarizer.summarize(articles)
