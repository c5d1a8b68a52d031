"""Graphs that all models of one configuration share.

TensorFlow never frees what XLA has compiled, nor a graph with a custom gradient and the weights in it. So a
graph here takes the weights as an argument, and a model that is loaded again finds it ready.
"""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from functools import cache, cached_property
from typing import Any

import keras
import tensorflow as tf

from pgbidir.config import SearchConfig, TextConfig, settings_of
from pgbidir.config.model import SharedConfig
from pgbidir.models import Model

_traced: ContextVar[Callable] = ContextVar("traced")  # what a shared graph runs if it has to trace
# Only a search reads these, so models that differ in nothing else share their graphs too.
_OF_THE_SEARCH = {field.name for field in settings_of(SearchConfig)} - {
    field.name for section in (TextConfig, SharedConfig) for field in settings_of(section)
}


class SharedGraphs:
    """Makes graphs of a model's functions, as `Model.as_graph` does. Each takes `weights()` first."""

    def __init__(self, model: Model) -> None:
        self._model = model
        # A name may have been registered again with another class, as in a notebook.
        classes = tuple(map(type, model.all_layers()))
        described = model.get_config()
        described["settings"] = [
            item for item in described["settings"].items() if item[0] not in _OF_THE_SEARCH
        ]
        self._key = hashlib.sha256(ascii(described).encode()).digest(), model.kernels, classes

    def weights(self) -> "Weights":
        """Returns the model's present weights, without a copy."""
        return Weights(tf.convert_to_tensor(weight.value) for weight in self._model.weights)

    def of(self, name: str, function: Callable, signature: Sequence | None = None) -> Callable:
        """`name` stands for `function` in every model. A `signature` of open sizes does without XLA."""
        model = self._model
        if not model.kernels.tuned:  # such a graph goes when its model does
            own = tf.function(function, input_signature=signature, autograph=False)
            return lambda _, *arguments: own(*arguments)
        shared: Any = _graph(self._key, name, signature is None)

        def stateless(weights: Weights, *arguments: Any) -> Any:
            with keras.StatelessScope(list(zip(model.weights, weights, strict=True))):
                return function(*arguments)

        def run(weights: Weights, *arguments: Any) -> Any:
            token = _traced.set(stateless)
            try:
                graph = shared.get_concrete_function(weights, *signature) if signature else shared
                return graph(weights, *arguments)
            finally:
                _traced.reset(token)

        return run


@cache
def _graph(model: Hashable, name: str, compiled: bool) -> Callable:
    return tf.function(lambda *arguments: _traced.get()(*arguments), jit_compile=compiled, autograph=False)


class Weights(list[tf.Tensor]):
    """Tensors that `tf.function` checks as one. Checking each would take as long as a small model's step."""

    @cached_property
    def _type(self) -> "_WeightsType":
        return _weights_type(tuple(tf.TensorSpec(one.shape, one.dtype) for one in self))

    def __tf_tracing_type__(self, context: Any) -> "_WeightsType":
        return self._type


class _WeightsType(tf.types.experimental.TraceType):
    def __init__(self, specs: Sequence[tf.TensorSpec]) -> None:
        self._specs = list(specs)

    __eq__, __hash__ = object.__eq__, object.__hash__

    def is_subtype_of(self, other: Any) -> bool:
        return other is self

    def most_specific_common_supertype(self, others: Sequence) -> None:
        return None

    def placeholder_value(self, context: Any) -> Weights:
        return Weights(spec.placeholder_value(context) for spec in self._specs)

    def cast(self, weights: Weights, context: Any) -> Weights:
        return weights

    def to_tensors(self, weights: Weights) -> list[tf.Tensor]:
        return weights

    def flatten(self) -> list[tf.TensorSpec]:
        return self._specs


_weights_type = cache(_WeightsType)
