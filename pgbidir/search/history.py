"""A record of a decoder's steps, so that a hypothesis carries pointers and not its attention or states.

A node is one hypothesis at one step. Nodes are numbered in the order in which they were stepped.
"""

from typing import NamedTuple

import numpy as np

from pgbidir.search.seam import Hypothesis, State, Step, Trace


class Path(NamedTuple):
    """A hypothesis as its decoder wrote it, with nodes in place of its trace."""

    ids: tuple[int, ...]
    stopped: bool
    score: float
    log_probs: np.ndarray  # [steps]
    nodes: np.ndarray  # [steps]


class BeamHistory:
    def __init__(self, step: Step, keep_readouts: bool = False) -> None:
        self._step = step
        self._keep_readouts = keep_readouts
        self._nodes = 0
        self._steps: list[tuple[np.ndarray, ...]] = []

    def step(self, last_ids: np.ndarray, state: State) -> tuple[np.ndarray, State, Trace, np.ndarray]:
        """Returns the decoder's step, and the nodes [A, K] that it was recorded as."""
        log_probs, next_state, trace = self._step(last_ids, state)
        self._steps.append((trace.attention, trace.p_gen, *(trace.readout if self._keep_readouts else ())))
        nodes = self._nodes + np.arange(last_ids.size).reshape(last_ids.shape)
        self._nodes += last_ids.size
        return log_probs, next_state, trace, nodes

    def trace(self) -> Trace:
        """Returns the traces of all steps, joined into arrays [nodes, ...]."""
        attention, p_gen, *readout = (
            np.concatenate(
                [array.reshape(array.shape[0] * array.shape[1], *array.shape[2:]) for array in arrays]
            )
            for arrays in zip(*self._steps, strict=True)
        )
        return Trace(attention, p_gen, tuple(readout))

    def hypotheses(self, paths: list[list[Path]]) -> list[list[Hypothesis]]:
        attention, p_gen, _ = self.trace()
        return [
            [
                Hypothesis(p.ids, p.stopped, p.score, p.log_probs, attention[p.nodes], p_gen[p.nodes])
                for p in ps
            ]
            for ps in paths
        ]
