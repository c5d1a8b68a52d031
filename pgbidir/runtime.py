"""Starting TensorFlow. It takes seconds, so it waits until a command's flags and files have been checked."""

import ctypes
import gc
import os
import platform
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType

_ONEDNN_NOTICE = re.compile(rb"(WARNING: All log messages before absl.*\n)?.*oneDNN custom operations.*\n")


@cache
def import_tensorflow() -> ModuleType:
    # Its C++ log calls a missing GPU an error. Real failures still arrive, as exceptions.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # The layers call TensorFlow directly, whatever ~/.keras/keras.json prefers.
    os.environ["KERAS_BACKEND"] = "tensorflow"
    _keep_freed_memory()
    with _no_collection(), _without_onednn_notice():
        import tensorflow as tf

    tf.get_logger().setLevel("ERROR")  # it warns of retracing, which bucketing does on purpose
    # TF32 keeps 10 bits of each factor, which is too few to give a TF1 checkpoint's numbers.
    tf.config.experimental.enable_tensor_float_32_execution(False)
    for gpu in tf.config.list_physical_devices("GPU"):
        try:
            tf.config.experimental.set_memory_growth(gpu, True)
        except RuntimeError:
            break  # the program that called us has started the devices its own way
    return tf


@contextmanager
def _without_onednn_notice() -> Iterator[None]:
    """Holds back stderr, and then passes on all of it but TensorFlow's notice that oneDNN is on.

    The notice is written as the libraries load, before any log level applies. The only setting that stops it
    turns oneDNN off.
    """
    if "tensorflow" in sys.modules or sys.__stderr__ is None:
        yield
        return
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(2), "wb") as stderr:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), 2)
            held.seek(0)
            stderr.write(_ONEDNN_NOTICE.sub(b"", held.read()))


@contextmanager
def _no_collection() -> Iterator[None]:
    """The import makes millions of objects that all live on, and Python would search them again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _keep_freed_memory() -> None:
    """glibc hands each large block back to the kernel, and every step then faults a gigabyte in again."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_TRIM_THRESHOLD_" not in os.environ:
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**31 - 1)
        libc.mallopt(mmap_max, 0)
