import gzip
import json
from pathlib import Path

import pytest

from tests.needs import require

ROOT = Path(__file__).parents[2]


def installed(folder):
    require(folder.is_dir(), f"{folder} is missing; run .ci/install-perl-rouge")
    return folder


@pytest.fixture(scope="session")
def perl_folder():
    return installed(ROOT / ".venv" / "ROUGE-1.5.5")


@pytest.fixture(scope="session")
def wordnet():
    return installed(Path("/usr/share/wordnet"))


@pytest.fixture(scope="session")
def see_outputs(shared):
    """See et al.'s summaries of the CNN/Daily Mail test set."""
    with gzip.open(shared / "see2017" / "test_outputs.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


@pytest.fixture(scope="session")
def folder_2017(shared):
    (folder,) = (shared / "legacy" / "coverage").glob("decode_*")
    return folder
