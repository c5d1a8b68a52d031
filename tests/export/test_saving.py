import errno
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.errors import UserError
from pgbidir.export.saving import add_version, export
from pgbidir.export.signatures import Signature
from pgbidir.runtime import import_tensorflow
from tests.training.test_loop import files_up_to


def write(folder):
    (folder / "saved_model.pb").write_text("new")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_an_export_takes_the_number_after_the_highest(tmp_path):
    base = tmp_path / "model"
    assert add_version(base, write) == base / "1"
    for name in ("9", "010", "notes"):
        (base / name).mkdir()
    assert add_version(base, write) == base / "11"
    assert names(base) == ["010", "1", "11", "9", "notes"]


def test_a_version_has_no_number_until_it_is_whole(tmp_path):
    def watched(folder):
        write(folder)
        assert folder.name in names(tmp_path) and not any(map(str.isdecimal, names(tmp_path)))

    assert names(add_version(tmp_path, watched)) == ["saved_model.pb"]


def test_a_number_taken_at_the_last_moment_is_not_overwritten(tmp_path, monkeypatch):
    def overtaken(partial, version):
        monkeypatch.undo()
        version.mkdir()
        (version / "theirs").touch()
        return partial.rename(version)

    monkeypatch.setattr(Path, "rename", overtaken)
    assert add_version(tmp_path, write).name == "2"
    assert names(tmp_path / "1") == ["theirs"]


def test_a_failed_export_leaves_nothing(tmp_path):
    def failing(folder):
        write(folder)
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(UserError, match="No space left"):
        add_version(tmp_path, failing)
    assert names(tmp_path) == []


def test_a_version_is_refused_as_the_output(tmp_path):
    with pytest.raises(UserError, match="the folder above it"):
        add_version(add_version(tmp_path, write), write)


@pytest.mark.parametrize("flag", ["--search=rescore", "--search=consensus", "--tokenized"])
def test_what_an_export_cannot_do_is_refused_by_name(cli, copier, tmp_path, flag):
    assert flag in cli(flag, mode="export", checkpoint=copier, output=tmp_path).refusal
    assert names(tmp_path) == []


def test_a_diverged_model_is_refused(copier, tmp_path):
    checkpoint = load_checkpoint(copier)
    diverged = replace(checkpoint, weights=checkpoint.weights | {"forward/attention/v": np.array([np.nan])})
    with pytest.raises(UserError, match="forward/attention/v is not finite"):
        export(diverged, checkpoint.config, tmp_path)


def test_a_disk_that_fills_at_any_point_of_an_export_gives_one_line(copier, tmp_path, monkeypatch):
    """The graph is a stand-in, since a real one takes seconds to trace."""
    tf = import_tensorflow()
    echo = tf.function(lambda article: {"summary": article}, input_signature=[tf.TensorSpec(None, tf.string)])
    served = {"serving_default": Signature(echo, {"article": tf.constant(["x" * 200_000])})}
    monkeypatch.setattr("pgbidir.export.signatures.signatures", lambda *_: served)
    checkpoint = load_checkpoint(copier)
    for size in (1000, 190_000):  # less than the weights, and less than the warm-up request alone
        with files_up_to(size), pytest.raises(UserError, match=r"cannot be written \(File too large"):
            export(checkpoint, checkpoint.config, tmp_path)
        assert names(tmp_path) == []
