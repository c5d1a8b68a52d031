"""Batches made ahead of the training step, by tf.data."""

import weakref
from collections.abc import Generator

import numpy as np
import tensorflow as tf

from pgbidir.data.dataset import Dataset
from pgbidir.data.examples import Batch


def prefetched(dataset: Dataset, first: int) -> Generator[Batch, None, None]:
    """Batch number `first` and all after it. Closing the generator ends the thread that makes them."""
    like = dataset.batch(first)
    types = {name: array.dtype for name, array in like._asdict().items() if array is not None}
    # TensorFlow never lets go of a Python function, so this one must not keep the data set alive.
    source = weakref.proxy(dataset)

    def arrays(n: np.int64) -> list[np.ndarray]:
        batch = source.batch(int(n))
        return [getattr(batch, name) for name in types]

    batches = tf.data.Dataset.counter(first).map(
        tf.autograph.experimental.do_not_convert(
            lambda n: tuple(tf.numpy_function(arrays, [n], list(types.values())))
        )
    )
    for tensors in batches.prefetch(2):
        yield like._replace(**dict(zip(types, tensors, strict=True)))
