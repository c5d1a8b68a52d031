"""pgbidir as a guest in someone else's program."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import pgbidir
from pgbidir import UserError, runtime

# TensorFlow is imported once in a process, so this takes a fresh one.
HOST = """
import logging, os
import pgbidir
pgbidir.layers
import keras, tensorflow as tf
from pgbidir.runtime import own_process, using_tf32

is_tf32 = tf.config.experimental.tensor_float_32_execution_enabled
keras.config.set_dtype_policy("mixed_bfloat16")
pgbidir.models
with using_tf32(False):
    assert not is_tf32()
assert is_tf32() and tf.get_logger().isEnabledFor(logging.WARNING)
assert keras.config.dtype_policy().name == "mixed_bfloat16"
assert os.environ["KERAS_BACKEND"] == "jax" and os.environ.get("TF_CPP_MIN_LOG_LEVEL") != "3"

RETRACE = "f = tf.function(NAME, autograph=False)\\nfor i in range(6): f(i)"
def ours(x): return tf.constant(x)
def theirs(x): return tf.constant(-x)
exec(RETRACE, {"__name__": "pgbidir.inference", "tf": tf, "NAME": ours})
exec(RETRACE, {"__name__": "host", "tf": tf, "NAME": theirs})

own_process()
assert not is_tf32()
"""


def test_the_hosts_settings_and_warnings_stay_and_ours_are_silent():
    environment = os.environ | {"KERAS_BACKEND": "jax", "TF_ENABLE_ONEDNN_OPTS": "1"}
    environment.pop("TF_CPP_MIN_LOG_LEVEL", None)
    run = subprocess.run([sys.executable, "-c", HOST], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stderr and all("<function theirs" in line for line in run.stderr.splitlines()), run.stderr


def test_only_the_onednn_notice_is_kept_from_stderr(capfd, monkeypatch):
    monkeypatch.delitem(sys.modules, "tensorflow", raising=False)
    with runtime._without_onednn_notice():
        os.write(2, b"before\nI0000 port.cc:153] oneDNN custom operations are on.\nafter\n")
    assert capfd.readouterr().err == "before\nafter\n"


def test_every_public_name_resolves_and_is_listed():
    assert all(callable(getattr(pgbidir, name)) and name in dir(pgbidir) for name in pgbidir.__all__)


def test_score_gives_what_the_command_line_does(cli, tmp_path):
    summaries = ["Rain fell. The mill closed.", ""]
    references = [["The old mill closed. Rain fell hard.", "It rained."], "Nothing happened."]
    (tmp_path / "a.txt").write_text(summaries[0] + "\n\n")
    (tmp_path / "b.jsonl").write_text("".join(json.dumps({"references": own}) + "\n" for own in references))
    printed = cli("score", "--json", predictions=tmp_path / "a.txt", references=tmp_path / "b.jsonl").json
    assert printed == [pgbidir.score(iter(summaries), references)]
    assert pgbidir.score("a b", "a b c d")["rouge1_recall"] == 50
    with pytest.raises(UserError, match=r"references\[0\]: is not text"):
        pgbidir.score(["a"], [None])


def test_export_model_takes_flags_and_returns_the_version(tmp_path, monkeypatch):
    def save(checkpoint, config, folder):
        (folder / "beam").write_text(str(config.beam_size))

    monkeypatch.setattr("pgbidir.export.saving._save", save)
    folder = pgbidir.export_model(output=tmp_path, beam_size=7)
    assert (folder, (folder / "beam").read_text()) == (tmp_path / "1", "7")


@pytest.mark.parametrize(("path", "message"), [("", "empty path"), ("gs://b/x", "is a URL")])
def test_no_function_takes_an_empty_path_or_a_url_for_a_folder(path, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for function in (
        pgbidir.Summarizer.load,
        pgbidir.load_model,
        lambda one: pgbidir.export_model(one, "out"),
    ):
        with pytest.raises(UserError, match=message):
            function(path)
    with pytest.raises(UserError, match=message if path else "needs a folder"):
        pgbidir.export_model(None, Path(path) if path else path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments", [({"a": "b"}, ["b"]), (["b"], {"a": "b"}), (["b"], [{"a": "b"}])])
def test_score_takes_no_dicts_keys_for_texts(arguments):
    with pytest.raises(UserError, match="is a dict"):
        pgbidir.score(*arguments)
