"""Two workers on two hosts, which are network namespaces joined by a veth pair."""

import ctypes
import os
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pgbidir.training import cluster
from tests.needs import require
from tests.training.processes import Child, after_each_step, as_worker, no_gpu

ADDRESSES = "192.0.2.1", "192.0.2.2"  # reserved for examples; the namespaces have no route to any other


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


@contextmanager
def two_hosts():
    require(shutil.which("ip") and os.geteuid() == 0, "network namespaces need root and .ci/install-iproute2")
    names = [f"pgbidir-{os.getpid()}-{index}" for index in range(2)]
    try:
        for name in names:
            require(not subprocess.run(["ip", "netns", "add", name]).returncode, "cannot make a namespace")
        ip(f"link add wire netns {names[0]} type veth peer name wire netns {names[1]}")
        for name, address in zip(names, ADDRESSES, strict=True):
            for command in f"address add {address}/24 dev wire", "link set wire up", "link set lo up":
                ip(f"-netns {name} {command}")
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


def on_host(name, limits):
    with Path("/run/netns", name).open() as namespace:
        assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0
    vars(cluster).update(limits)


def at_steps(acts):
    after_each_step(lambda step: step in acts and acts[step]())


def workers(hosts, flags, chiefs_acts, **limits):
    """-> each one's exit status, results and stderr. The chief calls `chiefs_acts` after those steps."""
    addresses = [f"{address}:2222" for address in ADDRESSES]
    children = [
        Child(
            flags | {"exp_name": "hosts"},
            *(no_gpu, partial(on_host, name, limits), partial(as_worker, addresses, index)),
            partial(at_steps, {} if index else chiefs_acts),
        )
        for index, name in enumerate(hosts)
    ]
    return [child.wait() for child in children]


def hold_the_interpreter(seconds):
    ctypes.PyDLL(None).sleep(seconds)


def drop_packets(hosts):
    """Each host sends to a card that does not exist, and so gets no error."""
    for name, other in zip(hosts, reversed(ADDRESSES), strict=True):
        ip(f"-netns {name} neighbour replace {other} lladdr 02:00:00:00:00:00 dev wire")


def freeze(seconds):
    subprocess.run(["sh", "-c", f"kill -STOP {os.getpid()}; sleep {seconds}; kill -CONT {os.getpid()}"])
