"""Starting TensorFlow. It takes seconds, so it waits until a command's flags and files have been checked.

In someone else's program, what holds for the whole process is theirs to set. Only the command line, through
`own_process`, sets it.
"""

import ctypes
import gc
import logging
import os
import platform
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from types import ModuleType

from pgbidir.errors import UserError

log = logging.getLogger(__name__)

_ONEDNN_NOTICE = re.compile(rb"(WARNING: All log messages before absl.*\n)?.*oneDNN custom operations.*\n")

_own_tf32: bool | None = None  # None unless the process is ours


@cache
def import_tensorflow() -> ModuleType:
    """Imports TensorFlow and Keras without their start-up noise, and returns TensorFlow."""
    # The C++ log calls a missing GPU an error. Real failures still arrive, as exceptions.
    level = os.environ.get("TF_CPP_MIN_LOG_LEVEL", "3")
    # The layers call TensorFlow directly, whatever ~/.keras/keras.json prefers.
    environment = _environment(TF_CPP_MIN_LOG_LEVEL=level, KERAS_BACKEND="tensorflow")
    with environment, _no_collection(), _without_onednn_notice():
        import keras
        import tensorflow as tf

    if (backend := keras.backend.backend()) != "tensorflow":
        raise UserError(f"Keras has started on {backend}, and pgbidir needs KERAS_BACKEND=tensorflow: set it")
    tf.get_logger().addFilter(_is_not_our_warning)
    _set_up(tf)
    return tf


def own_process(tf32: bool = False) -> None:
    """Sets TF32, GPU memory growth, TensorFlow's log level and malloc for a process that is all ours."""
    global _own_tf32
    _own_tf32 = tf32
    if "tensorflow" in sys.modules:
        _set_up(import_tensorflow())


def warn_of_unusable_gpu() -> None:
    """Warns if NVIDIA's driver is installed and TensorFlow lists no GPU. Its own log of that is off."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if is_hidden or not shutil.which("nvidia-smi") or import_tensorflow().config.list_physical_devices("GPU"):
        return
    cure = "install pgbidir's [gpu] extra, or set TF_CPP_MIN_LOG_LEVEL=0 to see why"
    if sys.platform == "win32":
        cure = "it supports none on Windows, so run this in WSL 2"
    log.warning(
        "the CPU is used, since TensorFlow finds no GPU though an NVIDIA driver is installed: %s", cure
    )


def beside_import(work: Callable[[], None]) -> None:
    """Does `work`, which only writes files. On Linux the command line forks for it, and starts TensorFlow."""
    if _own_tf32 is None or "tensorflow" in sys.modules or sys.platform != "linux":
        return work()
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait

    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), follow_parent, (os.getpid(),)) as pool:
        done = pool.submit(work)
        try:
            if not wait([done], timeout=0.5).done:  # most bad files are refused by then
                import_tensorflow()
            done.result()
        except BrokenExecutor:
            raise UserError(
                "the process that read the data was killed: free some memory, and run this again"
            ) from None
        except KeyboardInterrupt:
            for child in multiprocessing.active_children():
                child.kill()
            raise


def follow_parent(pid: int) -> None:
    """Makes a child process leave Ctrl-C to its parent, and end if that is killed."""
    import multiprocessing

    def exit_after_parent() -> None:
        if sys.platform == "win32" and (parent := multiprocessing.parent_process()):
            parent.join()  # an orphan there keeps its parent's number
        else:
            while os.getppid() == pid:
                time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_after_parent, daemon=True).start()


@contextmanager
def ending_at_interrupt() -> Iterator[None]:
    """Lets Ctrl-C end the command line during a call that holds the interpreter, so that no handler runs."""
    with ExitStack() as held:
        if _own_tf32 is not None and threading.current_thread() is threading.main_thread():
            held.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_DFL))
        yield


@contextmanager
def using_tf32(enabled: bool) -> Iterator[None]:
    """Turns TF32 on or off, and then back. It keeps 10 bits of each factor, too few for exact results."""
    settings = import_tensorflow().config.experimental
    before = settings.tensor_float_32_execution_enabled()
    settings.enable_tensor_float_32_execution(enabled)
    try:
        yield
    finally:
        settings.enable_tensor_float_32_execution(before)


def _set_up(tf: ModuleType) -> None:
    if _own_tf32 is None:
        return
    _keep_freed_memory()
    tf.get_logger().setLevel("ERROR")
    tf.config.experimental.enable_tensor_float_32_execution(_own_tf32)
    with suppress(RuntimeError):  # the devices have started already
        for gpu in tf.config.list_physical_devices("GPU"):
            tf.config.experimental.set_memory_growth(gpu, True)


def _is_not_our_warning(record: logging.LogRecord) -> bool:
    """Drops TensorFlow's warning of retracing if our buckets cause it, as they do on purpose."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return "retracing" not in str(record.msg) or not any(name.startswith("pgbidir.") for name in modules)


@contextmanager
def _environment(**values: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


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
    """Pauses garbage collection, which would search the import's millions of objects again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _keep_freed_memory() -> None:
    """Stops glibc from handing large blocks back, after which every step faults a gigabyte in again."""
    if platform.libc_ver()[0] == "glibc" and "MALLOC_TRIM_THRESHOLD_" not in os.environ:
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(trim_threshold, 2**31 - 1)
        libc.mallopt(mmap_max, 0)
