"""Declaring a setting: a dataclass field with a default, a help text, limits, and who reads it."""

import dataclasses
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, TypeVar

from pgbidir.errors import UserError

T = TypeVar("T")

ALL_MODES = "train eval decode summarize prepare score compare convert export"
MODEL_MODES = "train eval decode summarize compare convert export"
SEARCH_MODES = "train decode summarize compare convert export"  # train and convert store them for later
DATA_MODES = "train eval decode summarize prepare score compare"

_INT64 = 2**63 - 1  # the limit of a whole number that has none of its own


def setting(
    default: T,
    help: str,
    *,
    least: float | None = None,
    most: float | None = None,
    above: float | None = None,
    choices: Iterable[str] = (),
    modes: str | None = None,
    models: str | None = None,
    needs: tuple[str, Callable[[Any], object]] | None = None,
) -> T:
    """Declares a field of a `Section`, which is also a flag. Help and warnings follow from the last three.

    Args:
        default: Gives the type too. Older checkpoints get it, so it must be the behaviour that they had.
        modes: The modes that read it, as in "train eval". Its section's, unless given.
        models: What a model must do to read it: "generates" or "selects" (see `registry.Entry`), or "" for
            any. Its section's, unless given.
        needs: What else it takes to have an effect, in words and as a test of the `Config`, as in
            `("--coverage", lambda config: config.coverage)`.
    """
    limits = {"help": help, "least": least, "most": most, "above": above, "choices": choices, "needs": needs}
    readers = {name: value for name, value in {"modes": modes, "models": models}.items() if value is not None}
    return dataclasses.field(default=default, metadata=limits | readers)


@dataclass(frozen=True, kw_only=True)
class Section:
    """A group of settings that checks itself. `class A(Section, modes="train")` says who reads them."""

    def __init_subclass__(cls, modes: str = MODEL_MODES, models: str = "") -> None:
        for field in vars(cls).values():
            if isinstance(field, dataclasses.Field):
                field.metadata = MappingProxyType({"modes": modes, "models": models, **field.metadata})

    def __post_init__(self) -> None:
        for field in settings_of(type(self)):
            check(field, getattr(self, field.name))


def settings_of(section: type[Section]) -> list[dataclasses.Field]:
    return [field for field in dataclasses.fields(section) if "help" in field.metadata]


def modes_of(field: dataclasses.Field) -> list[str]:
    return field.metadata["modes"].split()


def check(field: dataclasses.Field, value: Any) -> None:
    limits, kind = field.metadata, type(field.default)
    if type(value) not in ((int, float) if kind is float else (kind,)):
        wanted = f"of type {kind.__name__}"
    elif kind is float and not abs(value) <= sys.float_info.max:
        wanted = "a finite number"
    elif limits["choices"] and value not in limits["choices"]:
        wanted = "one of " + ", ".join(limits["choices"])
    elif limits["least"] is not None and value < limits["least"]:
        wanted = f"at least {limits['least']}"
    elif limits["above"] is not None and value <= limits["above"]:
        wanted = f"more than {limits['above']}"
    elif limits["most"] is not None and value > limits["most"]:
        wanted = f"at most {limits['most']}"
    elif limits["most"] is None and kind is int and value > _INT64:
        wanted = f"at most {_INT64}"
    else:
        return
    raise UserError(f"--{field.name}={value!r} is not possible: it must be {wanted}")
