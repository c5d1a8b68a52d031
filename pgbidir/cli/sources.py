"""From a command's flags to the checkpoints, data and scorer that they name."""

from collections.abc import Iterable
from pathlib import Path

from pgbidir import bundled
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment, follow, load_checkpoint
from pgbidir.cli.command import Command
from pgbidir.config import CorpusConfig, Flags
from pgbidir.documents import find_inputs
from pgbidir.errors import UserError
from pgbidir.jobs.outputs import guard
from pgbidir.systems.loading import load_system, names_no_checkpoint
from pgbidir.systems.system import System


def _names_experiment(flags: Flags) -> bool:
    return bool(flags["log_root"] or flags["exp_name"])


def experiment_of(command: Command, flags: Flags) -> Experiment:
    """Returns the experiment that --log_root and --exp_name name, or else --checkpoint's."""
    if _names_experiment(flags) or not command.checkpoint:
        return Experiment.named(flags["log_root"], flags["exp_name"])
    if names_no_checkpoint(command.checkpoint):
        return Experiment(Path())
    path = command.path("checkpoint")
    folder = path if path.is_dir() else path.parent
    is_inside = folder.name in ("train", "eval") and not (folder / "train").is_dir()
    return Experiment(folder.parent if is_inside else folder)


def _source(command: Command, flags: Flags) -> str | Path:
    if _names_experiment(flags) and not command.checkpoint:
        return experiment_of(command, flags).folder
    return command.needed("checkpoint")


def checkpoint_of(command: Command, flags: Flags, optimizer: bool = False) -> Checkpoint:
    return load_checkpoint(_source(command, flags), flags["vocab_path"], optimizer)


def checkpoint_or_default(command: Command, flags: Flags) -> Checkpoint:
    return load_checkpoint(_source_or_default(command, flags), flags["vocab_path"])


def system_of(command: Command, flags: Flags) -> System:
    """Only --mode=summarize has a default."""
    source = (_source_or_default if command.mode == "summarize" else _source)(command, flags)
    return load_system(source, flags, command.max_bytes)


def _source_or_default(command: Command, flags: Flags) -> str | Path:
    if command.checkpoint or _names_experiment(flags):
        return _source(command, flags)
    if empty := sorted(flags.typed.keys() & {"log_root", "exp_name"}):
        raise UserError(f"--{empty[0]}= is empty: name the experiment, or drop it for the model that ships")
    if (meant := flags.typed.get("init_from", "")) not in ("", bundled.MODEL_NAME):
        raise UserError(f"--init_from is for training: name the model with --checkpoint={meant}")
    return bundled.MODEL


def checkpoints_of(command: Command, flags: Flags) -> tuple[Iterable[Checkpoint], Experiment | None]:
    """Returns a run's checkpoints as they come, and the run; or one, for --single_pass or --checkpoint."""
    if command.single_pass or command.checkpoint or not _names_experiment(flags):
        return [checkpoint_of(command, flags)], None
    experiment = experiment_of(command, flags)
    return follow(experiment, flags["vocab_path"], command.idle_minutes), experiment


def guard_outputs(command: Command, flags: Flags, paths: Iterable[Path], flag: str = "output") -> None:
    """Refuses a command that would replace one of its inputs, or, without --overwrite, any file."""
    named = flags.typed | vars(command)
    if _names_experiment(flags) and not command.checkpoint:
        named["checkpoint"] = str(experiment_of(command, flags).folder)
    if command.mode == "summarize" and not (command.files or flags["data_path"]):
        named["data_path"] = "-"
    guard(paths, named, flag)


def data_config(command: Command, flags: Flags) -> CorpusConfig:
    config = flags.section(CorpusConfig)
    if not config.data_path:
        raise UserError(f"--mode={command.mode} needs --data_path: add it")
    find_inputs(config.data_path)
    return config
