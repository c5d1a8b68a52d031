"""Has RE2, TensorFlow's regex engine, try each pattern and rewrite of a graph before that is published.

Tracing tries none of them. A bad pattern would fail every request. A bad rewrite is worse: RE2 at most logs
it, and the op returns wrong text.
"""

from itertools import chain

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef


def check_regexes(graph: GraphDef) -> None:
    """Raises a `ValueError` if RE2 rejects what any op is given, in the graph or in one of its functions."""
    found = set()
    for node in chain(graph.node, *(function.node_def for function in graph.library.function)):
        if "Regex" not in node.op:
            continue
        if "pattern" not in node.attr:
            raise ValueError(f"{node.name} has a pattern or rewrite that cannot be checked: give it as a str")
        found.add((node.attr["pattern"].s, node.attr["rewrite"].s if "rewrite" in node.attr else b""))
    for pattern, rewrite in sorted(found):
        _check(pattern, rewrite)


def _check(pattern: bytes, rewrite: bytes) -> None:
    try:
        tf.strings.regex_full_match("", pattern)
    except tf.errors.InvalidArgumentError as error:
        raise ValueError(f"RE2 rejects the pattern {pattern.decode()!r}") from error
    # With "|" the pattern matches the empty text. RE2 writes the "!" only if it accepts all before it.
    written = tf.strings.regex_replace("", pattern + b"|", rewrite + b"!").numpy()
    if written.count(b"!") <= rewrite.count(b"!"):
        raise ValueError(
            f"RE2 rejects the rewrite {rewrite.decode()!r} of {pattern.decode()!r}: a backslash may only "
            "stand before another, or before the number of one of the pattern's groups"
        )
