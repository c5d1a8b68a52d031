"""Whether a long run can be left alone. From the repository's root:

python -m benchmarks.endurance kills     20 SIGKILLs change no byte of any checkpoint
python -m benchmarks.endurance memory    memory stays flat over 5,000 steps
python -m benchmarks.endurance corpus    400,000 pairs cost what 40,000 do, apart from the one pass

It needs Linux, for /proc.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

from tests import toys
from tests.training import kills
from tests.training.processes import Child, after_each_step, no_gpu


def survive_kills(folder: Path) -> None:
    moments = kills.moments(20, seed=0)
    different = kills.differences(*kills.run_both(folder, moments))
    print(f"killed {len(moments)} times: {dict(Counter(moment.kind for moment in moments))}")
    if different:
        sys.exit(f"these differ from the unbroken run's: {', '.join(different)}")
    print("every checkpoint is the unbroken run's, byte for byte")


def watch_memory(folder: Path) -> None:
    flags = {
        "data_path": toys.write_pairs(folder / "pairs.jsonl", 2000),
        "val_fraction": 0.01,
        "val_every_steps": 250,
        "patience": 0,
        "save_every_steps": 100,
        "max_steps": 5000,
    }
    for reading in _readings(folder, flags, range(500, 5001, 500)):
        print(f"step {reading['step']:5}: {reading['megabytes']:.1f} MB")


def grow_corpus(folder: Path) -> None:
    for count in (40_000, 400_000):
        data = _write_pairs(folder / f"{count}.jsonl", count)
        flags = {"data_path": data, "exp_name": count, "tuned": False}  # compiling would drown the rest
        # The first command reads the corpus, the second starts with it cached, and the third resumes.
        for name, first in (("first start", 0), ("cached start", 0), ("resume", 50)):
            if not first:
                for path in folder.glob(f"{count}/train/*.pgb"):
                    path.unlink()
            one, last = _readings(folder, flags | {"max_steps": first + 50}, (first + 1, first + 50))
            print(
                f"{count:7,} pairs, {name:12}: first step done after {one['seconds']:.1f} s; "
                f"{last['megabytes']:.0f} MB after 50 steps"
            )


def _write_pairs(path: Path, count: int) -> Path:
    """With 20,000 names at either size, so that the corpus grows and its vocabulary does not."""
    lines = toys.write_pairs(path, 20_000).read_text()
    path.write_text(lines * (count // 20_000))
    return path


def _readings(folder: Path, flags: dict, steps: range | tuple[int, ...]) -> list[dict]:
    path = folder / "readings.jsonl"
    path.write_text("")
    flags = toys.TINY | {"log_root": folder, "exp_name": "run"} | flags
    Child(flags, no_gpu, partial(_take_readings, path, steps)).result()
    return [json.loads(line) for line in path.read_text().splitlines()]


def _take_readings(path: Path, steps: range | tuple[int, ...]) -> None:
    began = time.monotonic()

    def note(step: int) -> None:
        if step in steps:
            resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            reading = {"step": step, "seconds": time.monotonic() - began, "megabytes": resident / 1e6}
            with path.open("a") as file:
                print(json.dumps(reading), file=file)

    after_each_step(note)


PARTS = {"kills": survive_kills, "memory": watch_memory, "corpus": grow_corpus}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=PARTS)
    with tempfile.TemporaryDirectory(prefix="pgbidir-") as scratch:
        PARTS[parser.parse_args().part](Path(scratch))
