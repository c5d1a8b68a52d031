import numpy as np
import pytest
import tensorflow as tf

from pgbidir.data.examples import Example, make_batch, with_shortlist
from tests.models import samples
from tests.models.equations import Equations
from tests.models.samples import VARIANTS, T, V


def run(network, batch):
    """-> the losses, and the gradients by weight."""
    weights = {name: one.value for name, one in network.named_weights().items() if one.trainable}

    def both(batch):
        with tf.GradientTape() as tape:
            figures = network.figures(batch, True, network.config.coverage)
        return figures, tf.nest.map_structure(tf.convert_to_tensor, tape.gradient(figures["total"], weights))

    return tf.nest.map_structure(np.asarray, network.as_graph(both)(batch))


def forward_only(network, batch, training=False):
    tensors = tf.nest.map_structure(tf.constant, batch)
    return tf.nest.map_structure(float, network.figures(tensors, training, network.config.coverage))


def expected_losses(network, examples, shortlist=None):
    config, equations = network.config, Equations(network.values(), network.config)
    shares = (
        {"forward": config.gamma, "backward": 1 - config.gamma} if config.bidirectional else {"forward": 1}
    )
    loss = coverage_loss = 0
    for decoder, share in shares.items():
        terms = [equations.terms(decoder, example, shortlist) for example in examples]
        by_example = np.mean([steps.mean(axis=0) for steps in terms], axis=0)
        loss += share * (by_example[0] if config.pointer_gen else np.concatenate(terms)[:, 0].mean())
        coverage_loss += share * by_example[1] * config.coverage
    return {"loss": loss, "coverage_loss": coverage_loss, "total": loss + config.cov_loss_wt * coverage_loss}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(("rows", "positions"), [(5, 11), (8, 16)])
def test_losses_follow_the_equations_however_the_batch_is_padded(variant, rows, positions):
    network = samples.network(cov_loss_wt=0.6, **VARIANTS[variant])
    examples = samples.examples_for(network.config, 5)
    figures = forward_only(network, make_batch(examples, rows, positions, T))
    for name, value in expected_losses(network, examples).items():
        assert figures[name] == pytest.approx(value, rel=1e-5)


def test_a_shortlist_takes_the_softmax_over_its_words_alone():
    network, examples = samples.network(**VARIANTS["rev"]), samples.examples(2)
    batch = with_shortlist(make_batch(examples, 2, 11, T), 12, V)
    assert V in batch.shortlist  # its padding must not count
    expected = expected_losses(network, examples, batch.shortlist)["loss"]
    assert forward_only(network, batch)["loss"] == pytest.approx(expected, rel=1e-5)
    assert expected < expected_losses(network, examples)["loss"]


@pytest.mark.parametrize(
    ("variant", "shortlist"), [("rev", 0), ("both_tied", 12), ("all_parts", 12), ("local", 0)]
)
def test_the_tuned_path_gives_the_plain_ones_losses_and_gradients(variant, shortlist):
    # 37 examples fill two of the three chunks that the batch has room for.
    networks = [samples.network(tuned, **VARIANTS[variant]) for tuned in (False, True)]
    batch = make_batch(samples.examples_for(networks[0].config, 3 if shortlist else 37), 40, 11, T + 1)
    batch = with_shortlist(batch, shortlist, V) if shortlist else batch
    plain, tuned = (run(network, batch) for network in networks)
    for expected, ours in zip(plain, tuned, strict=True):
        for name in expected:
            assert np.abs(expected[name]).max() > 0
            np.testing.assert_allclose(ours[name], expected[name], rtol=1e-3, atol=2e-6, err_msg=name)


def test_bfloat16_comes_close_to_float32():
    batch = make_batch(samples.examples(5), 5, 11, T)
    exact, exact_gradients = run(samples.network(), batch)
    rough, gradients = run(samples.network(True, precision="bfloat16"), batch)
    assert rough["loss"] == pytest.approx(exact["loss"], rel=0.01)
    errors = [np.linalg.norm(gradients[name] - d) / np.linalg.norm(d) for name, d in exact_gradients.items()]
    assert 1e-5 < max(errors) < 0.05


def test_a_target_far_below_float32s_smallest_probability_keeps_its_loss_and_gradient():
    network = samples.network()
    network.assign({"forward/projection/bias": np.where(np.arange(V) == 9, -200.0, 0.0)})
    examples = [Example([5, 6], [9])]
    figures, gradients = run(network, make_batch(examples, 1, 2, T))
    assert figures["loss"] == pytest.approx(expected_losses(network, examples)["loss"], rel=1e-5)
    assert gradients["forward/projection/bias"][9] == pytest.approx(-0.5)
    assert all(np.isfinite(gradient).all() for gradient in gradients.values())
