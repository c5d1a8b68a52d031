"""Each tuned kernel gives its plain twin's values and gradients."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from pgbidir import Config
from pgbidir.layers import packing
from pgbidir.layers.cells import GRU, LSTM
from pgbidir.layers.kernels import add_routes, log_softmax_tuned, score_plain, score_tuned
from pgbidir.layers.projection import Projection, Words


def normal(*shape):
    return tf.random.stateless_normal(shape, [sum(shape), len(shape)], stddev=0.7)


def assert_twins(plain, tuned, inputs, variables=()):
    def with_gradients(function):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            values = tf.nest.flatten(function(*inputs))
            total = sum(tf.reduce_sum(tf.sin(value + i)) for i, value in enumerate(values))
        return [*values, *map(tf.convert_to_tensor, tape.gradient(total, [*inputs, *variables]))]

    compiled = tf.function(lambda: with_gradients(tuned), jit_compile=True, autograph=False)
    for ours, expected in zip(compiled(), with_gradients(plain), strict=True):
        np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=1e-5)


@pytest.fixture
def lstm():
    layer = LSTM(4, name="lstm")
    layer.build((None, 3))
    layer.set_weights([normal(7, 16), normal(16)])
    return layer


def test_lstm(lstm):
    assert_twins(
        lstm.scan_plain, lstm.scan_tuned, [normal(9, 2, 3)], [weight.value for weight in lstm.weights]
    )


def test_the_plain_lstm_is_keras_with_its_gates_in_another_order(lstm):
    def reordered(array, forget_bias=0):
        i, j, f, o = np.split(array.numpy(), 4, axis=-1)
        return np.concatenate([i, f + forget_bias, j, o], axis=-1)

    theirs = keras.layers.LSTM(4, return_sequences=True)
    theirs.build((None, None, 3))
    theirs.set_weights([*np.split(reordered(lstm.kernel), [3]), reordered(lstm.bias, 1)])
    inputs = normal(9, 2, 3)
    expected = tf.transpose(theirs(tf.transpose(inputs, [1, 0, 2])), [1, 0, 2])
    np.testing.assert_allclose(lstm.scan_plain(inputs)[1], expected, atol=1e-6)


def test_the_gru_is_keras_and_its_tuned_twin():
    gru, inputs = GRU(4, name="gru"), normal(9, 2, 3)
    gru.build((None, 3))
    gru.set_weights([normal(7, 12), normal(12)])
    theirs = keras.layers.GRU(4, return_sequences=True, reset_after=False)
    theirs.build((None, None, 3))
    theirs.set_weights([*np.split(gru.kernel.numpy(), [3]), gru.bias.numpy()])
    expected = tf.transpose(theirs(tf.transpose(inputs, [1, 0, 2])), [1, 0, 2])
    np.testing.assert_allclose(gru.scan_plain(inputs).h, expected, atol=1e-6)
    assert_twins(gru.scan_plain, gru.scan_tuned, [inputs], [weight.value for weight in gru.weights])


@pytest.mark.parametrize(("coverage", "articles"), [(False, 4), (True, 3), (True, 6)])
def test_attention_score(coverage, articles):
    covered = [normal(articles, 2, 5), normal(4) + 1] if coverage else []
    assert_twins(
        score_plain, score_tuned, [normal(articles, 5, 4), normal(articles, 2, 4), normal(4), *covered]
    )


def test_target_log_probability():
    projection, targets = Projection(Config(vocab_size=11)), tf.constant([3, 3, 0, 10, 7])
    projection.build((None, 4))

    def on(method):
        return lambda output, kernel, bias: method(output, Words(kernel, bias), targets)

    assert_twins(
        on(projection.log_prob_plain),
        on(projection.log_prob_tuned),
        [normal(5, 4), normal(11, 4), normal(11)],
    )


@pytest.mark.parametrize("real", [0, 2, 3, 4, 5, 6, 7, 10, 11])
def test_packed_sum(real):
    weights = tf.constant(
        np.random.default_rng(0).permutation(np.maximum(real - np.arange(11), 0)) / 9, tf.float32
    )
    weights *= np.resize([1, -1], 11)  # a reward can be below its baseline
    columns = tf.range(11) % 3

    def term(matrix, rows, columns):
        return tf.gather(tf.tanh(rows @ matrix), columns, batch_dims=1)

    assert_twins(
        lambda matrix, rows: tf.reduce_sum(weights * term(matrix, rows, columns)),
        lambda matrix, rows: packing.packed_sum(term, matrix, [rows, columns], weights, chunk=4),
        [normal(2, 3), normal(11, 2)],
    )


def test_log_softmax():
    assert_twins(tf.nn.log_softmax, log_softmax_tuned, [normal(3, 11)])


def test_routes_add_up_where_the_article_repeats_a_word():
    source = tf.constant([[1, 1, 4, 1], [0, 2, 3, 2]])

    def plain(table, copied):
        return tf.math.log(tf.exp(table) + tf.linalg.matvec(tf.one_hot(source, 6, axis=1), copied))

    assert_twins(plain, lambda *two: add_routes(*two, source), [normal(2, 6), tf.exp(normal(2, 4))])
