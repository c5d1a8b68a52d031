"""The one place where typed flags, a preset, a checkpoint's settings and the defaults become a `Config`."""

import dataclasses
import difflib
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar

from absl import flags as absl_flags

from pgbidir.bundled import PRESETS
from pgbidir.config.model import ModelConfig, NetworkConfig
from pgbidir.config.setting import Section, check, modes_of, settings_of
from pgbidir.config.summary import NO_LENGTH, SearchConfig
from pgbidir.config.training import USUAL_LR, CorpusConfig, LocalConfig, ScheduleConfig, TrainConfig
from pgbidir.errors import UserError
from pgbidir.registry import MODELS

log = logging.getLogger(__name__)

S = TypeVar("S", bound=Section)
Values = Mapping[str, Any]
Origin = Literal["typed", "preset", "checkpoint", "default", "fitted"]

# They read what people type, for a setting of each type.
PARSERS: dict[type, absl_flags.ArgumentParser] = {
    bool: absl_flags.BooleanParser(),
    int: absl_flags.IntegerParser(),
    float: absl_flags.FloatParser(),
    str: absl_flags.ArgumentParser(),
}

# Typing one setting of a group turns the others off.
_VALIDATION_DATA = {"val_path": "", "val_fraction": 0.0}
_LIMITS = {"max_steps": -1, "max_epochs": 0, "max_minutes": 0.0}
_ONE_PHASE = {"coverage_steps": 0, "stop_coverage_loss": 0.0}
_NO_POINTER = {"pointer": "auto", "pointer_gen": False}
_NO_COVERAGE = {"coverage": False, "coverage_penalty": 0.0, **_ONE_PHASE}


@dataclass(frozen=True, kw_only=True)
class Config(NetworkConfig, SearchConfig, TrainConfig, ScheduleConfig, CorpusConfig, LocalConfig):
    """Every setting, under the name of its flag. `pgbidir --helpfull` lists them.

    What is passed to the constructor, to `create` or to `replace` counts as typed, and so beats a
    checkpoint's value. `create` also takes a preset, and fits the other defaults to what it is given:

        config = Config.create(preset="small", optimizer="adagrad")
        config.lr, config.origin("lr")  # 0.15, "fitted"
    """

    # Each origin is kept with the value that it gave, so that a change by `dataclasses.replace` shows.
    origins: Mapping[str, tuple[Origin, Any]] = dataclasses.field(
        default_factory=dict, compare=False, repr=False
    )

    def __new__(cls, **passed: Any) -> Self:
        # Only here can a default that was passed be told from one that was not.
        self = super().__new__(cls)
        vars(self)["_passed"] = {} if "origins" in passed else passed
        return self

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.two_phases and not self.coverage:
            raise UserError("--coverage_steps and --stop_coverage_loss need --coverage: add it, or drop them")
        self._needs_attention("--coverage_penalty", self.coverage_penalty > 0)
        if passed := vars(self).pop("_passed", None):
            vars(self)["origins"] = _from("typed", passed)

    @classmethod
    def create(cls, **settings: Any) -> Self:
        """Returns the settings that these flags mean, `preset` among them, for a new model."""
        return cls.layered(settings, {})

    @classmethod
    def layered(cls, typed: Values, stored: Values) -> Self:
        """Returns what `create` does, but with a checkpoint's `stored` settings in place of the defaults."""
        return cls(**vars(Flags(typed).resolve(stored)))

    def replace(self, **changes: Any) -> Self:
        """Returns a copy with these settings, which count as typed."""
        changes.pop("origins", None)  # `dataclasses.asdict` lists it too
        return self._with("typed", changes)

    def fitted(self, **changes: Any) -> Self:
        """Returns a copy with settings that the program has worked out, as from the data."""
        return self._with(
            "fitted", {name: new for name, new in changes.items() if new != getattr(self, name)}
        )

    def _with(self, origin: Origin, changes: Values) -> Self:
        origins = _from("fitted", NO_LENGTH if NO_LENGTH.keys() & changes.keys() else {})
        origins |= _from(origin, changes)
        values = {name: value for name, (_, value) in origins.items()}
        return dataclasses.replace(self, **values, origins={**self.origins, **origins})

    def origin(self, name: str) -> Origin:
        """Says where a setting's value came from: typed, preset, checkpoint, default or fitted."""
        origin, value = self.origins.get(name, ("default", SETTINGS[name].default))
        if value == getattr(self, name) or origin == "typed":
            return origin
        return "fitted" if name == "pointer_gen" and self.pointer != "auto" else "typed"

    def why_unread(self, name: str) -> str:
        """Says why a setting has no effect given the others, or returns "" if it has one."""
        if not _model_reads(self.model, name):
            return f"with --model={self.model}"
        needed, is_met = SETTINGS[name].metadata["needs"] or ("", bool)
        return "" if is_met(self) else f"without {needed}"

    def values(self, *sections: type[Section]) -> dict[str, Any]:
        """Returns these sections' settings by name."""
        return {field.name: getattr(self, field.name) for part in sections for field in settings_of(part)}

    def architecture(self) -> dict[str, Any]:
        """Returns values that are equal for equal models, whichever flag chose the pointer."""
        return self.values(ModelConfig) | {"pointer": self.pointer_kind}

    def of_model(self) -> dict[str, Any]:
        """Returns what goes with the weights into other commands and experiments: no data, and no limit."""
        return self.values(ModelConfig, SearchConfig, TrainConfig)

    def stored(self) -> dict[str, Any]:
        """Returns what a checkpoint keeps."""
        return self.of_model() | self.values(ScheduleConfig, CorpusConfig)

    def as_typed(self) -> dict[str, Any]:
        """Returns the flags that lead to these settings without a checkpoint."""
        is_loaded = any(origin == "checkpoint" for origin, _ in self.origins.values())
        return ({"preset": self.origins["preset"][1]} if "preset" in self.origins else {}) | {
            name: value
            for name, value in self.values(Config).items()
            if self.origin(name) == "typed" or (is_loaded and value != SETTINGS[name].default)
        }


SETTINGS = {field.name: field for field in settings_of(Config)}


class Flags:
    """What a user asks for, by flag or by preset, before it is known what a checkpoint adds.

    Each value is checked alone. With a `mode`, the settings that it does not read are left out.
    """

    def __init__(self, settings: "Flags | Config | Values", mode: str = "") -> None:
        self.mode: str = mode
        self._warned: set[str] = set()
        if isinstance(settings, Flags):
            self.mode, self._warned, settings = mode or settings.mode, settings._warned, settings.typed
        elif isinstance(settings, Config):
            settings = settings.as_typed()
        self.typed: dict[str, Any] = {name: _plain(value) for name, value in settings.items()}
        self._preset = _combined(self.typed["preset"]) if self.typed.get("preset") else {}
        for name, value in (self._preset | self.typed).items():
            if name != "preset":
                check(_field(name), value)

    def __getitem__(self, name: str) -> Any:
        """Returns the typed value, or else the preset's, or else the default."""
        return self._read(self._preset | self.typed).get(name, SETTINGS[name].default)

    def replace(self, **changes: Any) -> "Flags":
        """Returns these flags with more typed after them."""
        other = Flags(self.typed | changes, self.mode)
        other._warned = self._warned
        return other

    def section(self, section: type[S]) -> S:
        """Returns one section alone, for a command that has no model or has not found it yet."""
        return section(**{field.name: self[field.name] for field in settings_of(section)})

    def resolve(self, stored: Values | None = None, fixed: Values | None = None) -> Config:
        """Returns every setting. A typed one beats the preset, which beats `stored`, which beats the default.

        `stored` and `fixed` come from a checkpoint. The `fixed` ones beat the preset too.
        """
        layers = [stored or {}, self._read(self._preset), fixed or {}, self._read(self.typed)]
        model = next((layer["model"] for layer in reversed(layers) if "model" in layer), Config.model)
        stored, preset, fixed, typed = (
            {name: value for name, value in layer.items() if _model_reads(model, name)} for layer in layers
        )
        origins = _from("checkpoint", stored) | _from("preset", preset)
        origins |= _from("checkpoint", fixed) | _from("typed", typed)
        values = Config().values(Config) | stored | preset | fixed | typed
        fitted = _fitted(values, fixed | typed, preset, stored)
        origins |= _from("fitted", {name: value for name, value in fitted.items() if value != values[name]})
        if self.typed.get("preset"):
            origins["preset"] = "typed", self.typed["preset"]
        return Config(**values | fitted, origins=origins)

    def warn_of_unread(self, config: Config | None = None) -> None:
        """Warns, once for each, of the typed flags that the mode, or else `config`'s model, does not read."""
        by_reason, read = defaultdict(list), self._read(self.typed)
        for name in self.typed:
            if name in SETTINGS and name not in self._warned:
                reason = config and config.why_unread(name) if name in read else f"in --mode={self.mode}"
                if reason:
                    by_reason[reason].append(f"--{name}")
                    self._warned.add(name)
        for reason, names in by_reason.items():
            log.warning("%s %s no effect %s", ", ".join(names), "have" if names[1:] else "has", reason)

    def _read(self, values: Values) -> dict[str, Any]:
        return {
            name: value
            for name, value in values.items()
            if name != "preset" and (not self.mode or self.mode in modes_of(SETTINGS[name]))
        }


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.flags"))


def preset_lines(name: str) -> list[str]:
    """Returns a preset's file in flags/: a comment that says what it is, and then comments and flags."""
    if name not in preset_names():
        raise UserError(f"--preset={name} does not exist: choose one of {', '.join(preset_names())}")
    return (PRESETS / f"{name}.flags").read_text(encoding="utf-8").splitlines()


def _combined(presets: str) -> dict[str, Any]:
    """Returns the settings of presets joined by commas. Each acts on those before it as typed flags would."""
    settings: dict[str, Any] = {}
    for name in str(presets).split(","):
        lines = (line.removeprefix("--") for line in preset_lines(name.strip()) if line.startswith("--"))
        later = parse_settings(dict(line.split("=", 1) for line in lines))
        fitted = _fitted(Config().values(Config) | settings | later, later, settings, {})
        settings = {name: fitted.get(name, value) for name, value in settings.items()} | later
    return settings


def parse_settings(texts: Mapping[str, str]) -> dict[str, Any]:
    """Turns values as people type them into values of their settings' types."""
    values = {}
    for name, text in texts.items():
        kind = str if name == "preset" else type(_field(name).default)
        try:
            values[name] = PARSERS[kind].parse(text)
        except ValueError:
            raise UserError(f"--{name}={text} is not possible: it must be of type {kind.__name__}") from None
    return values


def unknown_flag(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"--{name} is not a flag: " + (f"did you mean --{close[0]}?" if close else "--helpfull lists them")


def _field(name: str) -> dataclasses.Field:
    if name not in SETTINGS:
        raise UserError(unknown_flag(name, SETTINGS))
    return SETTINGS[name]


def _plain(value: Any) -> Any:
    """Turns a path into text, and a NumPy number into Python's."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "ndim", None) == 0 else value


def _from(origin: Origin, values: Values) -> dict[str, tuple[Origin, Any]]:
    return {name: (origin, value) for name, value in values.items()}


def _model_reads(model: str, name: str) -> bool:
    ability = SETTINGS[name].metadata["models"]
    return not ability or getattr(MODELS[model], ability)


def _fitted(values: Values, typed: Values, preset: Values, stored: Values) -> dict[str, Any]:
    """Returns new values for the settings that nobody typed, where they must give way to those typed."""
    fitted = _fitted_minimum(values, typed) | _fitted_phases(values, typed, preset)
    asked = typed if _NO_POINTER.keys() & typed.keys() else preset
    if "pointer" not in asked and asked.get("pointer_gen") == (values["pointer"] == "none"):  # they disagree
        fitted["pointer"] = "auto"
    if typed.get("attention") == "none":
        fitted |= _NO_POINTER | {"attend_first": False}
        if not any(typed.get(name) for name in _NO_COVERAGE):
            fitted |= _NO_COVERAGE
    if typed.get("bidirectional") is False:
        fitted |= {"share_projection": False, "search": "greedy" if values["search"] == "greedy" else "beam"}
    if _VALIDATION_DATA.keys() & typed.keys():
        fitted |= _VALIDATION_DATA | {"val_target_path": ""}
    elif stored.get("val_path"):
        fitted["val_fraction"] = 0.0  # a preset holds data out only for want of any other
    if _LIMITS.keys() & typed.keys():
        fitted |= _LIMITS
    for layer in (preset, typed):
        if NO_LENGTH.keys() & layer.keys():
            fitted |= {name: layer.get(name, off) for name, off in NO_LENGTH.items()}
    # A rate belongs to the optimizer that it was chosen for.
    if (preset if "lr" in preset else stored).get("optimizer", "adagrad") != values["optimizer"]:
        fitted["lr"] = USUAL_LR[values["optimizer"]]
    return {name: value for name, value in fitted.items() if name not in typed}


def _fitted_minimum(values: Values, typed: Values) -> dict[str, Any]:
    too_high = values["min_dec_steps"] > values["max_dec_steps"]
    if "min_dec_steps" in typed:
        # A maximum that is about to be fitted to the data is no reason to refuse.
        room = {"max_dec_steps": values["min_dec_steps"] + 1} if too_high and values["fit_lengths"] else {}
        return {"relax_min_dec_steps": False} | room
    return {"min_dec_steps": values["max_dec_steps"] // 3} if too_high else {}


def _fitted_phases(values: Values, typed: Values, preset: Values) -> dict[str, Any]:
    """Lets `--coverage` act at once, unless the same command asks for a second phase."""
    asked = {**preset, **typed}
    planned = _ONE_PHASE.keys() & (typed if typed.get("coverage") is False else asked)
    if "coverage" in asked and not planned:
        return dict(_ONE_PHASE)
    return {"coverage": True} if any(values[name] for name in _ONE_PHASE) else {}
