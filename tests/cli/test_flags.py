import subprocess
import sys

import pytest

from pgbidir import Config
from pgbidir.bundled import PRESETS
from pgbidir.cli.command import MODE_FLAGS, Command
from pgbidir.cli.flags import parse
from pgbidir.config import settings_of
from pgbidir.config.presets import preset_names

DEFAULTS_OF_2017 = {
    "data_path": "",
    "vocab_path": "",
    "mode": "train",
    "single_pass": False,
    "log_root": "",
    "exp_name": "",
    "hidden_dim": 256,
    "emb_dim": 128,
    "batch_size": 16,
    "max_enc_steps": 400,
    "max_dec_steps": 100,
    "beam_size": 4,
    "min_dec_steps": 35,
    "vocab_size": 50000,
    "lr": 0.15,
    "adagrad_init_acc": 0.1,
    "rand_unif_init_mag": 0.02,
    "trunc_norm_init_std": 1e-4,
    "max_grad_norm": 2.0,
    "pointer_gen": True,
    "coverage": False,
    "cov_loss_wt": 1.0,
    "convert_to_coverage_model": False,
    "restore_best_model": False,
    "debug": False,
}


def settings(*arguments):
    command, typed = parse(arguments)
    return vars(command) | Config.create(**typed).values(Config)


def test_every_2017_flag_keeps_its_name_and_default():
    assert settings().items() >= DEFAULTS_OF_2017.items()
    typed_out = settings(*(f"--{name}={value}" for name, value in DEFAULTS_OF_2017.items()))
    assert typed_out.items() >= DEFAULTS_OF_2017.items()


@pytest.mark.parametrize(
    ("spelling", "value"),
    [
        *((f"--coverage{tail}", True) for tail in ("", "=1", "=True", " True", " 1", " t")),
        *((f"--coverage{tail}", False) for tail in ("=0", "=False", " False", " 0")),
        ("--nocoverage", False),
    ],
)
def test_booleans_as_people_type_them(spelling, value):
    command, typed = parse([*spelling.split(), "--beam_size", "1"])
    assert (typed, command.files) == ({"coverage": value, "beam_size": 1}, ())


def test_a_file_after_a_boolean_is_a_file():
    assert parse(["--mode=summarize", "--json", "a.txt", "--quiet"])[0].files == ("a.txt",)


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_is_also_a_flag_file(name):
    assert settings(f"--flagfile={PRESETS / name}.flags") == settings(f"--preset={name}")


def test_a_later_flag_beats_the_flag_file():
    assert settings("--flagfile", f"{PRESETS}/bidir_rev_cov.flags", "--gamma=0.5")["gamma"] == 0.5


def test_help_lists_every_flag(cli):
    listed = {
        line.split()[0].split("=")[0] for line in cli("--help").out.splitlines() if line.startswith("  --")
    }
    assert listed == {f"--{field.name}" for field in (*settings_of(Command), *settings_of(Config))}


def test_modes_list_only_real_flags():
    assert set(" ".join(MODE_FLAGS.values()).split()) <= {field.name for field in settings_of(Command)}


def test_help_and_scoring_import_no_tensorflow(tmp_path):
    (tmp_path / "a.txt").write_text("a b .\n")
    script = """
import sys
from pgbidir.cli import main
assert main(["--help"]) == main(["--version"]) == 0
assert main(["--mode=score", "--predictions=a.txt", "--references=a.txt"]) == 0
assert not {"tensorflow", "keras"} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
