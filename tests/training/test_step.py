import keras
import numpy as np
import pytest
import tensorflow as tf

from pgbidir import Config, train
from pgbidir.data.examples import Example, make_batch
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.training.optimizers import OPTIMIZERS
from pgbidir.training.step import Step, are_finite
from tests import toys
from tests.training.processes import last_arrays


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("adagrad", lambda: keras.optimizers.Adagrad(0.05, initial_accumulator_value=0.1, epsilon=0)),
        ("adam", lambda: keras.optimizers.Adam(0.05)),
        ("adadelta", lambda: keras.optimizers.Adadelta(0.05)),
    ],
)
def test_the_optimizers_follow_keras(name, reference):
    start, *gradients = np.random.default_rng(0).normal(size=(9, 3, 4)).astype(np.float32)
    ours, theirs, reference = tf.Variable(start), keras.Variable(start), reference()
    optimizer = OPTIMIZERS[name]({"w": ours}, Config())
    for gradient in map(tf.constant, gradients):
        optimizer.apply({"w": gradient}, tf.constant(0.05))
        reference.apply([gradient], [theirs])
    np.testing.assert_allclose(ours.numpy(), theirs.numpy(), atol=1e-6)


@pytest.mark.parametrize("size", [1e-4, 1.0])
def test_the_nallapati_presets_move_a_weight_as_far_as_adam_would_whatever_its_gradient(size):
    config, weight = Config.create(preset="words_lvt2k_2sent"), tf.Variable(tf.zeros(500))
    optimizer = OPTIMIZERS[config.optimizer]({"w": weight}, config)
    for gradient in np.random.default_rng(0).normal(0, size, (100, 500)).astype(np.float32):
        before = weight.numpy()
        optimizer.apply({"w": gradient}, config.lr)
    assert 0.001 < np.std(weight.numpy() - before) < 0.005


def test_a_run_from_the_rate_of_1_keeps_its_epsilon_or_else_drops_its_state(tmp_path):
    settings = toys.TINY | {"preset": "words_lvt2k_1sent", "log_root": tmp_path, "tuned": False}
    assert Config.create(preset="words_lvt2k_1sent", lr=1.0).epsilon == Config().epsilon
    train(settings | {"lr": 1.0, "max_steps": 3}, toys.pairs(8))
    _, before = last_arrays(tmp_path)
    train(settings | {"max_steps": 4}, toys.pairs(8))
    assert (
        0.001
        < np.abs(last_arrays(tmp_path)[1]["forward/output/kernel"] - before["forward/output/kernel"]).max()
        < 0.005
    )


def test_the_rate_halves():
    optimizer = OPTIMIZERS["adagrad"]({}, Config(lr=0.4, lr_half_life=10))
    assert [optimizer.rate(step) for step in (0, 10, 20)] == [0.4, 0.2, 0.1]


def test_a_step_clips_by_the_global_norm_and_changes_nothing_unless_it_is_finite():
    config = Config.create(**toys.TINY, max_grad_norm=0.01, tuned=False)
    network = PointerGenerator(config)
    step, batch = Step(network, config), make_batch([Example([4, 5, 22], [22, 6])], 1, 3, 3)

    before = step.optimizer.values()
    assert not are_finite(step(batch._replace(examples=np.float32(0)), 0, False))
    assert all(np.array_equal(value, before[name]) for name, value in step.optimizer.values().items())

    assert step(batch, 0, False)["gradient_norm"] > 0.1
    squares = sum((value - before[name]).sum() for name, value in step.optimizer.values().items())
    assert np.sqrt(squares) == pytest.approx(0.01, rel=0.01)


def test_the_rate_warms_up():
    optimizer = OPTIMIZERS["adam"]({}, Config(lr=0.4, warmup_steps=4))
    assert [optimizer.rate(step) for step in (0, 1, 3, 9)] == [0.1, 0.2, 0.4, 0.4]


def test_weight_decay_is_adamw_for_matrices_and_spares_vectors():
    matrix, vector, theirs = tf.Variable([[2.0]]), tf.Variable([2.0]), keras.Variable([[2.0]])
    optimizer = OPTIMIZERS["adam"]({"matrix": matrix, "vector": vector}, Config(weight_decay=0.5))
    optimizer.apply({"matrix": tf.ones((1, 1)), "vector": tf.ones(1)}, tf.constant(0.1))
    keras.optimizers.AdamW(0.1, weight_decay=0.5).apply([tf.ones((1, 1))], [theirs])
    assert [float(matrix[0, 0]), float(vector[0])] == pytest.approx([float(theirs[0, 0]), 1.9], abs=1e-5)


def test_summaries_of_another_length_need_no_new_compilation():
    config = Config.create(**toys.TINY, tuned=True)
    gradients = Step(PointerGenerator(config), config).gradients

    def compiled(target):
        batch = tf.nest.map_structure(tf.constant, make_batch([Example([4, 5, 6], target)], 1, 3, 5))
        return gradients.experimental_get_compiler_ir(batch, False, None, None)("hlo")

    assert compiled([4]) == compiled([4, 5, 6])
