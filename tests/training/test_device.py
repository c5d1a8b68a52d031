"""The GPU's step, as far as a CPU can show it. cuDNN's one op has a stand-in."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras.src.backend.tensorflow import rnn
from tensorflow.python.framework import kernels

from pgbidir.data.examples import make_batch, with_shortlist
from pgbidir.data.vocab import Vocab
from pgbidir.layers.kernels import GPU
from pgbidir.special import SPECIAL_WORDS
from pgbidir.training import device
from pgbidir.training.step import Step
from tests.models import samples


def without_gpu_kernel(*functions):
    """The ops, in these graphs and their loops' bodies, for which no GPU or XLA-GPU kernel is registered."""
    tf.function(tf.negative, jit_compile=True)(1.0)  # XLA registers its kernels when it is first used
    graphs = [function.graph.as_graph_def() for function in functions]
    bodies = [body.node_def for graph in graphs for body in graph.library.function]
    ops = {node.op for nodes in [*(graph.node for graph in graphs), *bodies] for node in nodes} - {
        "Placeholder"
    }  # an argument
    return {
        op
        for op in ops
        if not {"GPU", "XLA_GPU_JIT"}
        & {kernel.device_type for kernel in kernels.get_registered_kernels_for_op(op).kernel}
    }


def test_an_op_for_the_host_alone_is_found():
    assert without_gpu_kernel(tf.function(tf.strings.lower).get_concrete_function(tf.constant("A"))) == {
        "StringLower"
    }


@pytest.mark.parametrize(
    ("optimizer", "shortlist", "parts"),
    [
        ("adagrad", 0, {}),
        ("adam", 12, {"attention": "local"}),
        (
            "adadelta",
            0,
            {"cell": "gru", "attention": "hierarchical", "pointer": "switch", "features": "pos,tf,idf"},
        ),
    ],
)
def test_every_op_of_the_step_has_a_gpu_kernel(optimizer, shortlist, parts):
    network = samples.network(True, GPU, coverage=True, optimizer=optimizer, **parts)
    step = Step(network, network.config)
    batch = make_batch(samples.examples_for(network.config, 3), 4, 11, samples.T)
    batch = with_shortlist(batch, shortlist, samples.V) if shortlist else batch
    gradients = step.gradients.get_concrete_function(batch, True)
    specs = tf.nest.map_structure(tf.TensorSpec.from_tensor, gradients.structured_outputs)
    update = step.update.get_concrete_function(*specs, tf.constant(0.1))
    assert without_gpu_kernel(gradients, update) == set()


def cudnn_stand_in(input, input_h, input_c, params, sequence_lengths, **_):
    """Reads `params` as cuDNN does: W [4H, E], R [4H, H] and two biases, with the gates i, f, c, o."""
    E, H = input.shape[-1], input_h.shape[-1]
    W, R, b_w, b_r = tf.split(params, [4 * H * E, 4 * H * H, 4 * H, 4 * H])
    h, c, outputs = input_h[0], input_c[0], []
    for t, x in enumerate(tf.unstack(input)):
        gates = (
            x @ tf.transpose(tf.reshape(W, [-1, E])) + h @ tf.transpose(tf.reshape(R, [-1, H])) + b_w + b_r
        )
        i, f, j, o = tf.split(gates, 4, axis=1)
        is_word = (t < sequence_lengths)[:, None]
        c = tf.where(is_word, tf.sigmoid(f) * c + tf.sigmoid(i) * tf.tanh(j), c)
        h = tf.where(is_word, tf.sigmoid(o) * tf.tanh(c), h)
        outputs.append(tf.where(is_word, h, 0.0))
    return tf.stack(outputs), h[None], c[None], None, None


@pytest.fixture
def cudnn(monkeypatch):
    calls = []
    monkeypatch.setattr(tf.raw_ops, "CudnnRNNV3", lambda **given: calls.append(1) or cudnn_stand_in(**given))
    return calls


def test_the_stand_in_is_the_op_that_keras_expects(cudnn):
    layer, random = keras.layers.LSTM(4, return_sequences=True, use_cudnn=False), np.random.default_rng(0)
    layer.build((None, None, 3))
    layer.set_weights([random.normal(size=weight.shape) for weight in layer.weights])
    inputs, zeros = random.normal(size=(2, 5, 3)).astype(np.float32), tf.zeros([2, 4])
    weights = [weight.value for weight in layer.weights]
    _, outputs, _ = rnn._cudnn_lstm(
        tf.transpose(inputs, [1, 0, 2]), zeros, zeros, *weights, None, True, False, True
    )
    assert cudnn
    np.testing.assert_allclose(tf.transpose(outputs, [1, 0, 2]), layer(inputs), atol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"bidirectional": True, "wiring": "rev", "encoder_layers": 2, "features": "tf"},
        {"bidirectional": True, "attention": "bilinear", "coverage": True, "tie_embedding": True},
        {"objective": "self_critical", "rl_weight": 0.5, "own_words": 0.5},
    ],
)
def test_the_gpus_kernels_give_the_plain_gradients(cudnn, settings):
    networks = samples.network(**settings), samples.network(True, GPU, **settings)
    config = networks[0].config
    for network in networks:  # a reward reads words
        network.vocab = Vocab(f"word{number}" for number in range(config.vocab_size - len(SPECIAL_WORDS)))
    batch = make_batch(samples.examples_for(config, 3), 4, 9, samples.T)
    plain, ours = (Step(network, config).gradients(batch, config.coverage) for network in networks)
    assert len(cudnn) == 2 * config.encoder_layers
    tf.nest.map_structure(lambda *two: np.testing.assert_allclose(*two, rtol=1e-3, atol=1e-5), ours, plain)


def test_the_encoder_drops_out_when_it_runs_apart():
    network = samples.network(dropout=0.5)
    batch = make_batch(samples.examples(3), 3, 9, samples.T)
    usual, dropped = (network(batch, training=on, encode_only=True)[0].outputs for on in (False, True))
    assert np.abs(usual - dropped).max() > 0.1


def test_a_gpus_kernels_are_chosen_only_if_they_agree_there(monkeypatch, caplog):
    config = samples.network(tuned=True).config
    if not device.has_gpu():
        assert device.device_kernels(config) is None
    monkeypatch.setattr(device, "has_gpu", lambda: True)
    monkeypatch.setattr(tf.raw_ops, "CudnnRNNV3", cudnn_stand_in)
    assert device.device_kernels(config) == GPU and not caplog.messages

    def misread(params, **others):
        return cudnn_stand_in(params=tf.roll(params, 1, axis=0), **others)

    monkeypatch.setattr(tf.raw_ops, "CudnnRNNV3", misread)
    chosen = device.device_kernels(config)
    assert chosen.one_loop and not chosen.cudnn
    assert caplog.messages == ["cuDNN's LSTM gives wrong results on this GPU, and so is not used"]


def test_kernels_that_cannot_run_are_passed_over(monkeypatch, caplog):
    def trial(kernels):
        if kernels.tuned:
            raise tf.errors.InternalError(None, None, "no library")
        return [np.ones(1)]

    monkeypatch.setattr(device, "has_gpu", lambda: True)
    monkeypatch.setattr(device, "_trial", trial)
    assert device.device_kernels(samples.network(tuned=True).config) is None
    assert len(caplog.messages) == 2 and all("does not run" in message for message in caplog.messages)
