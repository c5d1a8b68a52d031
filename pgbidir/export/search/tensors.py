"""NumPy's indexing idioms, for tensors and tuples of them."""

import tensorflow as tf

from pgbidir.export.search.seam import Nest


def rows_of(nest: Nest, rows: tf.Tensor) -> Nest:
    """array[rows]"""
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, rows), nest)


def slots_of(nest: Nest, slots: tf.Tensor) -> Nest:
    """Each row's own slots: [A, K, ...] and [A, n] -> [A, n, ...]."""
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, slots, axis=1, batch_dims=1), nest)


def flat(tensor: tf.Tensor) -> tf.Tensor:
    """[A, K, ...] -> [A * K, ...]"""
    articles, slots, *rest = dimensions(tensor)
    return tf.reshape(tensor, [articles * slots, *rest])


def by_article(tensor: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """[A * K, ...] -> [A, K, ...], with the A and K of `like`."""
    return tf.reshape(tensor, [*dimensions(like)[:2], *dimensions(tensor)[1:]])


def dimensions(tensor: tf.Tensor) -> list[int | tf.Tensor]:
    """Plain numbers where they are known, so that a reshape keeps the widths that Keras layers check."""
    sizes = zip(tensor.shape, tf.unstack(tf.shape(tensor)), strict=True)
    return [size if known is None else known for known, size in sizes]


def append(history: tf.Tensor, latest: tf.Tensor) -> tf.Tensor:
    """[..., t] and [...] -> [..., t + 1]"""
    return tf.concat([history, tf.expand_dims(latest, -1)], axis=-1)


def count(flags: tf.Tensor) -> tf.Tensor:
    """[A, n] -> [A]"""
    return tf.reduce_sum(tf.cast(flags, tf.int32), axis=1)


def count_before(flags: tf.Tensor) -> tf.Tensor:
    """[A, n] -> [A, n]"""
    return tf.cumsum(tf.cast(flags, tf.int32), axis=1, exclusive=True)


def nonzero(flags: tf.Tensor) -> tf.Tensor:
    """[n, rank] the places of the true ones."""
    return tf.cast(tf.where(flags), tf.int32)


def best_first(values: tf.Tensor, most: int | None = None) -> tf.Tensor:
    """The columns of the highest `values` [..., n]. TopKV2 gives ties to the lowest index."""
    columns = tf.shape(values)[-1]
    return tf.math.top_k(values, columns if most is None else tf.minimum(most, columns)).indices


def varying(nest: Nest, leading: int) -> Nest:
    """Shape invariants for a loop in which so many leading dimensions change."""
    return tf.nest.map_structure(
        lambda tensor: tf.TensorShape([None if i < leading else n for i, n in enumerate(tensor.shape)]), nest
    )
