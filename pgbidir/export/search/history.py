"""A record of a decoder's states, so that it can recall any node: one hypothesis at one step."""

from typing import NamedTuple, Self

import tensorflow as tf

from pgbidir.export.search.seam import Nest
from pgbidir.export.search.tensors import flat


class BeamHistory(NamedTuple):
    """Nodes are numbered as they are stepped, so an article's first node has the article's own number."""

    size: tf.Tensor  # [] nodes so far
    arrays: list[tf.TensorArray]  # the state's tensors; none if they are not kept

    @classmethod
    def blank(cls, state: Nest, keep_states: bool) -> Self:
        arrays = [
            tf.TensorArray(
                part.dtype, 0, dynamic_size=True, infer_shape=False, element_shape=[None, *part.shape[2:]]
            )
            for part in (tf.nest.flatten(state) if keep_states else ())
        ]
        return cls(tf.constant(0), arrays)

    def record(self, last_ids: tf.Tensor, state: Nest) -> tuple["BeamHistory", tf.Tensor]:
        """Adds the state after a step. Returns the longer history, and the new nodes [A, K]."""
        parts = zip(self.arrays, tf.nest.flatten(state), strict=False)
        arrays = [array.write(array.size(), flat(part)) for array, part in parts]
        size = self.size + tf.size(last_ids)
        return BeamHistory(size, arrays), tf.reshape(tf.range(self.size, size), tf.shape(last_ids))

    def states(self, like: Nest) -> Nest:
        """Returns every node's state [nodes, ...], with the structure of `like`."""
        parts = [array.concat() for array in self.arrays]
        for part, model in zip(parts, tf.nest.flatten(like), strict=True):
            part.set_shape([None, *model.shape[2:]])
        return tf.nest.pack_sequence_as(like, parts)
