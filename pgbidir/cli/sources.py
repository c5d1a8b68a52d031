"""From a command's flags to the checkpoints, data and scorer that they name."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pgbidir import bundled
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment, load_checkpoint
from pgbidir.checkpoint.following import follow
from pgbidir.cli.command import Command
from pgbidir.config import CorpusConfig, section_of
from pgbidir.errors import UserError
from pgbidir.evaluation.perl import check_perl_rouge
from pgbidir.text.readers import find_files

Typed = dict[str, Any]


def _names_experiment(typed: Typed) -> bool:
    return bool(typed.get("log_root") or typed.get("exp_name"))


def experiment_of(command: Command, typed: Typed) -> Experiment:
    """The one named by --log_root and --exp_name, or else the one that --checkpoint lies in."""
    if _names_experiment(typed) or not command.checkpoint:
        return Experiment.named(typed.get("log_root", ""), typed.get("exp_name", ""))
    path = command.path("checkpoint")
    folder = path if path.is_dir() else path.parent
    is_shelf = folder.name in ("train", "eval") and not (folder / "train").is_dir()
    return Experiment(folder.parent if is_shelf else folder)


def names_a_model(command: Command, typed: Typed) -> bool:
    return bool(command.checkpoint) or _names_experiment(typed)


def checkpoint_of(command: Command, typed: Typed, optimizer: bool = False) -> Checkpoint:
    by_experiment = _names_experiment(typed) and not command.checkpoint
    path = experiment_of(command, typed).folder if by_experiment else command.path("checkpoint")
    return load_checkpoint(path, typed.get("vocab_path", ""), optimizer)


def checkpoint_or_default(command: Command, typed: Typed) -> Checkpoint:
    if names_a_model(command, typed):
        return checkpoint_of(command, typed)
    if (meant := typed.get("init_from", "")) not in ("", bundled.MODEL_NAME):
        raise UserError(f"--init_from is for training: name the model with --checkpoint={meant}")
    return load_checkpoint(bundled.MODEL)


def checkpoints_of(command: Command, typed: Typed) -> tuple[Iterable[Checkpoint], Experiment | None]:
    """A run's checkpoints as they come, and the run; with --single_pass or --checkpoint, just the one."""
    if command.single_pass or command.checkpoint or not _names_experiment(typed):
        return [checkpoint_of(command, typed)], None
    experiment = experiment_of(command, typed)
    return follow(experiment, typed.get("vocab_path", ""), command.idle_minutes), experiment


def data_config(command: Command, typed: Typed) -> CorpusConfig:
    config = section_of(CorpusConfig, typed)
    if not config.data_path:
        raise UserError(f"--mode={command.mode} needs --data_path: add it")
    if config.data_path != "-":
        find_files(config.data_path)
    return config


def perl_folder(command: Command) -> Path | None:
    if command.rouge != "perl":
        return None
    check_perl_rouge(command.path("rouge_dir"))
    return command.path("rouge_dir")


def raw_tokenizer(typed: Typed) -> str:
    """For raw text that no one model reads."""
    return "ptb" if typed.get("tokenizer", "auto") == "auto" else typed["tokenizer"]
