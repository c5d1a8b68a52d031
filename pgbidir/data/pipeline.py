"""Batches made ahead of the training step, by tf.data."""

import itertools
from collections.abc import Iterator

import tensorflow as tf

from pgbidir.data.dataset import Dataset
from pgbidir.data.examples import Batch


def prefetched(dataset: Dataset, first: int) -> Iterator[Batch]:
    """Batch number `first` and all after it."""
    like = dataset.batch(first)
    signature = Batch(*(tf.TensorSpec([None] * array.ndim, array.dtype) for array in like))
    batches = tf.data.Dataset.from_generator(
        lambda: map(dataset.batch, itertools.count(first)), output_signature=signature
    )
    return iter(batches.prefetch(2))
