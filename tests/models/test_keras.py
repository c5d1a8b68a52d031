"""The models as a user of Keras meets them."""

import runpy
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import pgbidir
from pgbidir.checkpoint import native
from pgbidir.data.examples import make_batch
from pgbidir.models import PointerGenerator
from tests import toys
from tests.models import samples
from tests.models.equations import Equations

FIXTURE = Path(__file__).parents[1] / "checkpoint/fixtures/v1.pgb"


@pytest.fixture
def mixed_policy():
    keras.config.set_dtype_policy("mixed_bfloat16")
    yield
    keras.config.set_dtype_policy("float32")


def test_fit_with_any_optimizer_and_callback_makes_a_model_that_summarizes(tmp_path):
    settings = {name: value for name, value in toys.COPIER.items() if name not in ("search", "max_steps")}
    model = pgbidir.create_model(toys.pairs(500), **settings | {"bidirectional": False, "dropout": 0.1})
    training, validation = (pgbidir.make_dataset(model, toys.pairs(n, seed=n)) for n in (500, 20))
    model.compile(keras.optimizers.AdamW(0.02, global_clipnorm=2.0))
    best = keras.callbacks.ModelCheckpoint(tmp_path / "best.keras", save_best_only=True)
    losses = model.fit(
        training, validation_data=validation, epochs=6, callbacks=[best], verbose=0, shuffle=False
    ).history
    assert min(losses["val_loss"]) < 0.1 < losses["loss"][0]

    again = keras.saving.load_model(tmp_path / "best.keras")
    assert type(again.optimizer) is keras.optimizers.AdamW and again.optimizer.iterations > 0
    pgbidir.save_checkpoint(again, tmp_path / "best.pgb")
    articles, summaries = zip(*toys.pairs(4, seed=1), strict=True)
    # The 2017 beam ends once four hypotheses have stopped, however unlikely, which can be before the best.
    greedy = pgbidir.Summarizer.load(tmp_path / "best.pgb", tuned=False, beam_size=1)
    assert greedy.summarize(articles) == list(summaries)


def test_dropout_outside_our_own_loop_follows_the_seed():
    def noisy_loss(seed):
        model = pgbidir.create_model(toys.pairs(8), **toys.TINY, dropout=0.5, seed=seed)
        model.set_weights([np.random.default_rng(0).normal(size=one.shape) for one in model.weights])
        rows = next(iter(pgbidir.make_dataset(model, toys.pairs(4), shuffle=False)))
        return float(model.compute_loss(rows, y_pred=model(rows, training=True)))

    assert noisy_loss(1) == noisy_loss(1) != noisy_loss(2)


def test_a_data_set_has_each_pair_once_an_epoch_in_a_new_order():
    model, pairs = pgbidir.load_model(FIXTURE), [("rain " * n, "rain") for n in range(1, 11)]

    def lengths(dataset):
        return [int(n) for rows in dataset for n in rows["source_lengths"][rows["target_lengths"] > 0]]

    assert lengths(pgbidir.make_dataset(model, pairs, shuffle=False, batch_size=4)) == list(range(1, 11))
    shuffled = pgbidir.make_dataset(model, pairs, batch_size=4)
    first, second = lengths(shuffled), lengths(shuffled)
    assert len(shuffled) == 3 and first != second and sorted(first) == sorted(second) == list(range(1, 11))


def test_summary_counts_each_weight_once(capsys):
    model = pgbidir.Summarizer.load().model
    model.summary()
    assert (
        f"Total params: {sum(value.size for value in model.values().values()):,}" in capsys.readouterr().out
    )


@pytest.mark.parametrize(("variant", "tuned"), [("both_tied", True), ("all_parts", False), ("local", False)])
def test_a_mixed_policy_holds_for_training_and_search(variant, tuned, request):
    def run():
        model = samples.network(tuned, **samples.VARIANTS[variant])
        examples = samples.examples_for(model.config, 4)
        with tf.GradientTape() as tape:
            loss = model.figures(
                tf.nest.map_structure(tf.constant, make_batch(examples, 4, 11, 4)), True, True
            )
        state, memory = model.encode_for_search(*samples.padded(examples, 11))[0]
        log_probs, state, _ = model.decoders[0].step(model.embed(tf.range(4, 8)), state, memory)
        norm = tf.linalg.global_norm(tape.gradient(loss["total"], model.trainable_weights))
        return state.context.dtype, float(loss["total"]), float(norm), np.exp(log_probs)

    exact = run()
    request.getfixturevalue("mixed_policy")
    rough = run()
    assert (exact[0], rough[0]) == (tf.float32, tf.bfloat16)
    assert rough[1:3] == pytest.approx(exact[1:3], rel=0.03)
    np.testing.assert_allclose(rough[3], exact[3], atol=0.03)


def test_only_load_model_follows_the_global_policy(mixed_policy):
    assert pgbidir.load_model(FIXTURE).compute_dtype == "bfloat16"
    assert pgbidir.Summarizer.load(FIXTURE).model.decoders[0].cell.compute_dtype == "float32"
    assert keras.config.dtype_policy().name == "mixed_bfloat16"


def test_dropout_acts_in_training_only_and_follows_the_step():
    model, without = samples.network(dropout=0.5), samples.network()
    batch = tf.nest.map_structure(tf.constant, make_batch(samples.examples(3), 3, 11, 3))

    def loss(model, step, training):
        model.seed_dropout(step)
        return float(model.figures(batch, training, False)["loss"])

    assert loss(model, 1, False) == loss(without, 1, True)
    assert loss(model, 1, True) == loss(model, 1, True) != loss(model, 2, True) != loss(without, 1, True)


def test_label_smoothing_mixes_in_the_mean_over_the_vocabulary():
    model, (example,) = samples.network(pointer_gen=False, label_smoothing=0.3), samples.examples(1, False)
    batch = tf.nest.map_structure(tf.constant, make_batch([example], 1, 11, samples.T))
    steps = Equations(model.values(), model.config).steps("forward", example.source, example.target)
    uniform = -np.mean([np.log(step.p[: samples.V]) for step in steps])
    plain, smoothed = (float(model.figures(batch, training, False)["loss"]) for training in (False, True))
    assert smoothed == pytest.approx(0.7 * plain + 0.3 * uniform, rel=1e-5)


def test_a_second_encoder_layer_reads_both_directions_of_the_first():
    model = samples.network(encoder_layers=2)
    source, lengths, _ = samples.padded(samples.examples(3), 11)
    first = model.encoders[0](model.embed(source), lengths)
    second = model.encoders[1](tf.concat([first[0].outputs, first[1].outputs], axis=-1), lengths)
    assert model.values()["encoder_2/forward/kernel"].shape == (2 * 6 + 6, 4 * 6)
    np.testing.assert_array_equal(model.encode(source, lengths)[1].outputs, second[1].outputs)


def test_a_layers_own_regularizer_counts_once_however_the_batch_is_split():
    class Regularized(PointerGenerator):
        def build(self, input_shape):
            super().build(input_shape)
            self.extra = self.add_weight((2,), "ones", regularizer=keras.regularizers.L2(0.25), name="extra")

    model = Regularized(samples.network().config)
    batch = tf.nest.map_structure(tf.constant, make_batch(samples.examples(3), 4, 11, 3))
    parts = [model.figures(batch.part(index, 2), True, False) for index in range(2)]
    assert sum(float(part["total"] - part["loss"]) for part in parts) == pytest.approx(0.5)


def test_unnamed_layers_have_the_same_names_in_every_model():
    class Unnamed(PointerGenerator):
        def build(self, input_shape):
            self.table = keras.layers.Embedding(3, 2)
            self.table.build((None,))

    first, second = (Unnamed(samples.network().config).values() for _ in range(2))
    assert list(first) == list(second) == ["embedding/embeddings"]


def test_the_example_of_a_new_attention_trains_saves_searches_and_exports(pytestconfig, tmp_path):
    example = pytestconfig.rootpath / "examples/own_attention.py"
    assert len(example.read_text().splitlines()) < 40
    runpy.run_path(str(example))
    settings = toys.COPIER | {"attention": "onward", "log_root": tmp_path / "run", "max_steps": 0}
    first = native.read(Path(pgbidir.train(settings, toys.pairs(1500))["checkpoint"]))
    last = native.read(Path(pgbidir.train(settings | {"max_steps": 200}, toys.pairs(1500))["checkpoint"]))
    assert first.weights["forward/attention/pull"] == 1 != last.weights["forward/attention/pull"]

    pgbidir.load_model(last.path).save(tmp_path / "own.keras")
    loaded = keras.saving.load_model(tmp_path / "own.keras")
    assert loaded.decoders[0].attention.pull == last.weights["forward/attention/pull"]

    articles, summaries = map(list, zip(*toys.pairs(4, seed=1), strict=True))
    assert pgbidir.Summarizer.load(last.path, tuned=False).summarize(articles) == summaries
    served = tf.saved_model.load(str(pgbidir.export_model(last.path, tmp_path / "served"))).signatures
    found = served["serving_default"](article=tf.constant(articles))["summary"].numpy()
    assert [summary.decode() for summary in found] == summaries
    assert "state_previous" in served["decode_step"].structured_outputs


# Logical devices can be made only before TensorFlow starts.
MIRRORED = """
import keras, numpy as np, tensorflow as tf
import pgbidir
from tests import toys
from tests.training.processes import two_cpus

two_cpus()

def fitted(strategy):
    with strategy.scope():
        model = pgbidir.create_model(toys.pairs(9), **toys.TINY, coverage=True, rand_unif_init_mag=0.2)
        model.compile(keras.optimizers.SGD(0.5))
    data = pgbidir.make_dataset(model, toys.pairs(9), shuffle=False)  # its last batch has one row
    return model, model.fit(data, epochs=2, verbose=0, shuffle=False).history["loss"]

one, losses = fitted(tf.distribute.get_strategy())
two, same = fitted(tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]))
assert (one.jit_compile, two.jit_compile) == (True, False)
np.testing.assert_allclose(same, losses, rtol=1e-5)
for name, value in one.values().items():
    np.testing.assert_allclose(two.values()[name], value, atol=1e-5)
"""


def test_fit_on_two_devices_gives_one_devices_weights(pytestconfig):
    command = [sys.executable, "-c", MIRRORED]
    run = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-3000:]


def test_all_layers_are_those_that_keras_knows():
    model = samples.network(**samples.VARIANTS["all_parts"])
    assert set(map(id, model.all_layers())) == set(map(id, model._flatten_layers()))
