"""The short form of `python -m benchmarks.endurance kills`."""

from tests.training import kills


def test_a_killed_run_ends_with_an_unbroken_runs_checkpoints(tmp_path):
    moments = kills.moments(3, seed=0)
    assert [moment.kind for moment in moments] == ["array", "file", "switch"]
    assert kills.differences(*kills.run_both(tmp_path, moments)) == []
