"""The only reader of absl flags. They are made from the fields of `Command` and `Config`."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import Field
from pathlib import Path
from typing import Any

from absl import flags

from pgbidir import config
from pgbidir.cli.command import Command, modes_of
from pgbidir.config import Config, settings_of, unknown_flag, with_preset
from pgbidir.config.presets import preset_names
from pgbidir.errors import UserError

_DEFINERS: dict[type, Any] = {
    bool: flags.DEFINE_boolean,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
}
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


def parse(arguments: Sequence[str]) -> tuple[Command, dict[str, Any]]:
    """-> the command, and those of `Config`'s settings that were typed, `preset` among them."""
    values = flags.FlagValues()
    flags.DEFINE_string("preset", "", "A named model.", flag_values=values)
    for field in (*settings_of(Command), *settings_of(Config)):
        _DEFINERS[type(field.default)](field.name, field.default, field.metadata["help"], flag_values=values)
    try:
        expanded = values.read_flags_from_files(list(arguments), force_gnu=True)
        _, *files = values(["pgbidir", *_with_booleans_joined(expanded, values)])
    except flags.UnrecognizedFlagError as error:
        raise UserError(unknown_flag(error.flagname, list(values))) from None
    except (flags.Error, ValueError) as error:  # the second for --noFLAG=VALUE, or a binary flag file
        raise UserError(f"{error}: see --help") from None
    typed: dict[str, Any] = {name: values[name].value for name in values if values[name].present}
    _check_homes(typed)
    command = {field.name: typed.pop(field.name) for field in settings_of(Command) if field.name in typed}
    with_preset(typed)
    return Command(**command, files=tuple(files)), typed


def _check_homes(typed: Mapping[str, Any]) -> None:
    """`~log/run`, a slip for `~/log/run`, names the home of a user who does not exist."""
    for name, value in typed.items():
        try:
            Path(str(value)).expanduser()
        except RuntimeError:
            raise UserError(f"--{name}={value}: no such home folder: write ~/ for your own") from None


def _with_booleans_joined(arguments: Sequence[str], values: flags.FlagValues) -> list[str]:
    """absl would read `--coverage False` as true, followed by a file."""
    joined: list[str] = []
    for argument in arguments:
        name = joined[-1].lstrip("-") if joined and joined[-1].startswith("-") else ""
        if argument.lower() in _BOOLEANS and name in values and values[name].boolean:
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def help_text() -> str:
    lines = [
        "usage: pgbidir --mode=MODE [--preset=NAME] [--flag=VALUE ...] [FILE ...]",
        "",
        "A typed flag beats the preset, which beats the checkpoint, which beats the default.",
        "--noFLAG turns a flag off, and --flagfile=FILE reads flags from a file.",
        textwrap.fill(f"Presets: {', '.join(preset_names())}.", 100),
    ]
    shown: set[str] = set()
    for section in _SECTIONS:
        lines += ["", str(section.__doc__).splitlines()[0]]
        lines += [_entry(field) for field in settings_of(section) if field.name not in shown]
        shown.update(field.name for field in settings_of(section))
    return "\n".join(lines)


def _entry(field: Field) -> str:
    text = field.metadata["help"]
    if choices := field.metadata["choices"]:
        text += f" One of {', '.join(choices)}."
    if modes := modes_of(field.name):
        text += f" For {', '.join(modes)}."
    default = "" if field.default is False or field.default == "" else f"={str(field.default).lower()}"
    return textwrap.fill(
        text, 100, initial_indent=f"  --{field.name}{default} ".ljust(32), subsequent_indent=" " * 32
    )
