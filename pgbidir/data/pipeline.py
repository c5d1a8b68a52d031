"""Batches made ahead of the training step, by tf.data."""

import weakref
from collections.abc import Generator

import tensorflow as tf

from pgbidir.data.dataset import Dataset
from pgbidir.data.examples import Batch


def prefetched(dataset: Dataset, first: int) -> Generator[Batch, None, None]:
    """Yields batch number `first` and all after it. Closing the generator ends the thread that makes them."""
    types = [array.dtype for array in dataset.batch(first)]
    # TensorFlow never lets go of a Python function, so this one must not keep the data set alive.
    source = weakref.proxy(dataset)

    @tf.autograph.experimental.do_not_convert
    def batch(n: tf.Tensor) -> Batch:
        return Batch(*tf.numpy_function(lambda n: list(source.batch(int(n))), [n], types))

    yield from tf.data.Dataset.counter(first).map(batch).prefetch(2)
