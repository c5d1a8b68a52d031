"""Training in processes of its own, which can be killed, signalled, or given several devices."""

import contextlib
import gc
import io
import json
import multiprocessing
import os
import signal
import socket
import sys

import numpy as np

from pgbidir.checkpoint import native
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.cli import main

# Forked from a server that has imported TensorFlow but not started it, a child saves seconds.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tensorflow", "pgbidir.cli", "pgbidir.training.loop", "pgbidir.training.step"])
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
_HUNG_SECONDS = 600


class Child:
    """The command line with `flags`, after each of `setups` has been called in the new process."""

    def __init__(self, flags, *setups):
        self._pipe, theirs = _FORKS.Pipe(duplex=False)
        self.process = _FORKS.Process(target=_run, args=(flags, setups, theirs), daemon=True)
        self.process.start()
        theirs.close()

    def wait(self):
        """-> the exit status, the JSON results and stderr."""
        out, err = "", ""
        with contextlib.suppress(EOFError), self._pipe:
            if self._pipe.poll(_HUNG_SECONDS):
                out, err = self._pipe.recv()
                self.process.join(_HUNG_SECONDS)
        self.process.kill()
        self.process.join()
        return self.process.exitcode, [json.loads(line) for line in out.splitlines()], err

    def result(self):
        status, results, err = self.wait()
        assert status == 0, err
        return results[0]


def _run(flags, setups, pipe):
    gc.freeze()  # or each collection walks, and so copies, all that the server imported
    for setup in setups:
        setup()
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        status = main(["--json", *(f"--{name}={value}" for name, value in flags.items())])
    pipe.send((out.getvalue(), err.getvalue()))
    sys.exit(status)


def two_cpus():
    import tensorflow as tf

    [cpu] = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)


def no_gpu():
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"


def free_addresses(count):
    with contextlib.ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [f"127.0.0.1:{one.getsockname()[1]}" for one in sockets]


def as_worker(addresses, index):
    cluster = {"cluster": {"worker": addresses, "ps": []}, "task": {"type": "worker", "index": index}}
    os.environ["TF_CONFIG"] = json.dumps(cluster)


def after_each_step(act):
    """Calls `act` with the number of each step that has been taken."""
    from pgbidir.training.step import Step

    train = Step.__call__

    def watched(self, batch, step, coverage):
        results = train(self, batch, step, coverage)
        act(step + 1)
        return results

    Step.__call__ = watched


def signal_after(step, number=signal.SIGKILL):
    after_each_step(lambda taken: taken == step and os.kill(os.getpid(), number))


def last_arrays(folder):
    """-> the latest checkpoint's progress, and its weights and optimizer state."""
    checkpoint = native.read(Experiment(folder).latest.newest())
    return checkpoint.progress, checkpoint.weights | checkpoint.optimizer


def largest_difference(path, other):
    ours, theirs = (one.weights | one.optimizer for one in map(native.read, (path, other)))
    assert ours.keys() == theirs.keys()
    return max(float(np.abs(ours[name] - theirs[name]).max()) for name in ours)
