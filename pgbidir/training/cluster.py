"""The processes that train together: this one alone, or the workers that TF_CONFIG lists."""

import json
import logging
import os
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from pgbidir.errors import UserError
from pgbidir.runtime import ending_at_interrupt, import_tensorflow

log = logging.getLogger(__name__)

_ROLES = ("chief", "worker")
_START_SECONDS = 600  # that a worker waits for the others to start
# Threads of TensorFlow's send and answer heartbeats, however busy the workers are. After so long without one,
# every exchange fails. At its default of 10, a machine that stalls for 5 seconds can end a run.
_SILENCE_SECONDS = 60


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

    def any(self, is_true: bool) -> bool:
        """Tells whether it is true on any worker."""
        return str(True) in self.exchange(str(is_true))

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
        log.info("Waiting for all %d workers to start", size)
        try:
            _set_time_limits(roles)
            with ending_at_interrupt():
                self.strategy = self._tf.distribute.MultiWorkerMirroredStrategy(resolver)
        except (RuntimeError, self._tf.errors.OpError) as error:
            cause = str(error).strip().partition("\n")[0].partition(". ")[0]
            raise UserError(
                f"TF_CONFIG: the workers cannot start ({cause}): check their addresses, start them all "
                f"within {_START_SECONDS // 60} minutes, "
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
        lost = (
            errors.UnavailableError,
            errors.DeadlineExceededError,
            errors.AbortedError,
            errors.CancelledError,
        )
        try:
            yield
        except lost as error:
            # These frames hold an open thread pool of TensorFlow's. Freed at exit, it prints a traceback.
            traceback.clear_frames(error.__traceback__)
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


def _set_time_limits(roles: Mapping[str, list[str]]) -> None:
    """Sets up the coordination service as the strategy would, which has no arguments for these limits."""
    from tensorflow.compiler.xla.tsl.protobuf.coordination_config_pb2 import CoordinatedJob
    from tensorflow.python.eager import context

    context.context().configure_coordination_service(
        service_type="standalone",
        service_leader=f"/job:{min(roles, key=_ROLES.index)}/replica:0/task:0",
        cluster_register_timeout_in_ms=1000 * _START_SECONDS,
        heartbeat_timeout_in_ms=1000 * _SILENCE_SECONDS,
        coordinated_jobs=[CoordinatedJob(name=role, num_tasks=len(tasks)) for role, tasks in roles.items()],
    )
    context.context().coordination_service.cluster_register_with_barrier = True  # or the chief waits an hour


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
