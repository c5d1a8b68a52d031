"""Settings, as frozen dataclasses that check themselves. Each field is also a flag.

A part of the program asks for the section that it needs, such as `ModelConfig`; `Config` is all of them.
`Flags` holds what a user asked for, and resolves it to a `Config`.
"""

from pgbidir.config.resolver import Config, Flags, parse_settings
from pgbidir.config.sections import (
    DEFAULT_EPOCHS,
    FEATURE_DIMS,
    TAG_KINDS,
    CorpusConfig,
    LocalConfig,
    ModelConfig,
    NetworkConfig,
    ReadConfig,
    ScheduleConfig,
    SearchConfig,
    TextConfig,
    TrainConfig,
)
from pgbidir.config.setting import Section, setting, settings_of

__all__ = [
    "DEFAULT_EPOCHS",
    "FEATURE_DIMS",
    "TAG_KINDS",
    "Config",
    "CorpusConfig",
    "Flags",
    "LocalConfig",
    "ModelConfig",
    "NetworkConfig",
    "ReadConfig",
    "ScheduleConfig",
    "SearchConfig",
    "Section",
    "TextConfig",
    "TrainConfig",
    "parse_settings",
    "setting",
    "settings_of",
]
