"""What the command line does with its stdout, and when the disk or the memory is full."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pgbidir import UserError
from pgbidir.checkpoint.restore import new_model
from pgbidir.config import Config
from tests import toys

TEXT = "Łukasz paid €5 in 北京."


def run(*arguments, **options):
    command = [sys.executable, "-m", "pgbidir", *arguments]
    return subprocess.run(command, input=TEXT.encode(), stderr=subprocess.PIPE, **options)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_redirected_results_are_utf8_in_any_locale(encoding):
    done = run("summarize", stdout=subprocess.PIPE, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert done.stdout.decode().strip() == TEXT


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's full device")
@pytest.mark.parametrize("argument", ["summarize", "--version", "--help"])
def test_a_full_disk_under_stdout_gives_one_line(argument):
    with Path("/dev/full").open("wb") as full:
        done = run(argument, stdout=full)
    [line] = done.stderr.decode().splitlines()
    assert done.returncode == 2 and line.startswith("error: stdout: cannot be written (No space left")


def test_a_closed_pipe_is_no_fault():
    reader, writer = os.pipe()
    os.close(reader)
    done = run("summarize", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("error", "command", "ending"),
    [
        (MemoryError(), "train --hidden_dim=9000 --emb_dim=64", "memory: lower --hidden_dim"),
        (MemoryError(), "train --batch_size=9000", "memory: lower --batch_size, or raise --accumulate"),
        (MemoryError(), "decode --beam_size=900", "memory: lower --beam_size"),
        (MemoryError(), "decode", "memory: lower --decode_batch_size or --max_enc_steps"),
        (OSError(errno.ENOSPC, "No space"), "decode", "(No space): free space, or set TMPDIR"),
    ],
)
def test_the_advice_names_what_is_at_fault(cli, monkeypatch, error, command, ending):
    def fail(*_):
        raise error

    monkeypatch.setattr("pgbidir.cli.resolve_name", lambda _: fail)
    assert cli(*command.split()).refusal.endswith(ending)


@pytest.mark.parametrize(("flag", "size"), [("hidden_dim", 10**6), ("emb_dim", 10**12)])
def test_a_model_too_large_for_the_machine_is_refused_and_the_next_one_is_made(cli, tmp_path, flag, size):
    data = toys.write_pairs(tmp_path / "a.jsonl", 4)
    assert cli(data_path=data, log_root=tmp_path, **{flag: size}).refusal.endswith(f"has: lower --{flag}")
    with pytest.raises(UserError, match=flag):
        new_model(Config(**{flag: size}))
    assert new_model(Config(**toys.TINY)).count_params() < 10_000
