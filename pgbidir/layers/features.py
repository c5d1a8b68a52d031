"""The source features of Nallapati et al.: each word's tags, TF and IDF, embedded."""

from collections.abc import Mapping
from functools import partial

import keras
import tensorflow as tf

from pgbidir.config import FEATURE_DIMS, TAG_KINDS, Config
from pgbidir.layers.encoder import small_normal
from pgbidir.layers.rows import places
from pgbidir.special import BUCKETS, MAX_TAGS, UNK


class Features(keras.layers.Layer):
    """TF and IDF follow from the ids and two tables that `data.dataset.frequency_tables` makes."""

    def __init__(self, config: Config) -> None:
        super().__init__(name="features")
        self.names, self.vocab_size = config.feature_names, config.vocab_size
        rows = {name: MAX_TAGS + 1 if name in TAG_KINDS else BUCKETS for name in self.names}
        self.tables = [
            keras.layers.Embedding(rows[name], FEATURE_DIMS[name], small_normal(config), name=name)
            for name in rows
        ]
        self.width = sum(table.output_dim for table in self.tables)

    def build(self, input_shape: None = None) -> None:
        for table in self.tables:
            table.build(None)
        add_table = partial(self.add_weight, initializer="zeros", trainable=False, autocast=False)
        if "tf" in self.names:
            self.tf_edges = add_table((BUCKETS - 1,), name="tf_edges")
        if "idf" in self.names:
            self.idf_buckets = add_table((self.vocab_size,), name="idf_buckets")

    def call(self, source: tf.Tensor, is_word: tf.Tensor, tags: Mapping[str, tf.Tensor]) -> tf.Tensor:
        """Embeds the features of `source`: it, `is_word` and each of `tags` [B, S] -> [B, S, width]."""
        ids = dict(tags)
        if "tf" in self.names:
            ids["tf"] = self._tf_buckets(source, is_word)
        if "idf" in self.names:
            known = tf.where(source < self.vocab_size, source, UNK)
            ids["idf"] = tf.cast(tf.gather(self.idf_buckets.value, known), tf.int32)
        return tf.concat([tf.gather(one.embeddings.value, ids[one.name]) for one in self.tables], axis=-1)

    def _tf_buckets(self, source: tf.Tensor, is_word: tf.Tensor) -> tf.Tensor:
        """Puts each word's share of its article in a bucket. An unknown word goes by its temporary id."""
        articles, positions = tf.unstack(tf.shape(source))
        words = tf.cast(is_word, tf.float32)
        counts = tf.scatter_nd(places(source), words, [articles, self.vocab_size + positions])
        shares = tf.gather(counts, source, batch_dims=1) / tf.reduce_sum(words, axis=1, keepdims=True)
        return tf.math.count_nonzero(shares[..., None] > self.tf_edges, axis=-1, dtype=tf.int32)
