"""What Windows refuses, as mocks, since the tests do not run there."""

import errno
import io
import sys
from pathlib import Path

import pytest

from pgbidir import UserError, files
from pgbidir.checkpoint.folder import CheckpointFolder
from pgbidir.cli import main
from tests.checkpoint import samples


def in_use(monkeypatch, method, is_open):
    real = getattr(Path, method)

    def refusing(path, *others, **options):
        if is_open([path, *others][-1]):
            raise PermissionError(errno.EACCES, "The file is in use")
        return real(path, *others, **options)

    monkeypatch.setattr(Path, method, refusing)


def test_a_checkpoint_that_eval_has_open_is_deleted_at_a_later_save(tmp_path, monkeypatch):
    folder = CheckpointFolder(tmp_path)
    first = folder.save(samples.checkpoint(1), keep=1)
    in_use(monkeypatch, "unlink", first.__eq__)
    second = folder.save(samples.checkpoint(2), keep=1)
    assert folder.paths() == [second, first]
    monkeypatch.undo()
    assert [folder.save(samples.checkpoint(3), keep=1)] == list(tmp_path.glob("*.pgb"))


def test_replacing_waits_for_a_reader_but_not_for_ever(tmp_path, monkeypatch):
    refusals = iter([True, True])
    in_use(monkeypatch, "replace", lambda _: next(refusals, False))
    files.write_text(tmp_path / "list", "new")
    assert (tmp_path / "list").read_text() == "new"
    monkeypatch.setattr(files, "_SECONDS_FOR_READERS", 0)
    in_use(monkeypatch, "replace", bool)
    with pytest.raises(UserError, match="in use"):
        files.write_text(tmp_path / "list", "newer")


def test_a_closed_pipe_is_not_a_full_disk(monkeypatch, tmp_path, capsys):
    class Closed(io.FileIO):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

    with Closed(tmp_path / "pipe", "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert main(["--version"]) == 0
    assert capsys.readouterr().err == ""
