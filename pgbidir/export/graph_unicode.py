"""What Python knows of Unicode, for a graph. A server's own tables may be of another version, or missing."""

import functools
import unicodedata
from typing import NamedTuple

import numpy as np
import tensorflow as tf

_CODE_POINTS = 0x110000
_LAST_COMPOSED = 0x2FA1D  # no character beyond it has a decomposition or a combining class
_MOST_PARTS = 4  # in a character's decomposition
_CLASSES = 256  # combining classes are below this; a letter has class 0
_NONE = -1

Lookup = tuple[np.ndarray, np.ndarray]  # rising keys [n], and their values [n, ...]


class _Tables(NamedTuple):
    parts: Lookup  # a character -> its decomposition [_MOST_PARTS], padded with _NONE
    classes: Lookup  # a combining mark -> its class
    pairs: Lookup  # letter * _CODE_POINTS + the next part -> the character that is both


def normalize(text: tf.Tensor) -> tf.Tensor:
    """Gives a scalar string in NFC, as `unicodedata.normalize` does. TensorFlow has no op for it.

    Bytes that are not UTF-8, and noncharacters, which TensorFlow cannot encode, become U+FFFD.
    """
    codes = tf.cast(tf.strings.unicode_decode(text, "UTF-8", errors="replace"), tf.int64)
    # Nothing below the first combining mark changes, so English is mostly spared the work.
    codes = tf.cond(tf.reduce_any(codes >= 0x300), lambda: _compose(*_decompose(codes)), lambda: codes)
    return tf.strings.unicode_encode(tf.cast(codes, tf.int32), "UTF-8", errors="replace")


def _decompose(codes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the characters' parts [N], with each letter's marks in order of class, and the classes."""
    alone = tf.pad(codes[:, None], [[0, 0], [0, _MOST_PARTS - 1]], constant_values=_NONE)
    parts = _look_up(codes, _tables().parts, alone)
    codes = tf.boolean_mask(parts, parts != _NONE)
    classes = _look_up(codes, _tables().classes, tf.zeros_like(codes))
    marks = tf.where(classes > 0)  # [marks, 1]
    keys = tf.cumsum(tf.cast(classes == 0, tf.int64)) * _CLASSES + classes
    ordered = tf.gather(marks[:, 0], tf.argsort(tf.gather_nd(keys, marks), stable=True))
    codes, classes = (
        tf.tensor_scatter_nd_update(one, marks, tf.gather(one, ordered)) for one in (codes, classes)
    )
    return codes, classes


def _compose(codes: tf.Tensor, classes: tf.Tensor) -> tf.Tensor:
    """In each round, every letter takes in the first of the parts after it that it makes a character with."""
    for _ in range(_MOST_PARTS - 1):
        letters = tf.where(classes == 0)[:, 0]
        # Each part's letter, numbered from 1, is the last one before it.
        owners = tf.cumsum(tf.cast(classes == 0, tf.int64), exclusive=True)
        bases = tf.gather(tf.pad(tf.gather(codes, letters), [[1, 0]]), owners)
        composed = _look_up(bases * _CODE_POINTS + codes, _tables().pairs, tf.zeros_like(codes))
        # A mark blocks a letter after it, and another mark of its own class.
        before = tf.pad(classes, [[1, 0]])[:-1]
        fitting = tf.where((composed > 0) & ((before == 0) | (before < classes)))[:, 0]
        owners = tf.gather(owners, fitting)
        is_first = owners != tf.pad(owners, [[1, 0]])[:-1]
        taken, takers = fitting[is_first], tf.gather(letters, owners[is_first] - 1)
        codes = tf.tensor_scatter_nd_update(codes, takers[:, None], tf.gather(composed, taken))
        stays = tf.tensor_scatter_nd_update(codes >= 0, taken[:, None], taken < 0)
        codes, classes = codes[stays], classes[stays]
    return codes


def _look_up(keys: tf.Tensor, table: Lookup, defaults: tf.Tensor) -> tf.Tensor:
    """Returns the value [N, ...] of each of keys [N], or its default."""
    known, values = table
    places = tf.minimum(tf.searchsorted(known, keys), len(known) - 1)
    found = tf.where(tf.gather(known, places) == keys)
    return tf.tensor_scatter_nd_update(defaults, found, tf.gather(values, tf.gather_nd(places, found)))


@functools.cache
def _tables() -> _Tables:
    parts, classes, pairs = {}, {}, {}
    for code in range(_LAST_COMPOSED + 1):
        character = chr(code)
        if unicodedata.combining(character):
            classes[code] = unicodedata.combining(character)
        if (split := unicodedata.normalize("NFD", character)) != character:
            parts[code] = [*map(ord, split), *[_NONE] * (_MOST_PARTS - len(split))]
            if unicodedata.is_normalized("NFC", character):
                pairs[ord(unicodedata.normalize("NFC", split[:-1])) * _CODE_POINTS + ord(split[-1])] = code
    return _Tables(_sorted(parts), _sorted(classes), _sorted(pairs))


def _sorted(table: dict) -> Lookup:
    keys = sorted(table)
    return np.array(keys, np.int64), np.array([table[key] for key in keys], np.int64)
