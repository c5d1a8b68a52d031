"""One `Config` from typed flags, a preset, a checkpoint's settings and the defaults."""

import dataclasses
import difflib
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from absl import flags

from pgbidir.config.presets import read_preset
from pgbidir.config.sections import (
    USUAL_LR,
    CorpusConfig,
    LocalConfig,
    ModelConfig,
    NetworkConfig,
    ScheduleConfig,
    SearchConfig,
    TrainConfig,
)
from pgbidir.config.setting import Section, check, settings_of
from pgbidir.errors import UserError

S = TypeVar("S", bound=Section)

Values = Mapping[str, Any]

# Typing one setting of a group turns the others off.
_VALIDATION_DATA = {"val_path": "", "val_fraction": 0.0}
_LIMITS = {"max_steps": -1, "max_epochs": 0, "max_minutes": 0.0}
_ONE_PHASE = {"coverage_steps": 0, "stop_coverage_loss": 0.0}
_NO_POINTER = {"pointer": "auto", "pointer_gen": False}
_NO_COVERAGE = {"coverage": False, "coverage_penalty": 0.0, **_ONE_PHASE}


@dataclass(frozen=True, kw_only=True)
class Config(NetworkConfig, SearchConfig, TrainConfig, ScheduleConfig, CorpusConfig, LocalConfig):
    """Every setting. `Config.create` takes a preset too, and fits the defaults to what is given."""

    # What `create` was given, so that a setting asked for at its default still beats a checkpoint's.
    asked: Values = dataclasses.field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.two_phases and not self.coverage:
            raise UserError("--coverage_steps and --stop_coverage_loss need --coverage: add it, or drop them")
        self._needs_attention("--coverage_penalty", self.coverage_penalty > 0)

    @classmethod
    def create(cls, **settings: Any) -> Self:
        return cls.layered(settings, {}).replace(asked=settings)

    @classmethod
    def layered(cls, typed: Mapping[str, Any], stored: Mapping[str, Any]) -> Self:
        """A typed setting beats the `preset` among them, then a stored one, then the default."""
        given = with_preset(typed)
        values = cls().values(cls) | dict(stored) | given
        return cls(**values | _fitted(values, typed, stored))

    def values(self, *sections: type[Section]) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for part in sections for field in settings_of(part)}

    def architecture(self) -> dict[str, Any]:
        """Equal for equal models, whichever flag chose the pointer."""
        return self.values(ModelConfig) | {"pointer": self.pointer_kind}

    def of_model(self) -> dict[str, Any]:
        """What goes with the weights into other commands and experiments: no data, and no limit."""
        return self.values(ModelConfig, SearchConfig, TrainConfig)

    def stored(self) -> dict[str, Any]:
        return self.of_model() | self.values(ScheduleConfig, CorpusConfig)

    def as_typed(self) -> dict[str, Any]:
        """As flags: what `create` was given, and any setting that differs from what those lead to."""
        implied = Config.create(**self.asked)
        changed = {
            name: value for name, value in self.values(Config).items() if value != getattr(implied, name)
        }
        return {**self.asked, **changed}

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)


def with_preset(typed: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that were asked for, by name or through `preset`, each checked alone."""
    given = parse_settings(read_preset(typed["preset"])) if typed.get("preset") else {}
    for name, value in typed.items():
        if name != "preset":
            given[name] = os.fspath(value) if isinstance(value, os.PathLike) else value
            check(_field(name), given[name])
    return given


def section_of(section: type[S], typed: Mapping[str, Any]) -> S:
    """One section alone, for a command that has no model or has not found it yet."""
    given = with_preset(typed)
    return section(**{field.name: given[field.name] for field in settings_of(section) if field.name in given})


def parse_settings(texts: Mapping[str, str]) -> dict[str, Any]:
    """Values as people type them -> values of their settings' types."""
    parsers: dict[type, Any] = {
        bool: flags.BooleanParser(),
        int: flags.IntegerParser(),
        float: flags.FloatParser(),
    }
    values = {}
    for name, text in texts.items():
        kind = str if name == "preset" else type(_field(name).default)
        try:
            values[name] = parsers[kind].parse(text) if kind in parsers else text
        except ValueError:
            raise UserError(f"--{name}={text} is not possible: it must be of type {kind.__name__}") from None
    return values


def _field(name: str) -> dataclasses.Field:
    fields = {field.name: field for field in settings_of(Config)}
    if name not in fields:
        raise UserError(unknown_flag(name, fields))
    return fields[name]


def unknown_flag(name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f"--{name} is not a flag: " + (f"did you mean --{close[0]}?" if close else "--help lists them")


def _fitted(values: Values, typed: Values, stored: Values) -> dict[str, Any]:
    """Settings that nobody typed give way to those that somebody did."""
    preset = with_preset({"preset": typed.get("preset")})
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
    """`--coverage` says on or off at once, unless a second phase is asked for in the same breath."""
    asked = {**preset, **typed}
    planned = _ONE_PHASE.keys() & (typed if typed.get("coverage") is False else asked)
    if "coverage" in asked and not planned:
        return dict(_ONE_PHASE)
    return {"coverage": True} if any(values[name] for name in _ONE_PHASE) else {}
