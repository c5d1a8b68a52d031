import numpy as np
import pytest
import tensorflow as tf

from pgbidir.inference.export.attention import score_by_article
from pgbidir.model.attention import score_plain


@pytest.mark.parametrize("covered", [[], [(2, 3, 5), (4,)]], ids=["plain", "coverage"])
def test_the_score_by_article_is_the_plain_one(covered):
    random = np.random.default_rng(0)
    inputs = [
        tf.constant(random.normal(size=shape), tf.float32) for shape in [(2, 5, 4), (2, 3, 4), (4,), *covered]
    ]
    np.testing.assert_allclose(score_by_article(*inputs), score_plain(*inputs), atol=1e-5)
