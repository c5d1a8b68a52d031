"""A setting: a dataclass field with a default, a help text and limits."""

import dataclasses
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from pgbidir.errors import UserError

T = TypeVar("T")


def setting(
    default: T,
    help: str,
    *,
    least: float | None = None,
    most: float | None = None,
    above: float | None = None,
    choices: Iterable[str] = (),
) -> T:
    limits = {"help": help, "least": least, "most": most, "above": above, "choices": choices}
    return dataclasses.field(default=default, metadata=limits)


@dataclass(frozen=True, kw_only=True)
class Section:
    def __post_init__(self) -> None:
        for field in settings_of(type(self)):
            check(field, getattr(self, field.name))


def settings_of(section: type[Section]) -> list[dataclasses.Field]:
    return [field for field in dataclasses.fields(section) if "help" in field.metadata]


def check(field: dataclasses.Field, value: Any) -> None:
    limits, kind = field.metadata, type(field.default)
    if type(value) not in ((int, float) if kind is float else (kind,)):
        wanted = f"of type {kind.__name__}"
    elif kind is float and not math.isfinite(value):
        wanted = "a finite number"
    elif limits["choices"] and value not in limits["choices"]:
        wanted = "one of " + ", ".join(limits["choices"])
    elif limits["least"] is not None and value < limits["least"]:
        wanted = f"at least {limits['least']}"
    elif limits["above"] is not None and value <= limits["above"]:
        wanted = f"more than {limits['above']}"
    elif limits["most"] is not None and value > limits["most"]:
        wanted = f"at most {limits['most']}"
    else:
        return
    raise UserError(f"--{field.name}={value!r} is not possible: it must be {wanted}")
