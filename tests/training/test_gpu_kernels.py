"""The training step can stay on a GPU. This reads TensorFlow's kernel registry, and so needs no GPU."""

import pytest
import tensorflow as tf
from tensorflow.python.framework import kernels

from pgbidir.data.examples import make_batch, with_shortlist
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
    network = samples.network(tuned=True, coverage=True, optimizer=optimizer, **parts)
    step = Step(network, network.config)
    batch = make_batch(samples.examples_for(network.config, 3), 4, 11, samples.T)
    batch = with_shortlist(batch, shortlist, samples.V) if shortlist else batch
    gradients = step.gradients.get_concrete_function(batch, True)
    specs = tf.nest.map_structure(tf.TensorSpec.from_tensor, gradients.structured_outputs)
    update = step.update.get_concrete_function(*specs, tf.constant(0.1))
    assert without_gpu_kernel(gradients, update) == set()
