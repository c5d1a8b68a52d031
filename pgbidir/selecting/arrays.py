"""The array functions that `selecting` is written over, in NumPy. `layers/arrays.py` has them for a graph.

Code that uses them keeps to what both can do: it mixes no dtypes, changes no array in place, and branches
only on settings. Texts are arrays of objects.
"""

import builtins
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

from pgbidir.text import rewrites
from pgbidir.text.rewrites import Table, compiled

Array: TypeAlias = Any  # a NumPy array, or a tensor
Arrays: TypeAlias = Any  # this module, or its twin
State = TypeVar("State")

where, minimum, maximum = np.where, np.minimum, np.maximum
sqrt, exp, log, log1p = np.sqrt, np.exp, np.log, np.log1p
concat, stack, reshape, transpose = np.concatenate, np.stack, np.reshape, np.transpose
sum, max, any, cumsum = np.sum, np.max, np.any, np.cumsum
zeros_like, searchsorted = np.zeros_like, np.searchsorted


def _cast_to(dtype: type) -> Callable[[Array], Array]:
    return lambda values: np.asarray(values, dtype)


float32, float64, int32, int64 = map(_cast_to, (np.float32, np.float64, np.int32, np.int64))


def cast_like(values: Array, other: Array) -> Array:
    return np.asarray(values, other.dtype)


def size(values: Array, axis: int = 0) -> Array:
    return values.shape[axis]


def arange(count: Array) -> Array:
    return np.arange(count, dtype=np.int32)


def take(table: Array, places: Array) -> Array:
    """Returns the table's rows at these places."""
    return table.take(places, axis=0)


def nonzero(flags: Array) -> Array:
    """Returns the places of the true flags [N]."""
    return np.flatnonzero(flags)


def best_first(values: Array) -> Array:
    """Returns the places of values [N] from the highest down. Of equals, the earlier comes first."""
    return (-values).argsort(kind="stable")


def distinct(values: Array) -> Array:
    """Returns each of values [N] once, rising."""
    rising = np.sort(values)
    return np.concatenate([rising[:1], rising[1:][rising[1:] != rising[:-1]]])


def dense(inputs: Array, kernel: Array, bias: Array) -> Array:
    """[..., D] @ [D, E] + [E]"""
    outputs = inputs @ kernel
    outputs += bias
    return outputs


def relu(values: Array) -> Array:
    return values.clip(0, np.inf)  # `np.maximum` with a scalar takes three times as long


def sigmoid(logits: Array) -> Array:
    return (1 + np.tanh(logits / 2)) / 2  # which never overflows


def softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def segment_sum(values: Array, ids: Array, count: Array) -> Array:
    """Adds up the values [*ids.shape, ...] that have each id below `count`."""
    row = values.shape[ids.ndim :]
    width = math.prod(row)
    cells = ids.reshape(-1, 1) * np.int64(width) + np.arange(width) if row else ids
    sums = np.zeros(count * width, values.dtype)
    np.add.at(sums, cells.ravel(), values.ravel())  # it is quick only in one dimension
    return sums.reshape(count, *row)


def segment_min(values: Array, ids: Array, count: Array) -> Array:
    """Returns the least of the values that have each id below `count`; for none, the dtype's largest."""
    least = np.full(
        count, (np.iinfo if values.dtype.kind == "i" else np.finfo)(values.dtype).max, values.dtype
    )
    np.minimum.at(least, ids.ravel(), values.ravel())
    return least


def repeat_while(goes_on: Callable[[State], Array], step: Callable[[State], State], state: State) -> State:
    """Takes steps while `goes_on`. The state's arrays may change their sizes, but not their ranks."""
    while goes_on(state):
        state = step(state)
    return state


def either(condition: Array, first: State, second: State) -> State:
    """Returns `first` if the condition [] holds, and else `second`, whose arrays may have other sizes."""
    return first if condition else second


def texts(listed: Sequence[str]) -> Array:
    return np.fromiter(listed, object, len(listed))


def matches(texts: Array, pattern: str) -> Array:
    """Tells which of texts [N] the pattern matches as a whole."""
    return np.fromiter(map(bool, map(compiled(pattern).fullmatch, texts)), bool, len(texts))


def rewrite(given: Array, table: Table) -> Array:
    """Applies the table to each of texts [N]."""
    return texts(list(map(cache(partial(rewrites.rewrite, table=table)), given)))


def look_up(table: Mapping[str, Any], given: Array, otherwise: Array) -> Array:
    """Returns the table's value for each of texts [N], or where it has none, that of `otherwise` [N]."""
    return np.fromiter(map(table.get, given, otherwise), otherwise.dtype, len(given))


def lower(given: Array) -> Array:
    """Lowers the ASCII letters of texts [N]."""
    return texts([text.encode().lower().decode() for text in given])


def upper(given: Array) -> Array:
    return texts([text.encode().upper().decode() for text in given])


def split(text: Array) -> Array:
    """Returns what spaces part in a text [1]. An empty one has one empty part."""
    return texts(text[0].split(" "))


def join(given: Array) -> Array:
    """Returns texts [N] as one [1]."""
    return texts(["".join(given)])


def has_letter_or_digit(texts: Array) -> Array:
    return np.fromiter(
        (text.isalnum() or builtins.any(map(str.isalnum, text)) for text in texts), bool, len(texts)
    )


def count_words(texts: Array) -> Array:
    """Counts what white space parts in each of texts [N], as `wc -w` does."""
    return np.array([len(text.split()) for text in texts], np.int32)


def number_starts(texts: Array, length: int) -> Array:
    """Numbers texts [N] from 0, so that those with the same first `length` characters have one number."""
    starts: dict[str, int] = {}
    numbers = {text: starts.setdefault(text[:length], len(starts)) for text in dict.fromkeys(texts)}
    return np.fromiter(map(numbers.__getitem__, texts), np.int32, len(texts))
