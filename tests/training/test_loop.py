"""The loop's decisions. Steps and validations are scripted, so that nothing has to be compiled."""

import gc
import json
import math
import os
import resource
import signal
import time
import weakref
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from pgbidir import Config, UserError, train
from pgbidir.checkpoint import native
from pgbidir.checkpoint.contents import Validation
from pgbidir.checkpoint.experiment import Experiment, load_checkpoint
from pgbidir.registry import MODELS, Entry
from pgbidir.runtime import import_tensorflow, using_tf32
from pgbidir.training import entry, loop
from pgbidir.training.entry import save_pairs
from pgbidir.training.schedule import basis_of
from pgbidir.training.step import Step, are_finite
from pgbidir.training.validation import Sampler, Validator
from tests import toys

COUNTER = "forward/output/bias"  # starts at zero, and each scripted update adds one


@pytest.fixture
def script(monkeypatch):
    """Set `loss` and `coverage_loss`, functions of the step's number, and `val_losses`, taken in turn."""
    script = SimpleNamespace(loss=lambda n: 1.0, coverage_loss=lambda n: 0.5, val_losses=[], probe=1.0)

    def step(self, batch, taken, coverage):
        loss = script.loss(taken + 1)
        if math.isfinite(loss):
            self.weights[COUNTER].assign(self.weights[COUNTER] + 1)
        return {"loss": loss, "coverage_loss": script.coverage_loss(taken + 1) if coverage else 0.0}

    def validate(self, coverage):
        loss = script.val_losses.pop(0)
        return {"total": loss}, Validation(loss, basis_of(self.dataset, coverage))

    monkeypatch.setattr(Step, "__call__", step)
    monkeypatch.setattr(Step, "is_finite_on", lambda *_: math.isfinite(script.probe))
    monkeypatch.setattr(Validator, "__call__", validate)
    monkeypatch.setattr(Sampler, "__call__", lambda self: ({}, {}))
    return script


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def run(cli, script, tmp_path):
    data = toys.write_pairs(tmp_path / "train.jsonl", 10)
    usual = toys.TINY | {"vocab_size": 0, "data_path": data, "log_root": tmp_path, "exp_name": "run"}
    return lambda **flags: cli("--json", **usual | flags)


@pytest.fixture
def validated(tmp_path):
    return {"val_path": toys.write_pairs(tmp_path / "val.jsonl", 3, seed=1), "val_every_steps": 2}


def updates_in(path):
    return int(load_checkpoint(path).weights[COUNTER][0])


def ending(outcome):
    [result] = outcome.json
    return result["step"], result["stopped_by"]


def names(folder):
    return sorted(path.name for path in folder.glob("*.pgb*"))


def test_step_and_epoch_limits(run):
    assert ending(run(max_steps=0)) == (0, "--max_steps=0")
    assert ending(run(max_epochs=2)) == (6, "--max_epochs=2")  # ten examples make three batches
    assert ending(run(max_epochs=3, batch_size=10)) == (7, "--max_epochs=3")
    assert ending(run(exp_name="unlimited")) == (99, "--max_epochs=33")


def test_other_data_starts_its_own_epochs(run, tmp_path):
    run(max_epochs=2)
    assert ending(run(data_path=toys.write_pairs(tmp_path / "few.jsonl", 4))) == (8, "--max_epochs=2")


def test_the_clock_saves_and_stops(run, script, monkeypatch, folder):
    now = [0.0]
    script.loss = lambda n: now.__setitem__(0, 60.0 * n) or 1.0
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    assert ending(run(max_minutes=5, save_every_minutes=2)) == (5, "--max_minutes=5")
    assert names(folder / "train") == [f"model.ckpt-{n}.pgb" for n in (2, 4, 5)]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_exits(run, script, folder, number):
    before = signal.getsignal(number)
    script.loss = lambda n: (n == 3 and os.kill(os.getpid(), number)) or 1.0
    assert ending(run(max_steps=9)) == (3, number.name)
    assert updates_in(folder) == 3 and signal.getsignal(number) == before


def test_patience_lasts_over_a_resume_and_ignores_the_check_at_the_end(run, script, validated, folder):
    script.val_losses = [3.0, 2.0, 2.5, 2.6, 2.0]
    assert ending(run(max_steps=7, patience=2, **validated)) == (7, "--max_steps=7")
    assert ending(run(max_steps=99)) == (8, "--patience=2")
    assert updates_in(folder) == 4


def test_other_validation_data_under_the_same_name_resets_patience(run, script, validated, folder):
    script.val_losses = [1.0, 2.0, 5.0, 6.0]
    assert ending(run(patience=1, **validated)) == (4, "--patience=1")
    toys.write_pairs(validated["val_path"], 4, seed=2)
    assert ending(run()) == (8, "--patience=1")
    assert updates_in(folder) == 6


def test_coverage_starts_from_the_best_and_ends_by_steps(run, script, validated, folder):
    script.val_losses = [1.0, 2.0, 7.0, 6.0]
    assert ending(run(coverage_steps=4, patience=1, **validated)) == (8, "--coverage_steps=4")
    assert updates_in(folder / "before_coverage.pgb") == 2
    assert updates_in(folder) == 2 + 4  # although its loss is above the first phase's


def test_coverage_ends_by_its_loss(run, script):
    script.coverage_loss = lambda n: 0.2 if n == 91 else 0.0
    # It gets the last tenth of the 100 steps, and the running mean falls by 2% at each.
    assert ending(run(stop_coverage_loss=0.19, max_epochs=50, batch_size=5)) == (
        94,
        "--stop_coverage_loss=0.19",
    )
    assert "no step was taken, because --stop_coverage_loss=0.19" in run(max_epochs=60).err


def test_max_steps_alone_pauses_the_first_phase(run, folder):
    assert "coverage has not come on yet" in run(preset="pointer_gen_cov", max_steps=20).err
    assert ending(run(max_steps=25, coverage_steps=3)) == (25, "--max_steps=25")
    assert updates_in(folder / "before_coverage.pgb") == 22


def test_the_steps_since_the_last_validation_get_their_chance_before_coverage(run, script, validated, folder):
    script.val_losses = [2.0, 1.0, 9.0]
    run(max_steps=4, coverage_steps=1, **validated)
    assert updates_in(folder / "before_coverage.pgb") == 3


def test_a_vocabulary_cannot_grow_on_resuming(run):
    run(max_steps=1, vocab_size=10)
    assert "cannot grow" in run(max_steps=2, vocab_size=12).refusal


def test_the_minimum_length_follows_the_data_as_the_maximum_is_raised(run, folder):
    def minimum(**flags):
        train(flags | {"data_path": folder.parent / "train.jsonl", "log_root": folder, "hidden_dim": 4})
        return load_checkpoint(folder).config.min_dec_steps

    assert minimum(max_steps=1, max_dec_steps=3) == 1
    assert minimum(max_steps=2, max_dec_steps=100) == 3  # the toy summaries' own length


@pytest.mark.parametrize("change", [{"val_examples": 2}, {"hidden_dim": 4}])
def test_coverage_never_starts_from_a_best_of_another_kind(run, script, validated, folder, change):
    script.val_losses = [1.0, 9.0, 9.0]
    run(max_steps=2, **validated)
    for path in folder.glob("train/*.pgb"):
        path.unlink()
    outcome = run(max_steps=5, coverage_steps=1, **validated | {"val_every_steps": 0} | change)
    assert "bestmodel-4" in outcome.err
    assert updates_in(folder) == 5


def test_a_step_that_is_not_finite_is_skipped_and_counted_even_at_the_end(run, script, folder):
    script.loss = lambda n: math.nan if n in (2, 5) else 1.0
    outcome = run(max_steps=5)
    assert outcome.json[0]["skipped_steps"] == 2 and "Skipped step 2" in outcome.err
    assert updates_in(folder) == 3


@pytest.mark.parametrize(("max_steps", "problem"), [(99, "10 steps in a row"), (7, "weights no longer")])
def test_failing_weights_end_training_and_are_not_resumed(run, script, folder, max_steps, problem):
    script.loss, script.probe = (lambda n: math.nan if n > 4 else 1.0), math.nan
    refusal = run(max_steps=max_steps, save_every_steps=2).refusal
    assert problem in refusal and f"last good checkpoint is {folder}/train/model.ckpt-2.pgb" in refusal
    assert names(folder / "train") == ["model.ckpt-2.pgb", "model.ckpt-4.pgb.diverged"]


def test_resuming_refuses_another_model_and_logs_other_changes(run, tmp_path):
    run(max_steps=1)
    refused = run(hidden_dim=4, emb_dim=6)
    assert "--emb_dim=8 (not 6), --hidden_dim=8 (not 4)" in refused.refusal
    assert len(refused.err.splitlines()) == 1
    (tmp_path / "vocab").write_text("zebra 3\nyak 2\n")
    assert "is not the vocabulary of" in run(vocab_path=tmp_path / "vocab").refusal
    assert "--lr 0.15 -> 0.05, --max_steps 1 -> 2" in run(max_steps=2, lr=0.05).err
    first, second = map(json.loads, (tmp_path / "run/commands.jsonl").read_text().splitlines())
    assert (second["from_step"], second["flags"]["lr"], second["data"]) == (1, 0.05, first["data"])


def test_init_from_takes_the_weights_and_starts_afresh(run, folder, tmp_path):
    run(max_steps=3)
    other = toys.write_pairs(tmp_path / "other.jsonl", 5, seed=3)
    assert ending(run(exp_name="tuned", init_from=folder, data_path=other, max_steps=2))[0] == 2
    assert updates_in(tmp_path / "tuned") == 5
    assert load_checkpoint(tmp_path / "tuned").vocab.words == load_checkpoint(folder).vocab.words


@pytest.mark.parametrize("start", [1.0, 9.0])
@pytest.mark.parametrize("by_resuming", [False, True])
def test_fine_tuning_never_hands_back_a_worse_model(
    run, script, validated, folder, tmp_path, start, by_resuming
):
    run(max_steps=2)
    script.val_losses = [start, 2.0, 3.0]
    where = (
        {"exp_name": "run", "max_steps": 99} if by_resuming else {"exp_name": "tuned", "init_from": folder}
    )
    outcome = run(
        data_path=toys.write_pairs(tmp_path / "new.jsonl", 5, seed=3), patience=1, **validated | where
    )
    assert ending(outcome) == (6 if by_resuming else 4, "--patience=1") and not script.val_losses
    assert updates_in(tmp_path / where["exp_name"]) == (2 if start < 2 else 4)
    assert ("no step beat the starting weights" in outcome.err) == (start < 2)


def test_a_damaged_checkpoint_is_passed_over_and_kept(run, folder):
    run(max_steps=4, save_every_steps=2)
    for junk in (b"first", b"second"):
        (folder / "train/model.ckpt-4.pgb").write_bytes(junk)
        assert "falling back to model.ckpt-2.pgb" in run().err
    assert updates_in(folder) == 4
    assert [path.read_bytes() for path in sorted(folder.glob("train/*.damaged*"))] == [b"first", b"second"]


def test_a_second_trainer_is_refused(run, folder):
    with Experiment(folder).locked():
        outcome = run(max_steps=1)
    assert "another process is training here" in outcome.refusal and len(outcome.err.splitlines()) == 1


def test_without_data_no_folder_is_made(run, folder):
    assert "--data_path" in run(data_path="").refusal and not folder.exists()


@contextmanager
def files_up_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(("max_steps", "place"), [(2, "train/model.ckpt-2.pgb"), (2000, "train")])
def test_a_full_disk_gives_one_line_and_leaves_the_checkpoints_whole(run, folder, max_steps, place):
    """In the longer run, TensorBoard's file is the first to reach the limit."""
    run(max_steps=1, keep_checkpoints=1)
    with files_up_to(12_000):
        outcome = run(max_steps=max_steps)
    assert f"{folder / place}: cannot be written (File too large" in outcome.refusal
    assert names(folder / "train") == ["model.ckpt-1.pgb"] and not list(folder.rglob("*.partial"))
    assert updates_in(folder) == 1


def test_a_folder_that_cannot_be_made_gives_one_line(run, tmp_path):
    assert "cannot be written" in run(log_root=tmp_path / "train.jsonl").refusal


def test_weights_that_are_not_finite_reach_no_checkpoint(run, monkeypatch, folder):
    def overflow(self, *_):
        self.weights[COUNTER].assign(self.weights[COUNTER] + np.inf)
        return {"loss": 1.0, "coverage_loss": 0.0}

    run(max_steps=1)
    monkeypatch.setattr(Step, "__call__", overflow)
    assert f"{COUNTER} is not finite" in run(max_steps=2).refusal
    assert names(folder / "train") == ["model.ckpt-1.pgb"]


def test_nothing_is_held_longer_than_it_is_needed(run, script, validated, monkeypatch):
    script.val_losses = [1.0] * 3
    run(max_steps=2, **validated)
    arrays, trainers, alive = [], [], []
    read, prepare, start = native.read, entry.prepare, loop.Trainer.run

    def reading(*arguments, **options):
        checkpoint = read(*arguments, **options)
        arrays.extend(map(weakref.ref, (checkpoint.weights | checkpoint.optimizer).values()))
        return checkpoint

    def preparing(*arguments):
        job, origin = prepare(*arguments)
        trainers.append(weakref.ref(job.training))
        return job, origin

    def starting(self):
        trainers.append(weakref.ref(self.model))
        alive.extend(array() is not None for array in arrays)
        return start(self)

    monkeypatch.setattr(native, "read", reading)
    monkeypatch.setattr(entry, "prepare", preparing)
    monkeypatch.setattr(loop.Trainer, "run", starting)
    open_files = len(os.listdir("/dev/fd"))  # noqa: PTH208
    assert ending(run(max_steps=6))[0] == 6
    assert len(os.listdir("/dev/fd")) <= open_files  # noqa: PTH208
    gc.collect()
    assert alive and not any(alive)
    assert [held() for held in trainers] == [None, None]


def test_pairs_in_memory_resume_like_any_run_and_at_the_rate_that_was_passed(script, folder, tmp_path):
    script.val_losses = [2.0, 1.0, 0.5]
    config = Config(**toys.TINY, optimizer="adam", lr=0.15, log_root=str(folder), max_steps=1)
    assert train(config, pairs=toys.pairs(9), val_pairs=toys.pairs(2, seed=1))["val_loss"] == 2
    assert train({"log_root": folder, "max_steps": 2})["val_loss"] == 1
    train(config.replace(max_steps=3), pairs=np.array(list(toys.pairs(9))))
    latest = load_checkpoint(folder / "train")
    assert (latest.progress.position, latest.progress.examples, latest.config.lr) == (3, 9, 0.15)
    assert len(list(folder.glob("pairs/*"))) == 2


def test_a_pair_may_be_a_dict(tmp_path):
    rows = [{"article": "a", "summary": "b"}]
    assert save_pairs(tmp_path, "pairs", rows) == save_pairs(tmp_path, "pairs", [("a", "b")])


@pytest.mark.parametrize("pair", ["ab", ("a", None), ("a", "b", "c"), 3])
def test_what_is_not_a_pair_is_refused(folder, pair):
    with pytest.raises(UserError, match=r"pairs\[1\]: is not two texts"):
        train({"log_root": folder}, pairs=[("a", "b"), pair])
    assert not folder.exists()


@pytest.mark.parametrize(("precision", "inside"), [("float32", False), ("tf32", True)])
def test_tf32_is_set_for_the_call_alone(script, folder, precision, inside):
    is_on, seen = import_tensorflow().config.experimental.tensor_float_32_execution_enabled, []
    script.loss = lambda _: seen.append(is_on()) or 1.0
    with using_tf32(not inside):
        train(toys.TINY | {"log_root": folder, "max_steps": 1, "precision": precision}, toys.pairs(4))
        assert (seen, is_on()) == ([inside], not inside)


def test_a_model_that_only_selects_needs_no_coverage_loss_or_samples(run, script, validated, monkeypatch):
    only_selects = Entry(MODELS["pointer_generator"].target, generates=False, selects=True)
    monkeypatch.setitem(MODELS._entries, "picker", only_selects)
    monkeypatch.setattr(Step, "__call__", lambda *_: {"loss": 1.0})
    monkeypatch.setattr(Sampler, "__init__", lambda *_: pytest.fail("it has no decoder to sample from"))
    script.val_losses = [1.0]
    [result] = run(model="picker", preset="pointer_gen_cov", max_steps=2, **validated).json
    assert (result["val_loss"], "coverage_loss" in result) == (1, False)


def test_a_host_that_runs_ahead_reads_results_late_and_saves_the_same(
    run, script, validated, monkeypatch, tmp_path
):
    def outcome(name):
        events = []
        script.val_losses = [3.0, 2.0, 2.5, 1.0, 1.0]
        script.loss = lambda n: events.append(f"take {n}") or (math.nan if n in (3, 5) else 1 / n)
        monkeypatch.setattr(loop, "are_finite", lambda results: events.append("read") or are_finite(results))
        flags = validated | {
            "val_every_steps": 4,
            "coverage": True,
            "coverage_steps": 3,
            "keep_checkpoints": 9,
        }
        [result] = run(exp_name=name, max_steps=9, **flags).json
        saved = {path.name: load_checkpoint(path).progress for path in (tmp_path / name).rglob("*.pgb")}
        return events, [result[key] for key in ("step", "loss", "skipped_steps")], saved

    script.coverage_loss = lambda n: 1 / n
    in_turn, *expected = outcome("in_turn")
    monkeypatch.setattr(loop, "has_gpu", lambda: True)
    ahead, *found = outcome("ahead")
    assert in_turn[:3] == ["take 1", "read", "take 2"] and ahead.index("read") == 4
    assert found == expected and expected[0][-1] == 2
