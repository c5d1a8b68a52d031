"""Twins of `layers/kernels.py` in stock ops for any shape, arranged for a server, which has no XLA."""

import tensorflow as tf

from pgbidir.layers.kernels import Kernels


def rows_first(output: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """Does `against_rows` with the tall matrix on the left, where TensorFlow is several times faster."""
    return tf.linalg.matrix_transpose(tf.matmul(kernel, output, transpose_b=True))


def add_routes_by_word(table: tf.Tensor, copied: tf.Tensor, source: tf.Tensor) -> tf.Tensor:
    """Does `add_routes` with one scatter, over each row's distinct words, where that has three."""
    shape = tf.shape(table)
    at, word = tf.unique(tf.reshape(source + shape[1] * tf.range(shape[0])[:, None], [-1]))
    table, copied = tf.reshape(table, [-1]), tf.reshape(copied, [-1])
    mixed = tf.exp(tf.gather(table, at)) + tf.math.unsorted_segment_sum(copied, word, tf.size(at))
    return tf.reshape(tf.tensor_scatter_nd_update(table, at[:, None], tf.math.log(mixed)), shape)


def score_by_article(features: tf.Tensor, query: tf.Tensor, v: tf.Tensor, *covered: tf.Tensor) -> tf.Tensor:
    """Does `score_plain` an article at a time, whose share of [B, K, S, A] stays in the cache."""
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


SERVING = Kernels(score=score_by_article, against_rows=rows_first, add_routes=add_routes_by_word)
