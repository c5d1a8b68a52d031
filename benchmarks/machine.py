"""The hardware and the versions that a result belongs to."""

import os
import platform
from importlib.metadata import version
from pathlib import Path

from pgbidir import __version__

_SWITCHES = ("OPENBLAS_CORETYPE", "OMP_NUM_THREADS", "TF_ENABLE_ONEDNN_OPTS", "XLA_FLAGS")


def describe_machine() -> dict[str, str]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return {
        "processor": f"{_processor()}, {cores} cores",
        "memory": f"{memory_gigabytes():.0f} GB",
        "load at the start": f"{os.getloadavg()[0]:.2f}",
        "pgbidir": __version__,
        "python": platform.python_version(),
        **{package: version(package) for package in ("tensorflow", "keras", "numpy")},
        **{name: os.environ[name] for name in _SWITCHES if name in os.environ},
    }


def memory_gigabytes() -> float:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())
