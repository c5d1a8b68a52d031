"""The weights of our selector, as a Keras layer. `selecting/network.py` has what it computes."""

from functools import partial
from typing import Any

import keras
import tensorflow as tf

from pgbidir.config import Config
from pgbidir.layers import arrays
from pgbidir.layers.rows import Dropout
from pgbidir.selecting import network
from pgbidir.selecting.features import SENTENCE_FEATURES, WORD_FEATURES, Features, Tokens
from pgbidir.selecting.network import SelectorLogits, SelectorScores


class Selector(keras.layers.Layer):
    """Scores the words and sentences of articles.

    Example: `logits = Selector(Config(vocab_size=100))(source, mask, sentence_numbers, slots=20)`
    """

    def __init__(self, config: Config, name: str = "selector", **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.config = config

    def build(self, input_shape: Any = None) -> None:
        config = self.config
        normal = keras.initializers.TruncatedNormal(stddev=0.05)
        self.embedding = keras.layers.Embedding(config.vocab_size, config.emb_dim, normal, name="embedding")
        self.embedding.build(None)
        self.dropout = Dropout(config.dropout, name="dropout")
        self.dense = {name: _dense(name, *shape) for name, shape in network.dense_layers(config).items()}
        if config.linear_selector:
            self.linear = LinearSelector(config.vocab_size, name="linear", dtype="float32")
            self.linear.build(None)

    def call(
        self,
        source: tf.Tensor,
        mask: tf.Tensor,
        numbers: tf.Tensor,
        blocks: Any = None,
        stems: Any = None,
        *,
        slots: Any,
    ) -> SelectorLogits:
        """Returns the network's logits. The arguments are those of `selecting.features.Tokens`."""
        features = Features(
            arrays, Tokens(source, mask, numbers, slots, blocks, stems), self.config.vocab_size
        )
        return network.Network(self._by_name(), self.config, features, self.dropout).logits()

    def scores(self, tokens: Tokens) -> SelectorScores:
        """Returns the probabilities that a summary is chosen by."""
        return network.score(arrays, self._by_name(), self.config, tokens)

    def _by_name(self) -> dict[str, tf.Tensor]:
        """Returns the weights, the network's in the dtype that it computes in."""
        weights = {one.path.rpartition(f"{self.name}/")[2]: one for one in self.weights}
        return {
            name: tf.cast(one.value, tf.float32 if name in network.LINEAR_WEIGHTS else self.compute_dtype)
            for name, one in weights.items()
        }


class LinearSelector(keras.layers.Layer):
    """The weights of `network.linear_inputs`. `training/linear_selector.py` solves for them."""

    def __init__(self, vocab_size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocab_size = vocab_size

    def build(self, input_shape: Any = None) -> None:
        fixed = partial(self.add_weight, initializer="zeros", trainable=False)
        self.cues = fixed((self.vocab_size, 2), name="cues")
        self.places = fixed((SENTENCE_FEATURES,), name="places")
        self.kernel = fixed((WORD_FEATURES + 3, 3), name="kernel")
        self.share = fixed((), name="share")  # that it has of each probability, beside the network


def _dense(name: str, inputs: int, outputs: int, gain: float) -> keras.layers.Dense:
    initializer = keras.initializers.VarianceScaling(gain**2) if gain else "zeros"
    layer = keras.layers.Dense(outputs, kernel_initializer=initializer, name=name)
    layer.build((None, inputs))
    return layer
