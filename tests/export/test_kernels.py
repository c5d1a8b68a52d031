import numpy as np
import pytest
import tensorflow as tf

from pgbidir.export import kernels
from tests.models import samples


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"coverage": True},
        {"coverage": True, "shortlist": 9},
        *map(samples.VARIANTS.get, ("local", "all_parts")),
    ],
    ids=str,
)
def test_an_exports_kernels_give_the_plain_paths_steps(settings):
    def second_step(network):
        state, memory = network.encode_for_search(
            *samples.padded(samples.examples_for(network.config, 3), 12)
        )[0]
        state = tf.nest.map_structure(lambda array: tf.repeat(array, 2, axis=0), state)
        for _ in range(2):
            log_probs, state, *_ = network.decoders[0].step(network.embed(tf.range(4, 10)), state, memory)
        return log_probs

    exported = samples.network(kernels=kernels.SERVING, **settings)
    np.testing.assert_allclose(second_step(exported), second_step(samples.network(**settings)), atol=1e-5)
