"""Running a command under a time cap and a memory cap, and noting what it used."""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

_ROOT = Path(__file__).parent.parent
_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Failure(Exception):
    """A measurement that could not be made. The others go on."""


@dataclass(frozen=True)
class Caps:
    seconds: float
    gigabytes: float


@dataclass(frozen=True)
class Finished:
    peak_gigabytes: float
    output: list[tuple[float, str]]  # each line, with the seconds from the start until it came


def run_capped(command: Sequence[str], caps: Caps) -> Finished:
    began, output = time.monotonic(), list[tuple[float, str]]()

    def listen(lines: Iterable[bytes]) -> None:
        output.extend((time.monotonic() - began, line.decode(errors="replace").rstrip()) for line in lines)

    with _start(command) as process:
        listener = Thread(target=listen, args=[process.stdout])
        listener.start()
        try:
            peak = _wait(process, began, caps)
        finally:
            if process.returncode is None:
                process.send_signal(signal.SIGKILL)
            listener.join()
    if process.returncode:
        last_lines = "\n".join(line for _, line in output[-12:])
        raise Failure(f"ended with status {process.returncode}:\n{last_lines}")
    return Finished(peak, output)


def _start(command: Sequence[str]) -> subprocess.Popen:
    # A peer's Python must find the drivers, and read the workload as UTF-8 in any locale.
    paths = filter(None, [str(_ROOT), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "PYTHONUTF8": "1"}
    try:
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment)
    except OSError as error:
        raise Failure(f"{command[0]} cannot be run ({error.strerror})") from None


def _wait(process: subprocess.Popen, began: float, caps: Caps) -> float:
    """-> its peak memory. That is watched, since TensorFlow reserves far more addresses than it uses."""
    peak = 0.0
    while True:
        ended, status, usage = os.wait4(process.pid, os.WNOHANG)
        if ended:
            process.returncode = os.waitstatus_to_exitcode(status)
            return peak or usage.ru_maxrss * _MAXRSS_UNIT / 1e9  # which on Linux is at least our own
        if time.monotonic() - began > caps.seconds:
            raise Failure(f"was stopped at --cap_seconds={caps.seconds:g}")
        if (peak := max(peak, _peak_gigabytes(process.pid))) > caps.gigabytes:
            raise Failure(f"was stopped at --cap_gigabytes={caps.gigabytes:g}")
        time.sleep(0.01)


def _peak_gigabytes(pid: int) -> float:
    try:
        found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    except OSError:
        return 0.0  # a system without /proc has the time cap only
    return int(found[1]) * 1024 / 1e9 if found else 0.0
