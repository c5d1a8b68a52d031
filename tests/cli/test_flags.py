import re
import subprocess
import sys

import pytest

from pgbidir import Config, UserError
from pgbidir.bundled import ARTICLE, PRESETS
from pgbidir.checkpoint import native
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.cli.command import Command
from pgbidir.cli.parsing import parse
from pgbidir.config import SearchConfig, settings_of
from pgbidir.config.resolver import preset_names
from pgbidir.config.setting import ALL_MODES, modes_of
from pgbidir.data.vocab import Vocab
from pgbidir.registry import ATTENTIONS
from tests import toys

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
    command, flags = parse(arguments)
    return vars(command) | {"flag_files": ()} | flags.resolve().values(Config)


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
    command, flags = parse([*spelling.split(), "--beam_size", "1"])
    assert (flags.typed, command.files) == ({"coverage": value, "beam_size": 1}, ())


def test_a_file_after_a_boolean_is_a_file():
    assert parse(["--mode=summarize", "--json", "a.txt", "--quiet"])[0].files == ("a.txt",)


@pytest.mark.parametrize("name", preset_names())
def test_a_preset_is_also_a_flag_file(name):
    assert settings(f"--flagfile={PRESETS / name}.flags") == settings(f"--preset={name}")


def test_a_later_flag_beats_the_flag_file():
    assert settings("--flagfile", f"{PRESETS}/bidir_rev_cov.flags", "--gamma=0.5")["gamma"] == 0.5


def test_help_lists_every_flag(cli):
    listed = {
        line.split()[0].split("=")[0]
        for line in cli("--helpfull").out.splitlines()
        if line.startswith("  --")
    }
    assert listed == {f"--{field.name}" for field in (*settings_of(Command), *settings_of(Config))}


def test_help_and_scoring_import_no_tensorflow(tmp_path):
    (tmp_path / "a.txt").write_text("a b .\n")
    (tmp_path / "b.txt").write_text("a c .\n")
    script = """
import sys
from pgbidir.cli import main
assert main(["--help"]) == main(["--version"]) == 0
assert main(["--mode=score", "--predictions=a.txt", "--references=b.txt"]) == 0
assert not {"tensorflow", "keras"} & set(sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("mode", ["prepare", "--mode=prepare"])
def test_a_modes_help_lists_its_flags_alone(cli, mode):
    shown = cli(mode, "--helpfull").out
    assert "--chunk_size" in shown and "--vocab_size" in shown
    assert "--max_enc_steps" not in shown and "--lr" not in shown and "--n_best" not in shown
    assert "--hidden_dim" not in cli("summarize", "--helpfull").out


@pytest.mark.parametrize("mode", ALL_MODES.split())
def test_a_modes_short_help_is_one_screen_of_its_own_flags_and_a_valid_example(cli, mode):
    lines = cli(mode, "--help").out.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 100 and f"  {mode} " in cli("--help").out
    own = {field.name for field in (*settings_of(Command), *settings_of(Config)) if mode in modes_of(field)}
    assert {"helpfull"} < set(re.findall(r"--(\w+)", " ".join(lines))) <= own | {"preset", "helpfull"}
    assert parse(lines[2].split()[1:])[0].mode == mode


def test_the_full_help_says_what_each_preset_is(cli):
    shown = cli("--helpfull").out
    assert all(re.search(rf"(?m)^  {name} +[A-Z]", shown) for name in preset_names())


def test_the_demo_summarizes_the_sample_article_from_any_folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("demo", "--sentences=2")
    assert outcome.out == cli("summarize", ARTICLE, "--sentences=2").out and "rowing club" in outcome.err


def test_the_first_word_is_the_mode_unless_a_flag_names_it():
    for arguments in (["summarize", "train"], ["train", "--mode=summarize"]):
        command, _ = parse(arguments)
        assert (command.mode, command.files) == ("summarize", ("train",))


def test_an_unread_flag_warns_and_the_command_goes_on(cli, tmp_path):
    data = toys.write_pairs(tmp_path / "a.jsonl", 3)
    outcome = cli("prepare", "--quiet", data_path=data, output=tmp_path / "out", max_enc_steps=5)
    assert (outcome.status, outcome.err) == (0, "warning: --max_enc_steps has no effect in --mode=prepare\n")


def test_a_plugin_adds_choices_and_its_checkpoints_ask_for_it(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(ATTENTIONS, "_entries", dict(ATTENTIONS._entries))
    monkeypatch.setattr("pgbidir.cli.parsing.import_tensorflow", lambda: None)
    plugin, path = tmp_path / "mine.py", tmp_path / "train/model.ckpt-1.pgb"
    plugin.write_text("from pgbidir.registry import register_attention\nregister_attention('mine')(object)\n")
    config = parse([f"--plugins={plugin}", "--attention=mine"])[1].resolve()
    native.write(Checkpoint(config, Vocab("ab"), {}), path)
    assert b"mine.py" not in path.read_bytes()

    del ATTENTIONS._entries["mine"]
    with pytest.raises(UserError, match=r"pgbidir.register_attention\('mine'\)") as caught:
        load_checkpoint(tmp_path)
    assert type(caught.value) is UserError
    assert "No module named 'gone'" in cli(plugins="gone").refusal


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_flag_file_reads_alike_however_an_editor_saved_it(tmp_path, encoding):
    outer, inner = tmp_path / "outer.flags", tmp_path / "inner.flags"
    outer.write_bytes(f"--exp_name=café\r\n\r\n--flagfile\r\n{inner}\r\n--lr=0.5".encode(encoding))
    inner.write_bytes(f"# A comment\n--lr=0.1\n  --nocoverage \n--flagfile={outer}\n".encode(encoding))
    assert parse([f"--flagfile={outer}"])[1].typed == {"exp_name": "café", "lr": 0.5, "coverage": False}


@pytest.mark.parametrize("flag", ["--init_from=", "--flagfile="])
def test_an_empty_flag_that_changes_a_training_warns(caplog, flag):
    parse([flag])
    assert f"{flag[:-1]}" in caplog.text and "is empty" in caplog.text


@pytest.mark.parametrize("model", ["default", "news"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_no_number_is_too_large_for_an_answer_or_one_line(cli, pytestconfig, model):
    usual = {"checkpoint": model, "min_dec_steps": 1, "max_dec_steps": 3, "max_enc_steps": 20}
    article = pytestconfig.rootpath / "examples/article.txt"
    for field in settings_of(SearchConfig):
        if type(field.default) in (int, float):
            largest = field.metadata["most"] or (sys.maxsize if type(field.default) is int else 1e308)
            for value in [10**400] + [largest] * (field.name != "max_dec_steps"):
                outcome = cli("summarize", article, **usual | {field.name: value})
                assert outcome.out.strip() or f"--{field.name}" in outcome.refusal, (field.name, value)


def test_a_huge_number_can_stand_for_no_limit():
    typed = {"max_steps": sys.maxsize, "max_grad_norm": 1e30, "max_minutes": 1e99, "words": 10**12}
    assert Config(**typed).values(Config).items() >= typed.items()
