"""The 2017 README's commands, typed as they were then, but for a step limit and tiny sizes."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest

from pgbidir import Config, train
from pgbidir.checkpoint import native
from pgbidir.checkpoint.experiment import Experiment, follow, load_checkpoint
from pgbidir.cli.modes.training import run_eval
from pgbidir.cli.parsing import parse
from pgbidir.documents import read_corpus, write_bin
from tests import toys

DECODED = "decode_test_80maxenc_4beam_8mindec_30maxdec_ckpt-994"
SIZES = {"vocab_size": 3000, "emb_dim": 32, "hidden_dim": 48, "max_enc_steps": 80, "max_dec_steps": 30}


@pytest.fixture
def flags(shared, tmp_path):
    legacy = shared / "legacy"
    paths = {"data_path": legacy / "test*", "vocab_path": legacy / "vocab", "log_root": tmp_path}
    return paths | SIZES | {"exp_name": "myexperiment", "tuned": False}


@pytest.fixture
def run(tmp_path):
    return tmp_path / "myexperiment"


@pytest.fixture
def copy_of(shared, run):
    def copy(name):
        shutil.copytree(shared / "legacy" / name / "train", run / "train", copy_function=shutil.copyfile)
        (run / "train").chmod(0o755)
        return json.loads((shared / "legacy" / name / "expected.json").read_text())

    return copy


def files(folder, pattern="**/*"):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def test_train_with_a_concurrent_eval_then_decode_and_restore(cli, flags, run):
    flags |= {"emb_dim": 4, "hidden_dim": 4, "max_enc_steps": 10, "max_dec_steps": 5}
    arguments = [f"--{name}={value}" for name, value in flags.items()]
    with ThreadPoolExecutor(1) as pool:
        trainer = pool.submit(train, flags | {"max_steps": 4, "save_every_steps": 2})
        evaluated = [
            result.values for result in run_eval(*parse(["--mode=eval", "--idle_minutes=0", *arguments]))
        ]
    best = min(evaluated, key=lambda result: result["loss"])["step"]
    assert trainer.result()["step"] == evaluated[-1]["step"] == 4
    assert load_checkpoint(run).path == run / f"eval/bestmodel-{best}.pgb"
    assert (run / "train/vocab_metadata.tsv").is_file()
    other = flags | {"data_path": toys.write_pairs(run / "test.jsonl", 3, seed=9), "tokenized": False}
    assert "stays the best" in cli(mode="eval", idle_minutes=0, **other).err

    assert cli(mode="decode", idle_minutes=0, max_examples=2, **flags).out.count("GENERATED SUMMARY") == 2
    assert (run / "decode/attn_vis_data.json").is_file()

    assert cli(mode="train", restore_best_model=1, **flags).status == 0
    restored = load_checkpoint(run / "train", optimizer=True)
    assert (restored.path.name, restored.optimizer) == (f"model.ckpt-{best}_restored.pgb", {})
    np.testing.assert_equal(restored.weights, load_checkpoint(run).weights)


def test_following_waits_for_a_trainer_and_ends_with_it(shared, run, monkeypatch):
    checkpoint, experiment = load_checkpoint(shared / "legacy/pointer"), Experiment(run)
    saved = [experiment.latest.save(checkpoint, keep=3)]
    with ExitStack() as trainer:
        trainer.enter_context(experiment.locked())

        def save_and_stop(seconds):
            saved.append(experiment.latest.save(checkpoint, keep=3, suffix="_last"))
            trainer.close()

        monkeypatch.setattr(
            "pgbidir.checkpoint.experiment.time",
            SimpleNamespace(monotonic=count().__next__, sleep=save_and_stop),
        )
        assert [one.path for one in follow(experiment, "", idle_minutes=0)] == saved
    assert len(saved) == 2


def test_following_nothing_ends_too(cli, flags, monkeypatch):
    monkeypatch.setattr(
        "pgbidir.checkpoint.experiment.time",
        SimpleNamespace(monotonic=count().__next__, sleep=lambda _: None),
    )
    assert "nothing is training there" in cli(mode="eval", **flags).refusal


def test_a_single_pass_writes_the_2017_folder_byte_for_byte(cli, flags, run, copy_of, shared):
    copy_of("coverage")
    assert cli("--coverage", "True", mode="decode", single_pass=1, min_dec_steps=8, **flags).status == 0
    assert files(run / DECODED, "*/*") == files(shared / "legacy/coverage" / DECODED)
    assert "\nROUGE-l:\nrouge_l_f_score: 0." in (run / DECODED / "ROUGE_results.txt").read_text()
    assert (
        "--coverage=True (not False)"
        in cli("--coverage", "False", mode="decode", single_pass=1, **flags).refusal
    )


def test_training_goes_on_in_a_2017_folder_and_changes_none_of_its_files(cli, flags, run, copy_of):
    expected, start = copy_of("pointer"), load_checkpoint(run).progress.step
    before = files(run)
    first_batch = list(read_corpus(str(flags["data_path"]), Config()))[:16]
    flags["data_path"] = run.parent / "first.bin"
    write_bin(
        flags["data_path"], [(record.article, record.references[0].split("\n")) for record in first_batch]
    )

    assert (
        cli("--json", mode="train", max_steps=start + 1, keep_checkpoints=1, **flags).json[0]["step"]
        == start + 1
    )
    # The 2017 code's loss after this step, which only its accumulators lead to.
    after = pytest.approx(expected["one_update_on_batch_0"]["loss_on_batch_0_after"], abs=1e-4)
    assert cli("--json", "--single_pass", mode="eval", **flags).json[0]["loss"] == after
    assert files(run).items() >= before.items()


def test_converting_to_coverage_keeps_the_loss_and_then_trains_w_c(cli, flags, run, copy_of):
    expected, start = copy_of("pointer"), load_checkpoint(run).progress.step
    before, convert = files(run), {"mode": "train", "coverage": 1, "convert_to_coverage_model": 1}
    assert cli("--json", **convert, **flags).json[0]["checkpoint"].endswith(f"ckpt-{start}_cov_init.pgb")
    assert load_checkpoint(run, optimizer=True).optimizer == {}
    assert "has coverage already" in cli(**convert, **flags).refusal

    (result,) = cli("--json", "--single_pass", mode="eval", coverage=1, **flags).json
    assert result["loss"] == pytest.approx(
        np.mean([batch["loss"] for batch in expected["batches"]]), abs=1e-4
    )
    assert result["coverage_loss"] > 0
    assert cli(mode="train", coverage=1, max_steps=start + 1, **flags).status == 0
    assert load_checkpoint(run).weights["forward/attention/w_c"].any()
    assert files(run).items() >= before.items()


def test_the_2017_codes_best_model_is_restored(cli, flags, run, copy_of):
    copy_of("pointer")
    (run / "eval").mkdir()
    for part in (run / "train").glob("model.ckpt-768.*"):
        shutil.copyfile(part, run / "eval" / part.name.replace("model.ckpt", "bestmodel"))
    before = files(run)
    assert cli("--restore_best_model", "True", mode="train", **flags).status == 0
    assert load_checkpoint(run / "train").path.name.endswith("_restored.pgb")
    assert files(run).items() >= before.items()


def test_debug_names_the_first_tensor_that_is_not_finite(cli, flags, run, shared):
    checkpoint = load_checkpoint(shared / "legacy/pointer")
    # Finite itself, but its sums are not.
    huge = {"forward/output/kernel": np.full_like(checkpoint.weights["forward/output/kernel"], 3e38)}
    native.write(replace(checkpoint, weights=checkpoint.weights | huge), run / "train/model.ckpt-768.pgb")
    refusal = cli("--debug", mode="train", max_steps=800, **flags).refusal
    assert "the forward decoder's output is not finite" in refusal


def test_a_second_decoder_leaves_the_old_summaries_until_it_is_trained(cli, flags, run, shared):
    old = shared / "legacy/coverage"
    started = cli(mode="train", preset="bidir_from_see", init_from=old, max_steps=0, **flags)
    assert "lacks them: backward/" in started.err
    assert load_checkpoint(run).config.bidirectional
    decode = {"mode": "decode", "search": "beam", "min_dec_steps": 8, "output": run / "out"}
    assert cli("--single_pass", **decode, **flags).status == 0
    assert files(run / "out", "*/*") == files(old / DECODED)
