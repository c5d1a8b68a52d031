"""The devices that share a batch. Each has a copy of the weights, and all make the same update."""

from collections import UserDict
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import tensorflow as tf

from pgbidir.data.examples import Batch
from pgbidir.training.cluster import Cluster


class _Floats(UserDict):
    """Scalar tensors, each of which is fetched from its device only as it is read."""

    def __getitem__(self, name: str) -> float:
        return float(self.data[name])


class Replicas:
    """One device, which has nothing to split or to add up."""

    count = 1

    def __str__(self) -> str:
        gpus = tf.config.list_logical_devices("GPU")
        return _short(gpus[0].name) if gpus else "CPU:0"

    def scope(self) -> AbstractContextManager:
        """Returns the scope in which variables must be made."""
        return nullcontext()

    def split(self, batch: Batch) -> Batch:
        """Gives each replica its rows."""
        return batch

    def on_each(self, function: Callable) -> Callable:
        """Wraps `function` to take and return a value for each replica."""
        return function

    def add_up(self, values: Any) -> Any:
        """Gives every replica the sum of all their values."""
        return values

    def floats(self, values: dict[str, Any]) -> Mapping[str, float]:
        """Returns values that are the same on every replica."""
        return _Floats(values)

    def over_rows(self, function: Callable, parts: int) -> Callable[[Batch, bool], Any]:
        """Wraps `function(rows, coverage)` to sum over a batch, of which each replica takes `parts`."""
        function = self.on_each(function)
        add = self.on_each(tf.function(lambda *two: tf.nest.map_structure(tf.add, *two), autograph=False))

        def summed(batch: Batch, coverage: bool) -> Any:
            sums = function(self.split(batch.part(0, parts)), coverage)
            for index in range(1, parts):
                sums = add(sums, function(self.split(batch.part(index, parts)), coverage))
            return self.add_up(sums)

        return summed


class Mirrors(Replicas):
    """The replicas of a tf.distribute strategy."""

    def __init__(self, strategy: tf.distribute.Strategy) -> None:
        self.strategy, self.count = strategy, strategy.num_replicas_in_sync
        # A graph of its own: XLA cannot compile an exchange between devices.
        self._add_up = self.on_each(_all_reduce)

    def __str__(self) -> str:
        devices = ", ".join(map(_short, self.strategy.extended.worker_devices))
        return f"{devices} ({self.count} replicas in all)"

    def scope(self) -> AbstractContextManager:
        return self.strategy.scope()

    def split(self, batch: Batch) -> Batch:
        return self.strategy.experimental_distribute_values_from_function(
            lambda replica: tf.nest.map_structure(
                tf.convert_to_tensor, batch.part(replica.replica_id_in_sync_group, self.count)
            )
        )

    def on_each(self, function: Callable) -> Callable:
        # Handed a compiled function itself, the strategy would compile all the replicas into one program.
        plain = tf.autograph.experimental.do_not_convert(lambda *arguments: function(*arguments))
        return tf.function(lambda *arguments: self.strategy.run(plain, arguments), autograph=False)

    def add_up(self, values: Any) -> Any:
        return self._add_up(values)

    def floats(self, values: dict[str, Any]) -> Mapping[str, float]:
        return super().floats(self.strategy.experimental_local_results(values)[0])


ONE_DEVICE = Replicas()


def find_replicas(cluster: Cluster) -> Replicas:
    """Finds every worker's GPUs, or else its CPU, which a caller may have split into logical ones."""
    if cluster.strategy:
        return Mirrors(cluster.strategy)
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return Mirrors(tf.distribute.MirroredStrategy(devices)) if len(devices) > 1 else ONE_DEVICE


def _all_reduce(values: Any) -> Any:
    placed = tf.nest.map_structure(tf.identity, values)  # a graph's arguments have no device of their own
    return tf.distribute.get_replica_context().all_reduce("SUM", placed)


def _short(device: str) -> str:
    return device.rpartition("device:")[2]
