"""A user's mistake gets one line and status 2, before TensorFlow has been imported."""

import json
import subprocess
import sys

import pytest

from pgbidir import Config
from pgbidir.checkpoint import native
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.data.vocab import Vocab
from pgbidir.documents import write_bin

TRAIN = "--mode=train --log_root=log --exp_name=new"
MODEL = "--checkpoint=model.pgb"
DECODE = f"--mode=decode --single_pass {MODEL}"
MISTAKES = {
    f"{TRAIN} --data_path=gone.bin": "gone.bin: no such file",
    f"{TRAIN} --data_path=train_*": "train_*: no such file, and no file matches",
    f"{TRAIN} --data_path=cut.bin": "cut.bin",
    f"{TRAIN} --data_path=data.bin --val_path=gone.bin": "gone.bin: no such file",
    f"{TRAIN} --data_path=data.bin --vocab_path=gone": "gone",
    f"{TRAIN} --data_path=data.bin --vocab_path=prose": "not a vocabulary",
    f"{TRAIN} --data_path=data.bin --init_from=gone": "gone: no such checkpoint",
    f"{TRAIN} --data_path=data.bin --search=bbs": "bbs",
    f"{TRAIN} --data_path=data.bin --min_dec_steps=9 --max_dec_steps=8": "is above --max_dec_steps=8",
    f"{TRAIN} --data_path=data.bin --val_path=data.bin --val_fraction=0.1": "give only one",
    f"{TRAIN} --data_path a.bin b.bin": "quotes around a glob",
    f"{TRAIN} --restore_best_model": "holds no checkpoint",
    f"{TRAIN} --restore_best_model --convert_to_coverage_model": "in turn",
    f"{TRAIN} --convert_to_coverage_model --coverage=False": "contradicts",
    f"{TRAIN} --data_path=data.bin --new_words=5": "add --init_from",
    f"{TRAIN} --data_path=data.bin --attention=none --coverage": "--coverage needs attention",
    f"{TRAIN} --single_pass": "--single_pass does not go with --mode=train",
    TRAIN: "--data_path",
    "--mode=train --data_path=data.bin": "--log_root",
    f"{DECODE} --data_path=gone_*": "gone_*: no such file",
    f"{DECODE} --data_path=cut.bin": "cut.bin",
    f"{DECODE} --data_path=data.bin --vocab_path=vocab": "vocab: is not the vocabulary of model.pgb",
    f"{DECODE} --data_path=data.bin --hidden_dim=9": "--hidden_dim=256 (not 9)",
    f"{DECODE} --data_path=data.bin --search=bbs": "bbs",
    f"{DECODE} --data_path=data.bin --shard=3/2": "--shard=3/2",
    f"{DECODE} --data_path=data.bin --output=prose": "prose: cannot be written",
    f"{DECODE} --data_path=data.bin --rouge=perl": "--rouge_dir",
    f"{DECODE} --data_path=data.bin --report=page.html": "--mode=summarize",
    DECODE: "needs --data_path",
    f"--mode=decode {MODEL} --data_path=data.bin --shard=1/2": "--single_pass",
    f"--mode=eval {MODEL} --data_path=cut.bin": "cut.bin",
    f"--mode=eval {MODEL} --data_path=data.bin --vocab_path=vocab": "is not the vocabulary",
    "--mode=eval --checkpoint=gone --data_path=data.bin": "gone: no such checkpoint",
    "--mode=eval --checkpoint=~nobody_here/run --data_path=data.bin": "no such home folder",
    "--mode=eval --checkpoint=prose --data_path=data.bin": "not a checkpoint",
    "--mode=eval --checkpoint=old --data_path=data.bin": "data-00000-of-00001: the file is missing",
    "--mode=score --predictions=prose": "needs --references",
    "--mode=score --references=prose": "needs --predictions",
    "--mode=compare --data_path=data.bin": "needs --systems",
    "--mode=compare --data_path=data.bin --systems=lead3,lead3": "twice",
    "--mode=summarize --data_path=data.bin --checkpoint=oracle": "oracle chooses by the references",
    "--mode=compare --data_path=data.bin --systems=model.pgb,gone": "gone: no such checkpoint",
    "--mode=compare --data_path=data.bin --systems=model.pgb:beam=2": "--beam is not a flag",
    f"--mode=convert {MODEL}": "needs --output",
    "summarize --sentences=2 --words=30 prose": "--sentences and --words each set",
    "--plugins=gone.py": "gone.py: no such .py file",
    "--mode=test": "one of train, eval, decode",
    "--hiden_dim=8": "did you mean --hidden_dim?",
    "--hidden_dim=wide": "--hidden_dim=wide",
    "--hidden_dim": "--hidden_dim",
    "--coverage=maybe": "--coverage=maybe",
    "--nocoverage=1": "--nocoverage=1",
    "--preset=large": "--preset=large does not exist",
    "--flagfile=gone.flags": "gone.flags",
    "summarize --checkpoint= prose": "--checkpoint= is empty",
    "export --checkpoint= --output=out": "--checkpoint= is empty",
    "summarize --log_root= --exp_name= prose": "--exp_name= is empty",
    "summarize prose --output=file:///x/a.csv": "file:///x/a.csv: is a URL",
    "summarize prose --report=s3://b/a.html": "s3://b/a.html: is a URL",
    "prepare --data_path=data.bin --output=file:/x": "file:/x: is a URL",
    "export --output=gs://b/x": "gs://b/x: is a URL",
    "export --output=out --checkpoint=gs://b/x": "gs://b/x: is a URL",
    "train --data_path=data.bin --log_root=gs://b --exp_name=x": "gs://b/x: is a URL",
    "export --output=out --words=9999999999": "an export cannot hold --words",
    "summarize prose --length_penalty=1000": "at most 50",
    "summarize prose --checkpoint=news --search=bbs --beam_size=1000": "too wide for bbs",
}
# One fresh process runs them all, since this one has imported TensorFlow.
RUNNER = """
import json, sys
from pgbidir.cli import main
for command in json.load(sys.stdin):
    try:
        status = main(command.split())
    except Exception as error:
        status = repr(error)
    print(json.dumps([status, "tensorflow" in sys.modules]), flush=True)
    print("\\f", end="", file=sys.stderr, flush=True)
"""


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    write_bin(folder / "data.bin", [("a b c .", ["a b ."])] * 3)
    (folder / "cut.bin").write_bytes((folder / "data.bin").read_bytes()[:-5])
    (folder / "vocab").write_text("b 2\na 1\n")
    (folder / "prose").write_text("Just a line of prose.\n")
    (folder / "old.index").write_bytes(b"")
    native.write(Checkpoint(Config(vocab_size=6, tokenizer="ptb"), Vocab("ab"), {}), folder / "model.pgb")
    commands = json.dumps(list(MISTAKES))
    run = subprocess.run(
        [sys.executable, "-c", RUNNER], input=commands, cwd=folder, capture_output=True, text=True
    )
    answers = zip(map(json.loads, run.stdout.splitlines()), run.stderr.split("\f")[:-1], strict=True)
    return dict(zip(MISTAKES, answers, strict=True))


@pytest.mark.parametrize(("command", "cause"), MISTAKES.items())
def test_a_mistake_gets_one_line_without_tensorflow(outcomes, command, cause):
    (status, imported_tensorflow), errors = outcomes[command]
    assert (status, imported_tensorflow) == (2, False)
    (line,) = errors.splitlines()
    assert line.startswith("error: ")
    assert cause in line


def test_tensorflow_adds_no_noise_to_a_refusal(shared, tmp_path, pytestconfig, monkeypatch):
    """Only TensorFlow can read a TF1 checkpoint, so this one has to wait for it."""
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL")
    legacy = shared / "legacy"
    (tmp_path / "vocab").write_text("other 2\nwords 1\n")
    command = [
        sys.executable,
        pytestconfig.rootpath / "run_summarization.py",
        "--mode=decode",
        "--single_pass",
    ]
    flags = {
        "checkpoint": legacy / "pointer/train/model.ckpt-768",
        "vocab_path": tmp_path / "vocab",
        "data_path": legacy / "test.bin",
        "output": tmp_path,
    }
    run = subprocess.run(
        [*command, *(f"--{n}={v}" for n, v in flags.items())], capture_output=True, text=True
    )
    (line,) = run.stderr.splitlines()
    assert (run.returncode, run.stdout) == (2, "")
    assert "vocab: is not the vocabulary of" in line
