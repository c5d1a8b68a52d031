"""Reading the command line, and --help. The flags are the fields of `Command` and `Config`."""

import logging
import sys
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import Field
from importlib import import_module, util
from pathlib import Path
from typing import Any

from absl import flags

from pgbidir import config
from pgbidir.cli.command import Command
from pgbidir.config import Config, Flags
from pgbidir.config.resolver import PARSERS, preset_names, unknown_flag
from pgbidir.config.setting import ALL_MODES, MODEL_MODES, modes_of, settings_of
from pgbidir.errors import UserError
from pgbidir.files import local_path
from pgbidir.runtime import import_tensorflow, own_process

log = logging.getLogger(__name__)

_BOOLEANS = ("true", "false", "t", "f", "1", "0")
_SECTIONS = (
    Command,
    config.CorpusConfig,
    config.LocalConfig,
    config.TextConfig,
    config.ModelConfig,
    config.TrainConfig,
    config.ScheduleConfig,
    config.SearchConfig,
)


def parse(arguments: Sequence[str]) -> tuple[Command, Flags]:
    """Returns what to do, and the settings that were asked for."""
    typed, files, flag_files = _read(arguments)
    own = {field.name: typed.pop(field.name) for field in settings_of(Command) if field.name in typed}
    settings = Flags(typed)
    command = Command(**own, files=tuple(files), flag_files=tuple(flag_files))
    return command, Flags(settings, command.mode)


def _read(arguments: Sequence[str]) -> tuple[dict[str, Any], list[str], list[str]]:
    """Returns the typed flags, the files and the flag files. It imports the plugins, which add choices."""
    values = flags.FlagValues()
    flags.DEFINE_string("preset", "", "A named model.", flag_values=values)
    for field in (*settings_of(Command), *settings_of(Config)):
        name, kind = field.name, type(field.default)
        values[name] = flags.Flag(PARSERS[kind], None, name, field.default, "", boolean=kind is bool)
    flag_files: list[str] = []
    expanded = list(_with_flag_files(arguments, flag_files))
    try:
        _, *files = values(["pgbidir", *_with_booleans_joined(expanded, values)])
    except flags.UnrecognizedFlagError as error:
        raise UserError(unknown_flag(error.flagname, list(values))) from None
    except (flags.Error, ValueError) as error:  # the second for --noFLAG=VALUE
        raise UserError(f"{error}: see --help") from None
    typed: dict[str, Any] = {name: values[name].value for name in values if values[name].present}
    _check_paths(typed)
    if "mode" not in typed and files and files[0] in ALL_MODES.split():
        typed["mode"] = files.pop(0)
    for name in filter(None, typed.get("plugins", "").split(",")):
        _import_plugin(name.strip())
    return typed, files, flag_files


def _with_flag_files(
    arguments: Iterable[str], read: list[str], within: tuple[str, ...] = ()
) -> Iterator[str]:
    """Replaces each --flagfile by its lines, and adds it to `read`. absl would misread a byte-order mark."""
    rest = iter(arguments)
    for argument in rest:
        flag, equals, name = argument.partition("=")
        if argument == "--":
            yield from (argument, *rest)
        elif flag not in ("--flagfile", "-flagfile"):
            yield argument
        elif not (name := name.strip() if equals else next(rest, "")):
            log.warning("--flagfile is empty, so no flags are read from a file")
        elif name in within:
            log.warning("%s: includes itself, and is read once", name)
        else:
            from pgbidir.text.readers import read_lines  # here, since --help must be quick

            _check_paths({"flagfile": name})
            lines = [line.strip() for line in read_lines(local_path(name))]
            kept = [line for line in lines if line and not line.startswith(("#", "//"))]
            read.append(name)
            yield from _with_flag_files(kept, read, (*within, name))


def _import_plugin(name: str) -> None:
    path = Path(name).expanduser()
    is_module = all(map(str.isidentifier, name.split("."))) and path.suffix != ".py"
    if not is_module and not (path.is_file() and path.suffix == ".py"):
        raise UserError(f"--plugins: {name}: no such .py file: check the path")
    own_process()  # a GPU's memory growth can be set only before a plugin makes a tensor
    import_tensorflow()  # before the plugin does, so that it starts quietly
    try:
        if is_module:
            import_module(name)
        elif (spec := util.spec_from_file_location(f"pgbidir_plugin_{path.stem}", path)) and spec.loader:
            sys.modules[spec.name] = module = util.module_from_spec(spec)
            spec.loader.exec_module(module)
    except ModuleNotFoundError as error:
        raise UserError(f"--plugins: {name}: {error}: install it, or give a path that ends in .py") from None


def _check_paths(typed: Mapping[str, Any]) -> None:
    """Catches a shell variable that was not set, and `~log/run`, which is a slip for `~/log/run`."""
    if typed.get("checkpoint") == "":
        raise UserError("--checkpoint= is empty: name a checkpoint, or default for the model that ships")
    if typed.get("init_from") == "":
        log.warning("--init_from= is empty, so a new experiment starts from random weights")
    for name, value in typed.items():
        try:
            Path(str(value)).expanduser()
        except RuntimeError:
            raise UserError(f"--{name}={value}: no such home folder: write ~/ for your own") from None


def _with_booleans_joined(arguments: Sequence[str], values: flags.FlagValues) -> list[str]:
    """Joins `--coverage False` into one argument. absl would read it as true, followed by a file."""
    joined: list[str] = []
    for argument in arguments:
        name = joined[-1].lstrip("-") if joined and joined[-1].startswith("-") else ""
        if argument.lower() in _BOOLEANS and name in values and values[name].boolean:
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def help_text(arguments: Sequence[str]) -> str:
    """Lists every flag, or only those of the mode that `arguments` name."""
    mode = ""
    with suppress(UserError):  # whoever asks for help may well have a flag wrong
        mode = Command(mode=_read(arguments)[0].get("mode", "")).mode
    files = " [FILE ...]" if mode in ("", "summarize") else ""
    lines = [
        f"usage: pgbidir {mode or 'MODE'} [--preset=NAME,...] [--flag=VALUE ...]{files}",
        "",
        "A typed flag beats the preset, which beats the checkpoint, which beats the default.",
        "--noFLAG turns a flag off, and --flagfile=FILE reads flags from a file.",
        textwrap.fill(f"Presets, of which a later one beats an earlier: {', '.join(preset_names())}.", 100),
    ]
    if not mode:
        modes = ", ".join(ALL_MODES.split())
        lines.insert(2, f"Modes: {modes}.\n`pgbidir MODE --help` lists one mode's flags.")
    shown = {"mode"} if mode else set()
    if mode in MODEL_MODES.split() and mode != "train":
        lines.append("The architecture comes from the checkpoint: `pgbidir train --help` lists its flags.")
        shown.update(field.name for field in settings_of(config.ModelConfig))
    for section in _SECTIONS:
        fields = [one for one in settings_of(section) if one.name not in shown]
        shown.update(one.name for one in fields)
        if entries := [_entry(one, mode) for one in fields if not mode or mode in modes_of(one)]:
            lines += ["", str(section.__doc__).splitlines()[0], *entries]
    return "\n".join(lines)


def _entry(field: Field, mode: str) -> str:
    text = field.metadata["help"]
    if choices := field.metadata["choices"]:
        text += f" One of {', '.join(choices)}."
    if needs := field.metadata["needs"]:
        text += f" Needs {needs[0]}."
    if not mode and len(modes := modes_of(field)) < len(MODEL_MODES.split()):
        text += f" For {', '.join(modes)}."
    default = "" if field.default is False or field.default == "" else f"={str(field.default).lower()}"
    flag = f"  --{field.name}{default} ".ljust(32)
    return textwrap.fill(text, 100, initial_indent=flag, subsequent_indent=" " * 32)
