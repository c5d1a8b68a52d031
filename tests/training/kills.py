"""A run that is killed at seeded moments, beside one that is not."""

import itertools
import os
import random
import signal
import sys
from functools import partial
from typing import NamedTuple

import numpy as np

from tests import toys
from tests.training.processes import Child, after_each_step, no_gpu

_SPAN = 4  # steps from one moment to the next


class Moment(NamedTuple):
    """The `count`th event of this `kind` once `step` has been taken."""

    step: int
    kind: str  # step; array, written into a checkpoint; file, renamed or removed; switch, to coverage
    count: int


def moments(count, seed):
    generator, kinds = random.Random(seed), itertools.cycle(("array", "file", "step"))
    chosen = []
    for i in range(count):
        kind = "switch" if i == count * 3 // 4 else next(kinds)
        events = generator.randint(1, {"array": 20, "file": 8}.get(kind, 1))
        chosen.append(
            Moment(_SPAN * i + generator.randint(1, 2 if kind == "switch" else _SPAN), kind, events)
        )
    return chosen


def kill_at(moment):
    taken, seen = 0, 0

    def event(kind):
        nonlocal seen
        seen += kind == moment.kind and taken >= moment.step
        if seen == moment.count:
            os.kill(os.getpid(), signal.SIGKILL)

    def stepped(step):
        nonlocal taken
        taken = step
        event("step")

    def audited(name, arguments):
        if name in ("os.rename", "os.remove"):
            event("file")
        elif name == "open" and "_cov_init" in str(arguments[0]):
            event("switch")

    save = np.save
    np.save = lambda *arguments, **options: (save(*arguments, **options), event("array"))
    sys.addaudithook(audited)
    after_each_step(stepped)


def run_both(folder, chosen):
    """-> the folders of the unbroken run and of the killed one."""
    last = _SPAN * (len(chosen) + 1)
    [switch] = [_SPAN * i + 2 for i, moment in enumerate(chosen) if moment.kind == "switch"]
    flags = toys.TINY | {
        "data_path": toys.write_pairs(folder / "pairs.jsonl", 26),
        "val_fraction": 0.15,
        "optimizer": "adam",
        "lr_half_life": 20,
        "max_steps": last,
        "coverage_steps": last - switch,
        "val_every_steps": _SPAN * (len(chosen) // 4 + 1),
        "patience": 0,
        "save_every_steps": 2,
        "keep_checkpoints": 2,
        "log_root": folder,
        "tuned": False,  # every start would compile again
    }
    Child(flags | {"exp_name": "unbroken"}, no_gpu).result()
    for moment in chosen:
        status, _, err = Child(flags | {"exp_name": "killed"}, no_gpu, partial(kill_at, moment)).wait()
        assert status == -signal.SIGKILL, (moment, status, err)
    Child(flags | {"exp_name": "killed"}, no_gpu).result()
    return folder / "unbroken", folder / "killed"


def differences(unbroken, killed):
    """The checkpoints that are not the same byte for byte, and whatever else the kills left behind."""
    ours, theirs = (
        {
            str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*")
            if ".pgb" in path.name or path.suffix == ".partial"
        }
        for folder in (unbroken, killed)
    )
    assert ours
    return sorted(name for name in ours | theirs if ours.get(name) != theirs.get(name))
