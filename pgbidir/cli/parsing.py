"""Reading the command line. The flags are the fields of `Command` and `Config`."""

import logging
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module, util
from pathlib import Path
from typing import Any

from absl import flags

from pgbidir.cli.command import Command
from pgbidir.config import Config, Flags
from pgbidir.config.resolver import PARSERS, unknown_flag
from pgbidir.config.setting import ALL_MODES, settings_of
from pgbidir.errors import UserError
from pgbidir.files import local_path
from pgbidir.runtime import import_tensorflow, own_process

log = logging.getLogger(__name__)

_BOOLEANS = ("true", "false", "t", "f", "1", "0")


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
            from pgbidir.documents import read_lines  # here, since --help must be quick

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


def mode_in(arguments: Sequence[str]) -> str:
    """Returns the mode that these arguments name, or "". Whoever asks for help may well have a flag wrong."""
    with suppress(UserError):
        return Command(mode=_read(arguments)[0].get("mode", "")).mode
    return ""
