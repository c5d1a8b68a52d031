"""Two commands that write to one place never both succeed."""

import pytest

from pgbidir.evaluation import decode_folder
from pgbidir.systems.trained import Trained
from tests import toys


@pytest.fixture
def data(tmp_path):
    return toys.write_pairs(tmp_path / "data.jsonl", 3)


@pytest.fixture
def meanwhile(monkeypatch):
    """Runs a second command as the first begins to summarize, and returns a list that gets its outcome."""

    def arrange(second):
        outcomes = []

        def overtaken(system, records, config):
            monkeypatch.undo()
            outcomes.append(second())
            return system.summarize(records, config)

        monkeypatch.setattr(Trained, "summarize", overtaken)
        return outcomes

    return arrange


@pytest.mark.parametrize(
    ("command", "flag", "name"),
    [
        ("summarize", "output", "a.csv"),
        ("summarize", "report", "a.html"),
        ("compare --systems=default,lead3", "output", "a"),
    ],
)
def test_the_second_is_refused(cli, data, meanwhile, tmp_path, command, flag, name):
    def run():
        return cli(*command.split(), data_path=data, **{flag: tmp_path / "out" / name})

    second = meanwhile(run)
    assert run().status == 0
    assert f"{name}: another command is writing here" in second[0].refusal
    assert (tmp_path / "out" / name).exists() and not list(tmp_path.rglob(".*"))


def test_a_decoding_whose_folder_is_overwritten_stops_writing(cli, data, meanwhile, tmp_path):
    def run(*flags):
        return cli("decode", "--single_pass", *flags, checkpoint="default", data_path=data, output=tmp_path)

    second = meanwhile(
        lambda: (run("--sentences=1", "--overwrite").status, decode_folder.read_folder(tmp_path))
    )
    assert "another decoding has taken it over" in run("--sentences=2").refusal
    assert second == [(0, decode_folder.read_folder(tmp_path))]
