"""NumPy's indexing idioms, for tensors and tuples of them."""

import tensorflow as tf

from pgbidir.export.search.seam import Nest
from pgbidir.layers.rows import rows_of as rows_of


def slots_of(nest: Nest, slots: tf.Tensor) -> Nest:
    """Takes each row's own slots: [A, K, ...] and [A, n] -> [A, n, ...]."""
    return tf.nest.map_structure(lambda tensor: tf.gather(tensor, slots, axis=1, batch_dims=1), nest)


def flat(tensor: tf.Tensor) -> tf.Tensor:
    """Gives each hypothesis a row: [A, K, ...] -> [A * K, ...]."""
    articles, slots, *rest = dimensions(tensor)
    return tf.reshape(tensor, [articles * slots, *rest])


def by_article(tensor: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """Undoes `flat`: [A * K, ...] -> [A, K, ...], with the A and K of `like`."""
    return tf.reshape(tensor, [*dimensions(like)[:2], *dimensions(tensor)[1:]])


def dimensions(tensor: tf.Tensor) -> list[int | tf.Tensor]:
    """Returns the shape, in plain numbers where known, so that a reshape keeps the widths Keras checks."""
    sizes = zip(tensor.shape, tf.unstack(tf.shape(tensor)), strict=True)
    return [size if known is None else known for known, size in sizes]


def append(history: tf.Tensor, latest: tf.Tensor) -> tf.Tensor:
    """Adds the latest step [...] to a history [..., t]."""
    return tf.concat([history, tf.expand_dims(latest, -1)], axis=-1)


def count(flags: tf.Tensor) -> tf.Tensor:
    """Counts the true flags of each row: [A, n] -> [A]."""
    return tf.reduce_sum(tf.cast(flags, tf.int32), axis=1)


def count_before(flags: tf.Tensor) -> tf.Tensor:
    """Counts the true flags to the left of each place: [A, n] -> [A, n]."""
    return tf.cumsum(tf.cast(flags, tf.int32), axis=1, exclusive=True)


def nonzero(flags: tf.Tensor) -> tf.Tensor:
    """Returns the places [n, rank] of the true flags."""
    return tf.cast(tf.where(flags), tf.int32)


def best_first(values: tf.Tensor, most: int | None = None) -> tf.Tensor:
    """Returns the columns of the highest `values` [..., n]. TopKV2 gives ties to the lowest index."""
    columns = tf.shape(values)[-1]
    return tf.math.top_k(values, columns if most is None else tf.minimum(most, columns)).indices


def varying(nest: Nest, leading: int) -> Nest:
    """Returns shape invariants for a loop in which so many leading dimensions change."""
    return tf.nest.map_structure(
        lambda tensor: tf.TensorShape([None if i < leading else n for i, n in enumerate(tensor.shape)]), nest
    )
