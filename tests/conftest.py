import json
import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from pgbidir import train
from pgbidir.cli import main
from pgbidir.runtime import using_tf32
from tests import toys
from tests.needs import require

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # or one process leaves the others no memory

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session", autouse=True)
def without_tf32():
    """A GPU rounds its products' factors by default, and so could not meet the tests' bounds."""
    with using_tf32(False) if "tensorflow" in sys.modules else nullcontext():
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and oracles, which is no part of the repository."""
    folder = ROOT.parent / "shared" / "data"
    require(folder.is_dir(), "../shared/data is missing")
    return folder


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def refusal(self):
        """The one line of a command that was refused."""
        errors = [line for line in self.err.splitlines() if line.startswith("error: ")]
        assert (self.status, self.out, errors) == (2, "", self.err.splitlines()[-1:])
        return errors[0]


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, as in `cli("--json", mode="eval", data_path=path)`."""

    def run(*arguments, **flags):
        capsys.readouterr()
        status = main([*map(str, arguments), *(f"--{name}={value}" for name, value in flags.items())])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def copier(tmp_path_factory):
    """An experiment folder whose tiny bidirectional model has learned the task of `toys.write_pairs`."""
    folder = tmp_path_factory.mktemp("copier")
    data = toys.write_pairs(folder / "train.jsonl", 1500)
    train(toys.COPIER | {"data_path": data, "log_root": folder, "exp_name": "run"})
    return folder / "run"
