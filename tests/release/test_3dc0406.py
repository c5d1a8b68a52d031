"""The fixtures are what that release wrote and computed. Never make them again."""

import json
import shutil
from pathlib import Path

import pytest

from tests.release.fixtures import program


def test_its_program_gets_its_results_from_its_experiment(tmp_path):
    folder = Path(shutil.copytree(Path(__file__).parent / "fixtures", tmp_path / "copy"))
    recorded, results = json.loads((folder / "recorded.json").read_text()), program.run(folder)
    assert results.pop("summaries") == recorded["summaries"]
    for name, value in results.items():
        assert value == pytest.approx(recorded[name], abs=2e-6), name
