"""No mode replaces what it reads, and overwriting keeps what the user had set up."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from pgbidir import bundled
from tests import toys

ARTICLE = "The mill at Otley closed on Monday."


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("v.txt").write_text(ARTICLE)
    toys.write_pairs(Path("data.jsonl"), 4)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("[!.]*") if path.is_file()}


def copied(source, name):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    (shutil.copytree if Path(source).is_dir() else shutil.copy)(source, name)


def assert_refused(cli, command):
    before = contents()
    assert "is also read as input" in cli(*command.split()).refusal
    assert contents() == before


@pytest.mark.parametrize(
    ("source", "copy", "command"),
    [
        ("v.txt", "a.txt", "summarize a.txt --report=a.txt"),
        ("v.txt", "in/a.html", "summarize in --report=in/../in/a.html"),
        ("v.txt", "in/a.html", "summarize --data_path=v.txt,in/* --report=in/a.html"),
        ("data.jsonl", "a.jsonl", "summarize a.jsonl --output=a.jsonl"),
        (bundled.MODEL, "m.pgb", "summarize v.txt --checkpoint=m.pgb --report=m.pgb"),
        (bundled.MODEL, "m.pgb", "summarize v.txt --checkpoint=news --selector=m.pgb --report=m.pgb"),
        (bundled.MODEL, "r/train/m-1.pgb", "summarize v.txt --checkpoint=r --report=r/train/m-1.pgb"),
        (bundled.MODEL, "r/eval/m-1.pgb", "summarize v.txt --log_root=r --report=r/eval/m-1.pgb"),
        ("v.txt", "vocab", "summarize v.txt --vocab_path=vocab --report=vocab"),
        (os.devnull, "a.flags", "summarize v.txt --flagfile=a.flags --report=a.flags"),
        (os.devnull, "own.py", "summarize v.txt --plugins=own.py --report=own.py"),
        ("data.jsonl", "o/scores.jsonl", "compare --systems=lead3 --data_path=o/scores.jsonl --output=o"),
        (
            "data.jsonl",
            "o/scores.jsonl",
            "compare --systems=o/scores.jsonl:prediction_field=summary --data_path=data.jsonl --output=o",
        ),
        (bundled.MODEL, "m.pgb", "convert --compact --checkpoint=m.pgb --output=m.pgb"),
        (
            "data.jsonl",
            "o/settings.json",
            "decode --single_pass --checkpoint=default --data_path=o/settings.json --output=o",
        ),
        (
            "v.txt",
            "o/reference/000000_reference.txt",
            "decode --single_pass --checkpoint=news --data_path=v.txt --target_path=o/reference --output=o",
        ),
        (
            "data.jsonl",
            "o/attn_vis_data.json",
            "decode --checkpoint=default --data_path=o/attn_vis_data.json --output=o",
        ),
    ],
)
def test_an_output_never_replaces_an_input(cli, source, copy, command):
    Path(copy).parent.mkdir(parents=True, exist_ok=True)
    Path(copy).write_bytes(Path(source).read_bytes())
    assert_refused(cli, f"{command} --overwrite")


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_nor_under_another_name(cli, link):
    link("v.txt", "page.html")
    assert_refused(cli, "summarize v.txt --report=page.html --overwrite")


def test_nor_the_model_that_ships(cli, monkeypatch):
    copied(bundled.MODEL, "shipped.pgb")
    monkeypatch.setitem(bundled.MODELS, "news", Path("shipped.pgb"))
    assert_refused(cli, "summarize v.txt --checkpoint=news --report=shipped.pgb --overwrite")


def test_nor_the_file_that_stdin_comes_from():
    command = [sys.executable, "-m", "pgbidir", "summarize", "--report=v.txt", "--overwrite"]
    with Path("v.txt").open() as stdin:
        assert subprocess.run(command, stdin=stdin, capture_output=True).returncode == 2
    assert Path("v.txt").read_text() == ARTICLE


def test_prepare_does_not_replace_the_chunks_that_it_reads(cli):
    assert cli("prepare", data_path="data.jsonl", output="o").status == 0
    assert_refused(cli, "prepare --data_path=o/train_* --output=o --test_fraction=0.5 --overwrite")


def test_a_tf1_checkpoint_keeps_its_files_and_its_vocabulary(cli, shared):
    copied(shared / "legacy/pointer", "old")
    copied(shared / "legacy/vocab", "new/vocab")
    for file in Path("old/train").glob("*"):
        if file.suffix != ".meta" and "tfevents" not in file.name and file.name != "graph.pbtxt":
            assert_refused(cli, f"summarize v.txt --checkpoint=old --report={file} --overwrite")
    assert_refused(cli, "convert --checkpoint=old --to=tf1 --output=old --overwrite")
    assert_refused(cli, "convert --checkpoint=old --to=tf1 --vocab_path=new/vocab --output=new --overwrite")


@pytest.mark.parametrize(
    ("source", "copy", "flags"),
    [
        ("data.jsonl", "r/commands.jsonl", "--data_path=r/commands.jsonl"),
        (bundled.MODEL, "r/before_coverage.pgb", "--data_path=data.jsonl --init_from=r/before_coverage.pgb"),
        (bundled.MODEL, "r/eval/bestmodel-1.pgb", "--data_path=data.jsonl --init_from=r"),
    ],
)
def test_training_does_not_write_over_its_inputs(cli, source, copy, flags):
    copied(source, copy)
    assert_refused(cli, f"train --log_root=r --max_steps=1 {flags}")


def test_two_outputs_cannot_be_one_file(cli):
    assert "both --output and --report" in cli("summarize", "v.txt", output="a.csv", report="./a.csv").refusal


def test_a_pipe_is_not_replaced_by_a_file(cli):
    os.mkfifo("pipe")
    assert "a device or a pipe" in cli("summarize", "v.txt", "--overwrite", report="pipe").refusal
    assert Path("pipe").is_fifo()


WRITERS = [
    ("summarize v.txt --report=o/a.html", "o/a.html"),
    ("summarize v.txt --output=o/a.csv", "o/a.csv"),
    ("compare --systems=lead3 --data_path=data.jsonl --output=o", "o/scores.jsonl"),
    ("prepare --data_path=data.jsonl --output=o", "o/train_000.bin"),
    ("convert --checkpoint=news --output=o/a.pgb", "o/a.pgb"),
    ("decode --single_pass --checkpoint=default --data_path=data.jsonl --output=o", "o/settings.json"),
    ("decode --single_pass --checkpoint=default --data_path=data.jsonl --output=o", "o/ROUGE_results.txt"),
    (
        "decode --single_pass --checkpoint=default --data_path=data.jsonl --output=o",
        "o/decoded/000001_decoded.txt",
    ),
]


@pytest.mark.parametrize(("command", "name"), WRITERS)
@pytest.mark.parametrize("linked", [False, True])
def test_overwriting_keeps_the_mode_and_a_link(cli, command, name, linked):
    path = Path(name)
    path.parent.mkdir(parents=True)
    if linked:
        path.symlink_to(Path("elsewhere").absolute())
    path.write_text("old")
    path.chmod(0o600)
    assert "--overwrite" in cli(*command.split()).refusal and path.read_text() == "old"
    assert cli(*command.split(), "--overwrite").status == 0
    assert path.read_bytes() not in (b"old", b"")
    assert (path.is_symlink(), stat.S_IMODE(path.stat().st_mode)) == (linked, 0o600)


# The process dies where it would give its first result a name.
KILLED = """
import os, pathlib, sys
from pgbidir.cli import main
replace = pathlib.Path.replace
pathlib.Path.replace = lambda old, new: os._exit(9) if new.name == sys.argv[1] else replace(old, new)
main(sys.argv[2:])
"""


@pytest.mark.parametrize(("command", "name"), WRITERS)
def test_what_a_killed_run_left_is_cleared(cli, command, name):
    assert subprocess.run([sys.executable, "-c", KILLED, Path(name).name, *command.split()]).returncode == 9
    assert list(Path().rglob("*.partial"))
    (others := Path("o/.other.csv.7.partial")).touch()
    assert cli(*command.split(), "--overwrite").status == 0
    assert list(Path().rglob("*.partial")) == [others]


def test_decoding_leaves_other_files_in_its_folders(cli):
    copied("v.txt", "reference/notes.txt")
    for _ in range(2):
        flags = {"checkpoint": "default", "data_path": "data.jsonl", "output": "."}
        assert cli("decode", "--single_pass", "--overwrite", **flags).status == 0
    assert Path("reference/notes.txt").read_text() == ARTICLE
