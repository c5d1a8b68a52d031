import numpy as np
import pytest
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.examples import Example
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.special import START
from tests.models import samples
from tests.models.equations import Equations


@pytest.mark.parametrize(
    ("preset", "count"), [("pointer_gen_cov", 21_501_265), ("bidir_rev_cov", 34_434_722)]
)
def test_presets_have_the_papers_parameter_counts(preset, count):
    assert PointerGenerator(Config.create(preset=preset)).count_params() == count


def test_features_widen_a_source_word_from_100_to_155():
    network = PointerGenerator(Config.create(preset="feats_lvt2k_2sent", vocab_size=9))
    assert network.encoders[0].forward.kernel.shape == (155 + 200, 3 * 200)


def test_sentences_past_the_limit_count_as_the_last():
    network = samples.network(attention="hierarchical")
    source, numbers = np.arange(70) % 20 + 4, np.arange(70)[:, None]
    [(state, memory)] = network.encode_for_search(*samples.padded([Example(source, [], numbers)], 70))
    attention = network.decoders[0].step(network.embed(tf.constant([START])), state, memory)[2].attention
    equations = Equations(network.values(), network.config)
    (step,) = equations.steps("forward", source, [5], source_features=np.minimum(numbers, 63))
    np.testing.assert_allclose(attention[0], step.attention, rtol=1e-4)


def own_shortlist(source, size):
    words = {0, 1, 2, 3} | {id for id in source if id < samples.V}
    return [*words, *[id for id in range(samples.V) if id not in words][: max(0, size - len(words))]]


@pytest.mark.parametrize(
    "settings",
    [
        *samples.VARIANTS.values(),
        *(samples.VARIANTS[name] | {"shortlist": 9} for name in ("rev", "local_switch")),
    ],
    ids=str,
)
def test_search_steps_follow_the_equations(settings):
    """Two hypotheses for each of three articles, padded to more than the longest."""
    network = samples.network(**settings)
    config, equations = network.config, Equations(network.values(), network.config)
    examples = samples.examples_for(config, 3)
    rows = [(one, words) for one in examples for words in ([one.source[-1], 5, 6], [7, one.source[0], 8])]
    starts = network.encode_for_search(*samples.padded(examples, 12))
    for decoder, (state, memory) in zip(network.decoders, starts, strict=True):
        state = tf.nest.map_structure(lambda array: tf.repeat(array, 2, axis=0), state)
        lists = [own_shortlist(one.source, config.shortlist) if config.shortlist else None for one, _ in rows]
        expected = [
            list(equations.steps(decoder.name, one.source, words, own, one.source_features))
            for (one, words), own in zip(rows, lists, strict=True)
        ]
        for t in range(3):
            last_ids = tf.constant([[START, *words][t] for _, words in rows])
            log_probs, state, (_, switch, attention) = decoder.step(network.embed(last_ids), state, memory)
            p_gen = tf.sigmoid(switch)
            if config.pointer != "switch":
                np.testing.assert_allclose(np.exp(log_probs).sum(axis=1), 1, atol=1e-5)
            np.testing.assert_allclose(
                np.sum(attention, axis=1), float(config.attention != "none"), atol=1e-5
            )
            for row, steps in enumerate(expected):
                p, a, g, *_ = steps[t]
                width = min(len(p), log_probs.shape[1])
                np.testing.assert_allclose(np.exp(log_probs[row, :width]), p[:width], rtol=1e-4)
                np.testing.assert_allclose(attention[row, : len(a)], a, rtol=1e-4)
                assert float(p_gen[row]) == pytest.approx(g, rel=1e-4)


def test_first_weights_follow_the_2017_recipe_and_the_seed():
    def first(seed):
        config = Config(vocab_size=500, emb_dim=64, hidden_dim=64, coverage=True, seed=seed)
        network = PointerGenerator(config)
        return network.values()

    weights = first(1)
    for name in ("encoder/backward/kernel", "forward/cell/kernel"):
        assert 0.019 < np.abs(weights[name]).max() <= 0.02
    for name in ("embedding/embeddings", "forward/bridge_c/kernel", "forward/projection/bias"):
        assert 1.5e-4 < np.abs(weights[name]).max() <= 2.3e-4
    assert np.abs(weights["forward/attention/w_h"]).max() == pytest.approx(np.sqrt(6 / 256), rel=0.01)
    assert not weights["forward/cell/bias"].any()
    assert not np.array_equal(weights["encoder/forward/kernel"], weights["encoder/backward/kernel"])
    again, other = first(1), first(2)
    assert all(np.array_equal(weights[name], again[name]) for name in weights)
    assert not np.array_equal(weights["embedding/embeddings"], other["embedding/embeddings"])
