"""A Keras model, in memory or in a file, goes wherever a checkpoint does."""

import datetime
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import pgbidir
from pgbidir import Summarizer, UserError
from pgbidir.models import PointerGenerator
from tests import toys

ARTICLES, SUMMARIES = map(list, zip(*toys.pairs(3, seed=1), strict=True))


@pytest.fixture(scope="module")
def model(copier):
    return pgbidir.load_model(copier, tuned=False)


@pytest.fixture
def file(model, tmp_path):
    model.save(tmp_path / "mine.keras")
    return tmp_path / "mine.keras"


def test_a_model_and_its_file_summarize(model, file):
    for source in (model, file):
        assert Summarizer.load(source, tuned=False).summarize(ARTICLES) == SUMMARIES


def test_the_command_line_takes_the_file(cli, model, file, tmp_path):
    data = toys.write_pairs(tmp_path / "pairs.jsonl", 3, seed=1)
    assert cli("summarize", data, checkpoint=file).out.splitlines() == SUMMARIES
    assert cli("compare", "--json", "--notuned", systems=file, data_path=data).json[0]["rouge1"] == 100
    assert cli("train", init_from=file, data_path=data, log_root=tmp_path / "run", max_steps=0).status == 0
    started = pgbidir.load_model(tmp_path / "run").values()
    assert all(np.array_equal(started[name], value) for name, value in model.values().items())


def test_a_model_is_exported_by_the_function_that_its_own_method_names(model, tmp_path):
    with pytest.raises(UserError, match=r"pgbidir.export_model\(model, 'served'\)"):
        model.export("served")
    served = tf.saved_model.load(str(pgbidir.export_model(model, tmp_path, search="greedy"))).signatures
    found = served["serving_default"](article=tf.constant(ARTICLES))["summary"].numpy()
    assert [summary.decode() for summary in found] == SUMMARIES


def test_what_is_not_our_model_gets_one_line(model, file):
    class Changed(PointerGenerator):
        pass

    other = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    other.save(file.with_stem("other"))
    file.write_bytes(file.read_bytes()[:-200])
    for source, message in [
        (other, "a Sequential is neither a path nor a model of ours"),
        (file.with_stem("other"), "other.keras: is not a model of ours"),
        (file, "mine.keras: cut off, damaged"),
        (Changed(model.config, model.vocab), "register_model"),
    ]:
        with pytest.raises(UserError, match=message):
            Summarizer.load(source)


@pytest.mark.parametrize(
    ("names", "settings"),
    [
        (("article", "summary"), {}),
        (("document", "highlights"), {}),
        (("a", "b"), {"source_field": "a", "target_field": "b"}),
    ],
)
def test_rows_are_taken_wherever_pairs_are(names, settings, tmp_path):
    pairs, others = list(toys.pairs(6)), {"n": np.int64(3), "day": datetime.date(2020, 1, 2)}
    rows = [others | dict(zip(names, pair, strict=True)) for pair in pairs]
    model, twin = (
        pgbidir.create_model(rows, **toys.TINY, **settings),
        pgbidir.create_model(pairs, **toys.TINY),
    )
    assert model.vocab.words == twin.vocab.words
    ours, theirs = pgbidir.make_dataset(model, rows, **settings), pgbidir.make_dataset(model, pairs)
    tf.nest.map_structure(np.testing.assert_array_equal, next(iter(ours)), next(iter(theirs)))
    flags = toys.TINY | settings | {"log_root": tmp_path, "max_steps": 0}
    assert Path(pgbidir.train(flags, rows, iter(rows))["checkpoint"]).exists()


def test_a_row_without_a_summary_is_refused():
    with pytest.raises(UserError, match="target_field"):
        pgbidir.create_model([{"article": "Rain fell.", "score": 3}], **toys.TINY)
