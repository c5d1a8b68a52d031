"""The processes that train together: this one alone, or the workers that TF_CONFIG lists."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from pgbidir.errors import UserError
from pgbidir.runtime import import_tensorflow

_ROLES = ("chief", "worker")


class Cluster:
    """What workers do to stay in step. This class is a cluster of one, which needs no TensorFlow."""

    size, rank = 1, 0
    strategy: Any = None

    @property
    def is_chief(self) -> bool:
        return self.rank == 0

    def exchange(self, text: str) -> list[str]:
        """Returns every worker's text, the chief's first. Each waits here for the others."""
        return [text]

    def from_chief(self, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Returns the chief's arrays. Every worker must pass arrays of the same names and shapes."""
        return arrays

    @contextmanager
    def in_contact(self) -> Iterator[None]:
        """Reports the loss of a worker in one line."""
        yield

    def first(self, text: str) -> str:
        """Returns the first worker's text that is not empty, so that all act on what any one has seen."""
        return next(filter(None, self.exchange(text)), "")

    @contextmanager
    def together(self) -> Iterator[None]:
        """Waits at the end of the block for every worker. A `UserError` on one is raised on all."""
        try:
            yield
        except UserError as error:
            self.first(f"worker {self.rank}: {error}")
            raise
        if refusal := self.first(""):
            raise UserError(refusal)

    def require_same(self, facts: Mapping[str, Any]) -> None:
        chief, *others = map(json.loads, self.exchange(json.dumps(facts)))
        for rank, theirs in enumerate(others, start=1):
            for name, value in chief.items():
                if theirs.get(name) != value:
                    raise UserError(
                        f"TF_CONFIG: {name} is {theirs.get(name)} on worker {rank} but {value} on the chief: "
                        "give every worker the same flags and data, and one shared experiment folder"
                    )


class MultiWorkerCluster(Cluster):
    def __init__(self, size: int, rank: int) -> None:
        """Waits until every worker has started."""
        self.size, self.rank, self._tf = size, rank, import_tensorflow()
        resolver = self._tf.distribute.cluster_resolver.TFConfigClusterResolver()
        # TensorFlow crashes on a role with no tasks, such as `"ps": []`.
        roles = {
            role: tasks for role, tasks in json.loads(os.environ["TF_CONFIG"])["cluster"].items() if tasks
        }
        resolver.cluster_spec = lambda: self._tf.train.ClusterSpec(roles)
        try:
            self.strategy = self._tf.distribute.MultiWorkerMirroredStrategy(resolver)
        except (RuntimeError, self._tf.errors.OpError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise UserError(
                f"TF_CONFIG: the workers cannot start ({cause}): check their addresses, "
                "and train before anything else in the process uses TensorFlow"
            ) from error

    def exchange(self, text: str) -> list[str]:
        ours = np.frombuffer(text.encode(errors="replace"), np.uint8)
        own_row = np.arange(self.size) == self.rank
        lengths = self._sum(np.float32(own_row * len(ours))).astype(int)
        if not lengths.any():  # as at nearly every step
            return [""] * self.size
        table = np.zeros((self.size, lengths.max()), np.float32)
        table[self.rank, : len(ours)] = ours
        rows = self._sum(table).astype(np.uint8)
        return [row[:length].tobytes().decode() for row, length in zip(rows, lengths, strict=True)]

    def from_chief(self, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {name: self._sum(a if self.is_chief else np.zeros_like(a)) for name, a in arrays.items()}

    @contextmanager
    def in_contact(self) -> Iterator[None]:
        errors = self._tf.errors
        try:
            yield
        except (errors.UnavailableError, errors.AbortedError, errors.CancelledError) as error:
            raise UserError(
                "TF_CONFIG: contact with a worker is lost: start the same command on every worker to resume"
            ) from error

    def _sum(self, array: Any) -> np.ndarray:
        """Sums over the workers, each counted once however many devices it has."""
        tf, devices = self._tf, self.strategy.num_replicas_in_sync // self.size
        shares = self.strategy.experimental_distribute_values_from_function(
            lambda replica: tf.constant(
                np.zeros_like(array) if replica.replica_id_in_sync_group % devices else array
            )
        )
        return self.strategy.reduce("SUM", shares, axis=None).numpy()


@cache  # TensorFlow lets a process join one cluster, once
def join_cluster() -> Cluster:
    size, rank = place_in(os.environ.get("TF_CONFIG", ""))
    return MultiWorkerCluster(size, rank) if size > 1 else Cluster()


def place_in(tf_config: str) -> tuple[int, int]:
    """Returns the number of workers, and this one's number among them. The chief is 0."""
    try:
        parsed = json.loads(tf_config.strip() or "{}")
        if not (cluster := parsed.get("cluster")):
            return 1, 0
        roles = {role for role, addresses in cluster.items() if addresses}
        if others := sorted((roles | {parsed.get("task", {}).get("type", "worker")}) - set(_ROLES)):
            cure = "; for an evaluator, run --mode=eval beside them" * ("evaluator" in others)
            raise UserError(
                f"TF_CONFIG: has {others[0]!r} tasks, which have no work here: list workers only{cure}"
            )
        if bare := sorted(role for role in roles if isinstance(cluster[role], str)):
            raise UserError(f'TF_CONFIG: {bare[0]!r} is not a list: write it as ["a:2222", "b:2222"]')
        tasks = [(role, i) for role in _ROLES if role in roles for i in range(len(cluster[role]))]
        return len(tasks), tasks.index((parsed["task"]["type"], int(parsed["task"]["index"])))
    except UserError:  # which is a ValueError too
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise UserError(
            "TF_CONFIG: does not place this process in a cluster: unset it, or write it as "
            '{"cluster": {"worker": ["a:2222", "b:2222"]}, "task": {"type": "worker", "index": 0}}'
        ) from None
