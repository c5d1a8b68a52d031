"""The functions of `selecting/arrays.py`, which describes them, in stock TensorFlow ops."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from itertools import groupby
from typing import Any, TypeVar

import tensorflow as tf

from pgbidir.text.rewrites import WHOLE_MATCH, Table

State = TypeVar("State")

where, minimum, maximum = tf.where, tf.minimum, tf.maximum
sqrt, exp, log, log1p = tf.sqrt, tf.exp, tf.math.log, tf.math.log1p
stack, reshape, transpose, cumsum = tf.stack, tf.reshape, tf.transpose, tf.cumsum
sum, max, any = tf.reduce_sum, tf.reduce_max, tf.reduce_any
zeros_like, searchsorted, arange, take = tf.zeros_like, tf.searchsorted, tf.range, tf.gather
relu, sigmoid, softmax = tf.nn.relu, tf.sigmoid, tf.nn.softmax
segment_sum, segment_min = tf.math.unsorted_segment_sum, tf.math.unsorted_segment_min
matches, concat = tf.strings.regex_full_match, partial(tf.concat, axis=0)
lower, upper = tf.strings.lower, tf.strings.upper


def _cast_to(dtype: tf.DType) -> Callable[[tf.Tensor], tf.Tensor]:
    # `tf.cast` would take a Python float through float32.
    return lambda values: (
        tf.constant(values, dtype) if isinstance(values, float | tuple) else tf.cast(values, dtype)
    )


float32, float64, int32, int64 = map(_cast_to, (tf.float32, tf.float64, tf.int32, tf.int64))


def cast_like(values: tf.Tensor, other: tf.Tensor) -> tf.Tensor:
    return tf.cast(values, other.dtype)


def size(values: tf.Tensor, axis: int = 0) -> tf.Tensor | int:
    return tf.shape(values)[axis] if values.shape[axis] is None else values.shape[axis]


def dense(inputs: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """Pads an unknown number of rows to a power of two: oneDNN compiles a product anew for each shape."""
    if inputs.shape.is_fully_defined():
        return inputs @ kernel + bias
    rows = tf.reshape(inputs, [-1, kernel.shape[0]])
    count = size(rows)
    padded = int32(2 ** tf.math.ceil(log(float64(count) + 1) / math.log(2)))
    outputs = (tf.pad(rows, [[0, padded - count], [0, 0]]) @ kernel + bias)[:count]
    return tf.reshape(
        outputs, [*(size(inputs, axis) for axis in range(inputs.shape.rank - 1)), kernel.shape[1]]
    )


def nonzero(flags: tf.Tensor) -> tf.Tensor:
    return int32(tf.where(flags)[:, 0])


def best_first(values: tf.Tensor) -> tf.Tensor:
    return tf.math.top_k(values, tf.size(values)).indices


def distinct(values: tf.Tensor) -> tf.Tensor:
    return tf.sort(tf.unique(values).y)


def repeat_while(
    goes_on: Callable[[State], tf.Tensor], step: Callable[[State], State], state: State
) -> State:
    shapes = tf.nest.map_structure(lambda one: tf.TensorShape([None] * one.shape.rank), state)
    return tf.while_loop(goes_on, lambda state: [step(state)], [state], [shapes], parallel_iterations=1)[0]


def either(condition: tf.Tensor, first: State, second: State) -> State:
    return tf.cond(condition, lambda: first, lambda: second)


def texts(listed: Sequence[str]) -> tf.Tensor:
    return tf.constant(listed, tf.string)


def rewrite(texts: tf.Tensor, table: Table) -> tf.Tensor:
    for pattern, replacement in table:
        texts = tf.strings.regex_replace(texts, pattern, replacement.replace(WHOLE_MATCH, r"\0"))
    return texts


def look_up(table: Mapping[str, Any], texts: tf.Tensor, otherwise: tf.Tensor) -> tf.Tensor:
    """Searches the keys by their hashes, which needs no resource that an export would have to keep."""
    hashed = partial(tf.strings.to_hash_bucket_fast, num_buckets=2**62)
    with tf.init_scope():
        hashes, keys = zip(
            *sorted(zip(hashed(list(table)).numpy().tolist(), table, strict=True)), strict=True
        )
    places = minimum(searchsorted(tf.constant(hashes, tf.int64), hashed(texts)), len(keys) - 1)
    values = tf.constant([table[key] for key in keys], otherwise.dtype)
    return where(take(tf.constant(keys), places) == texts, take(values, places), otherwise)


def split(text: tf.Tensor) -> tf.Tensor:
    return tf.strings.split(text, " ").values


def join(texts: tf.Tensor) -> tf.Tensor:
    return tf.strings.reduce_join(texts)[None]


def has_letter_or_digit(texts: tf.Tensor) -> tf.Tensor:
    return matches(texts, f".*[{character_class(str.isalnum)}].*")


def count_words(texts: tf.Tensor) -> tf.Tensor:
    marks = tf.strings.regex_replace(texts, f"[^{character_class(str.isspace)}]+", "w")
    return tf.strings.length(tf.strings.regex_replace(marks, "[^w]+", ""))


def number_starts(texts: tf.Tensor, length: int) -> tf.Tensor:
    return tf.unique(tf.strings.substr(texts, 0, length, "UTF8_CHAR")).idx


@cache
def character_class(test: Callable[[str], bool]) -> str:
    """Returns the characters that pass a test such as `str.isspace`, to go between a pattern's brackets."""
    runs = (list(run) for passes, run in groupby(range(0x110000), lambda code: test(chr(code))) if passes)
    return "".join(rf"\x{{{run[0]:x}}}-\x{{{run[-1]:x}}}" for run in runs)
