"""The settings of the models that choose sentences."""

from dataclasses import dataclass

from pgbidir.config.setting import Section


@dataclass(frozen=True, kw_only=True)
class SelectorConfig(Section, models="selects"):
    """The architecture of a model that chooses sentences."""
