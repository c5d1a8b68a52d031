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
    ADAM_LR,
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

_FROM_THE_DATA = ("tokenizer", "min_dec_steps", "relax_min_dec_steps")


@dataclass(frozen=True, kw_only=True)
class Config(NetworkConfig, SearchConfig, TrainConfig, ScheduleConfig, CorpusConfig, LocalConfig):
    """Every setting. `Config.create` takes a preset too, and fits the defaults to what is given."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.two_phases and not self.coverage:
            raise UserError("--coverage_steps and --stop_coverage_loss need --coverage: add it, or drop them")

    @classmethod
    def create(cls, **settings: Any) -> Self:
        return cls.layered(settings, {})

    @classmethod
    def layered(cls, typed: Mapping[str, Any], stored: Mapping[str, Any]) -> Self:
        """A typed setting beats the `preset` among them, then a stored one, then the default."""
        given = with_preset(typed)
        values = cls().values(cls) | dict(stored) | given
        return cls(**values | _fitted(values, typed, stored))

    def values(self, *sections: type[Section]) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for part in sections for field in settings_of(part)}

    def stored(self) -> dict[str, Any]:
        return self.values(ModelConfig, SearchConfig, TrainConfig, ScheduleConfig, CorpusConfig)

    def as_typed(self) -> dict[str, Any]:
        """As flags. Those that a checkpoint or the data can supply are left out unless they were changed."""
        defaults = Config().values(ModelConfig) | {name: getattr(Config, name) for name in _FROM_THE_DATA}
        return {name: value for name, value in self.values(Config).items() if value != defaults.get(name)}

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


_SECOND_PHASE = {"coverage_steps": 0, "stop_coverage_loss": 0.0}


def _fitted(values: Mapping[str, Any], typed: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    """Settings that nobody typed give way to those that somebody did."""
    preset = with_preset({"preset": typed.get("preset")})
    fitted: dict[str, Any] = {}
    if values["min_dec_steps"] > values["max_dec_steps"] or _minimum_gave_way(stored):
        fitted["min_dec_steps"] = _minimum_under(values["max_dec_steps"])
    if "min_dec_steps" in typed:
        fitted["relax_min_dec_steps"] = False
    if (preset | dict(typed)).get("coverage") is False and not typed.keys() & _SECOND_PHASE:
        fitted |= _SECOND_PHASE
    elif values["coverage_steps"] or values["stop_coverage_loss"]:
        fitted["coverage"] = True
    if typed.get("bidirectional") is False:
        fitted["share_projection"] = False
    if "val_path" in typed or "val_fraction" in typed:
        fitted |= {"val_path": "", "val_target_path": "", "val_fraction": 0.0}
    limits = {"max_steps": -1, "max_epochs": 0, "max_minutes": 0.0}
    if limits.keys() & typed.keys():
        fitted |= limits
    # A rate belongs to the optimizer that it was chosen for.
    if (preset if "lr" in preset else stored).get("optimizer", "adagrad") != values["optimizer"]:
        fitted["lr"] = ADAM_LR if values["optimizer"] == "adam" else TrainConfig.lr
    return {name: value for name, value in fitted.items() if name not in typed}


def _minimum_under(maximum: int) -> int:
    return SearchConfig.min_dec_steps if maximum >= SearchConfig.max_dec_steps else maximum // 3


def _minimum_gave_way(stored: Mapping[str, Any]) -> bool:
    """Whether a checkpoint's minimum only made room for its maximum. Runs often start short and then grow."""
    if not stored.get("relax_min_dec_steps"):  # it was typed
        return False
    return stored["min_dec_steps"] == _minimum_under(stored["max_dec_steps"]) < SearchConfig.min_dec_steps
