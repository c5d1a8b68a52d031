"""The GPU's step, as far as a CPU can show it. cuDNN's one op has a stand-in."""

import re
import shutil
from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras.src.backend.tensorflow import rnn
from tensorflow.python.framework import kernels

from pgbidir import Config, UserError
from pgbidir.data.examples import Example, make_batch, with_shortlist
from pgbidir.data.vocab import Vocab
from pgbidir.layers.cells import LSTM
from pgbidir.layers.kernels import GPU, PLAIN, TUNED
from pgbidir.special import PAD, SPECIAL_WORDS
from pgbidir.training import device
from pgbidir.training.step import Step, narrowed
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


def cudnn_stand_in(input, input_h, input_c, params, sequence_lengths, time_major=True, **_):
    """Reads `params` as cuDNN does: W [4H, E], R [4H, H] and two biases, with the gates i, f, c, o.

    As in TensorFlow's cudnn_rnn_ops.cc, a graph's node keeps the descriptor that its first batch made
    (`GetCachedRnnDescriptor`). That allows padding unless the batch was time-major and had no short row
    (`ShouldUsePaddedIO`). cuDNN also refuses an empty row.
    """
    if not time_major:
        input, input_h, input_c = (tf.transpose(one, [1, 0, 2]) for one in (input, input_h, input_c))
    (S, B, E), H, descriptor = input.shape, input_h.shape[-1], {}
    assert input_h.shape == input_c.shape == (1, B, H)

    def is_accepted(lengths):
        needs_padding = not (time_major and all(lengths == S))
        return lengths.min() > 0 and descriptor.setdefault("allows_padding", needs_padding) >= needs_padding

    tf.Assert(tf.numpy_function(is_accepted, [sequence_lengths], tf.bool), ["CUDNN_STATUS_BAD_PARAM"])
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
    return *(tf.stack(parts, axis=0 if time_major else 1) for parts in (outputs, [h], [c])), None, None


def time_major_call(input, input_h, input_c, params, sequence_lengths, **_):
    """Makes a batch-major call into a time-major one, which is the op's default."""
    flipped = (tf.transpose(one, [1, 0, 2]) for one in (input, input_h, input_c))
    *results, _, _ = cudnn_stand_in(*flipped, params, sequence_lengths)
    return *(tf.transpose(one, [1, 0, 2]) for one in results), None, None


@pytest.fixture
def cudnn(monkeypatch):
    """The arguments of each call."""
    calls = []
    monkeypatch.setattr(
        tf.raw_ops, "CudnnRNNV3", lambda **given: calls.append(given) or cudnn_stand_in(**given)
    )
    return calls


@pytest.fixture
def on_gpu(monkeypatch):
    monkeypatch.setattr(device, "has_gpu", lambda: True)
    monkeypatch.setattr("pgbidir.layers.kernels.has_gpu", lambda: True)


@pytest.mark.filterwarnings("ignore:.*does not support masking")  # said of any mask given as an argument
def test_the_op_gets_keras_arguments_and_the_stand_in_gives_keras_results(cudnn, monkeypatch):
    random, ours = np.random.default_rng(0), LSTM(4)
    ours.build((None, 3))
    ours.set_weights([random.normal(size=weight.shape) for weight in ours.weights])
    inputs, lengths = tf.constant(random.normal(size=(2, 5, 3)), tf.float32), tf.constant([5, 2])
    mask = tf.sequence_mask(lengths)

    def reordered(weight, forget_bias=0):
        i, j, f, o = np.split(weight.numpy(), 4, axis=-1)
        return np.concatenate([i, f + forget_bias, j, o], axis=-1)

    def through_keras(use_cudnn):
        layer = keras.layers.LSTM(
            4, return_sequences=True, return_state=True, zero_output_for_mask=True, use_cudnn=use_cudnn
        )
        layer.build(inputs.shape)
        layer.set_weights([*np.split(reordered(ours.kernel), [3]), reordered(ours.bias, 1)])
        return layer(inputs, mask=mask)

    monkeypatch.setattr(rnn, "_is_gpu_available", lambda: True)
    through_keras(use_cudnn=True)
    outputs, final = ours.scan_cudnn(inputs, lengths)
    theirs, own = cudnn
    tf.nest.map_structure(lambda *two: np.testing.assert_array_equal(*two, strict=True), own, theirs)
    for found, expected in zip((outputs, final.h, final.c), through_keras(use_cudnn=False), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {"bidirectional": True, "wiring": "rev", "encoder_layers": 2, "features": "tf"},
        {"bidirectional": True, "attention": "bilinear", "coverage": True, "tie_embedding": True},
        {"objective": "self_critical", "rl_weight": 0.5, "own_words": 0.5},
    ],
)
def test_the_gpus_kernels_give_the_plain_gradients(cudnn, on_gpu, settings):
    in_three_chunks = replace(GPU, chunk=11)
    networks = samples.network(**settings), samples.network(True, in_three_chunks, **settings)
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


def test_no_loop_waits_for_the_data_and_no_barrier_splits_a_kernel(on_gpu):
    network = samples.network(True, replace(GPU, cudnn=False, chunk=64), coverage=True, max_dec_steps=130)
    batch = make_batch(samples.examples(3), 3, 131, 130)  # XLA finds a count of up to 128 by running the loop
    batch = tf.nest.map_structure(tf.constant, batch)
    compiled = Step(network, network.config).gradients.experimental_get_compiler_ir(batch, True, None, None)
    assert "opt-barrier" not in compiled(stage="hlo")
    loops = [line for line in compiled(stage="optimized_hlo").splitlines() if " while(" in line]
    assert len(loops) >= 7 and all("known_trip_count" in loop for loop in loops)


@pytest.mark.parametrize(("steps", "widths"), [(100, {25, 50, 75, 100}), (35, {16, 32, 35}), (7, {7})])
def test_targets_are_narrowed_to_a_few_widths_and_lose_only_padding(steps, widths):
    batches = [make_batch([Example([5], [6] * words), Example([5], [])], 3, 1, steps) for words in range(110)]
    assert {narrowed(batch).targets.shape[-1] for batch in batches} == widths
    assert all((narrowed(batch).targets != PAD).sum() == (batch.targets != PAD).sum() for batch in batches)


def test_a_narrowed_step_is_the_plain_one(cudnn):
    networks = samples.network(coverage=True), samples.network(True, GPU, coverage=True)
    batch = make_batch(samples.examples(3), 3, 9, 40)
    steps = [Step(network, network.config) for network in networks]
    plain, ours = ([dict(step(batch, 0, True)), step.model.values()] for step in steps)
    tf.nest.map_structure(lambda *two: np.testing.assert_allclose(*two, rtol=1e-3, atol=1e-5), ours, plain)
    steps[1].gradients(batch._replace(targets=batch.targets[..., :16]), True)
    assert len(cudnn) == 2  # that is the shape which the step has traced


def misreading_call(params, **others):
    return cudnn_stand_in(params=tf.roll(params, 1, axis=0), **others)


@pytest.mark.parametrize(
    ("call", "warning"),
    [
        (cudnn_stand_in, ""),
        (misreading_call, "gave wrong results"),
        (time_major_call, "CUDNN_STATUS_BAD_PARAM"),
    ],
)
def test_cudnn_is_chosen_only_if_it_passes_its_trial(on_gpu, monkeypatch, caplog, call, warning):
    monkeypatch.setattr(tf.raw_ops, "CudnnRNNV3", call)
    assert device.device_kernels(Config()) == replace(GPU, cudnn=not warning)
    assert len(caplog.messages) == bool(warning) and warning in caplog.text


@tf.function(autograph=False)
def failing(index):
    return tf.nn.sparse_softmax_cross_entropy_with_logits(index, tf.zeros([1, 2]))


@pytest.mark.parametrize(("model", "warnings"), [("pointer_generator", 2), ("summarunner", 1)])
def test_if_xla_fails_the_plain_kernels_train_and_the_cause_is_shown(
    on_gpu, monkeypatch, caplog, model, warnings
):
    def trial(kernels):
        with tf.device("CPU"):
            return [np.asarray(failing(tf.constant([7 if kernels in broken else 0])))]

    monkeypatch.setattr(device, "_trial", trial)
    broken = [GPU, replace(GPU, cudnn=False), TUNED]
    assert device.device_kernels(Config.create(model=model)) == PLAIN
    cause = r"InvalidArgumentError: Received a label value of 7 .*Label values: 7"
    assert [bool(re.search(f"GPU: {cause}$", message)) for message in caplog.messages] == [True] * warnings
    broken = [PLAIN]
    with pytest.raises(UserError, match=rf"does not run on this GPU \({cause}\).*CUDA_VISIBLE_DEVICES=-1"):
        device.device_kernels(Config.create(model=model))


@pytest.mark.parametrize(
    ("driver", "visible", "listed", "warns"),
    [
        (True, None, [], True),
        (True, "0", [], True),
        (True, "-1", [], False),
        (True, "", [], False),
        (True, None, ["one that the host program has hidden"], False),
        (False, None, [], False),
    ],
)
def test_a_gpu_that_tensorflow_cannot_use_is_named(monkeypatch, caplog, driver, visible, listed, warns):
    monkeypatch.setattr(device, "has_gpu", lambda: False)
    monkeypatch.setattr(shutil, "which", lambda program: driver and program)
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: listed)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert device.device_kernels(Config()) is None
    assert ("TensorFlow finds no GPU" in caplog.text) == warns
