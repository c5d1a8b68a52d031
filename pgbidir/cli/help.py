"""--help, which is one screen of help.txt, and --helpfull, which lists every flag and preset."""

import re
import textwrap
from dataclasses import Field
from importlib import resources

from pgbidir import config
from pgbidir.cli.command import Command
from pgbidir.config.resolver import preset_lines, preset_names
from pgbidir.config.setting import MODEL_MODES, modes_of, settings_of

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


def short_help(mode: str) -> str:
    """Returns a mode's example and main flags, or with no mode, the list of modes."""
    _, *parts = re.split(
        r"(?m)^\[(\w+)\]\n", resources.files(__package__).joinpath("help.txt").read_text("utf-8")
    )
    screen = dict(zip(parts[::2], parts[1::2], strict=True))[mode or "pgbidir"]
    return f"{screen.strip()}\n\n--helpfull lists every flag and preset."


def full_help(mode: str) -> str:
    """Lists every flag and preset, or only the flags that this mode reads."""
    files = " [FILE ...]" if mode in ("", "summarize") else ""
    lines = [
        f"usage: pgbidir {mode or 'MODE'} [--preset=NAME,...] [--flag=VALUE ...]{files}",
        "",
        "A typed flag beats the presets, which beat the checkpoint, which beats the default.",
        "--noFLAG turns a flag off, and --flagfile=FILE reads flags from a file.",
    ]
    shown = {"mode"} if mode else set()
    if mode in MODEL_MODES.split() and mode != "train":
        lines.append(
            "The architecture comes from the checkpoint: `pgbidir train --helpfull` lists its flags."
        )
        shown.update(field.name for field in settings_of(config.ModelConfig))
    for section in _SECTIONS:
        fields = [one for one in settings_of(section) if one.name not in shown]
        shown.update(one.name for one in fields)
        if entries := [_entry(one, mode) for one in fields if not mode or mode in modes_of(one)]:
            lines += ["", str(section.__doc__).splitlines()[0], *entries]
    lines += ["", "Presets. Join several with commas: a later one beats an earlier."]
    lines += [_columns(name, preset_lines(name)[0].removeprefix("# ")) for name in preset_names()]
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
    return _columns(f"--{field.name}{default}", text)


def _columns(name: str, text: str) -> str:
    return textwrap.fill(text, 100, initial_indent=f"  {name} ".ljust(32), subsequent_indent=" " * 32)
