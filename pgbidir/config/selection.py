"""The settings of the models that choose sentences."""

from dataclasses import dataclass

from pgbidir.config.setting import Section, setting


@dataclass(frozen=True, kw_only=True)
class SelectorConfig(Section, models="selects"):
    """The architecture of a model that chooses sentences."""

    selector_dim: int = setting(
        64,
        "Width of a word's state in our own selector; a sentence's is half as wide again.",
        least=2,
        needs=("--model=selector or bottom_up", lambda config: not config.model.startswith("summarunner")),
    )
