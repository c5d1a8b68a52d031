"""The attention score for a runtime that fuses nothing."""

import tensorflow as tf


def score_by_article(features: tf.Tensor, query: tf.Tensor, v: tf.Tensor, *covered: tf.Tensor) -> tf.Tensor:
    """`score_plain`, without its passes over a whole [B, K, S, A]: one article's part stays in the cache."""
    _, positions, width = tf.unstack(tf.shape(features))
    v = tf.convert_to_tensor(v)[:, None]

    def score(article: tf.Tensor) -> tf.Tensor:
        if covered:
            coverage, w_c = covered[0][article], tf.broadcast_to(covered[1], tf.shape(query)[1:])
            # query + coverage * w_c as one product, which is quicker than two broadcasts.
            added = tf.stack([tf.ones_like(coverage), coverage], 2) @ tf.stack([query[article], w_c], 1)
            total = tf.reshape(added, [-1, positions * width]) + tf.reshape(features[article], [1, -1])
        else:
            total = features[article] + query[article][:, None]
        return tf.reshape(tf.reshape(tf.tanh(total), [-1, width]) @ v, [-1, positions])

    articles = tf.range(tf.shape(features)[0])
    return tf.map_fn(score, articles, fn_output_signature=tf.TensorSpec([None, None]))
