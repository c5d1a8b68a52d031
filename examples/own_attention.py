"""An attention with a weight and a state of its own, which learns to move on from where it last looked.

pgbidir --plugins=examples/own_attention.py --attention=onward --preset=small --data_path=... --log_root=...
"""

import tensorflow as tf

import pgbidir


@pgbidir.register_attention("onward")
class OnwardAttention(pgbidir.layers.Attention):
    def build(self, state_shape):
        super().build(state_shape)
        self.pull = self.add_weight((), "ones", name="pull")

    def initial_state(self, memory):
        return super().initial_state(memory) | {"previous": tf.zeros_like(memory.mask, self.compute_dtype)}

    def scores(self, cell, state, memory):
        following = tf.pad(state["previous"], [[0, 0], [1, 0]])[:, :-1]  # [N, S]
        return super().scores(cell, state, memory) + self.pull * following

    def next_state(self, state, attention):
        return super().next_state(state, attention) | {"previous": attention}
