"""A record of a decoder's inputs, so that it can step again from any node: one hypothesis at one step."""

from typing import NamedTuple, Self

import tensorflow as tf

from pgbidir.inference.export.search.seam import Nest
from pgbidir.inference.export.search.tensors import flat


class Tape(NamedTuple):
    """Nodes are numbered as they are stepped, so an article's first node has the article's own number."""

    size: tf.Tensor  # [] nodes so far
    arrays: list[tf.TensorArray]  # the last ids, then the state's tensors; none if they are not kept

    @classmethod
    def blank(cls, state: Nest, keep_inputs: bool) -> Self:
        parts = [(tf.int32, ()), *((part.dtype, part.shape[2:]) for part in tf.nest.flatten(state))]
        arrays = [
            tf.TensorArray(dtype, 0, dynamic_size=True, infer_shape=False, element_shape=[None, *shape])
            for dtype, shape in (parts if keep_inputs else ())
        ]
        return cls(tf.constant(0), arrays)

    def record(self, last_ids: tf.Tensor, state: Nest) -> tuple["Tape", tf.Tensor]:
        """-> the longer tape, and the new nodes [A, K]."""
        inputs = zip(self.arrays, [last_ids, *tf.nest.flatten(state)], strict=False)
        arrays = [array.write(array.size(), flat(part)) for array, part in inputs]
        size = self.size + tf.size(last_ids)
        return Tape(size, arrays), tf.reshape(tf.range(self.size, size), tf.shape(last_ids))

    def inputs(self, like: Nest) -> tuple[tf.Tensor, Nest]:
        """The last ids [nodes], and the state [nodes, ...] with the structure of `like`."""
        last_ids, *parts = (array.concat() for array in self.arrays)
        for part, model in zip(parts, tf.nest.flatten(like), strict=True):
            part.set_shape([None, *model.shape[2:]])
        return tf.reshape(last_ids, [-1]), tf.nest.pack_sequence_as(like, parts)
