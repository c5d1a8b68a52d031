"""Settings, as frozen dataclasses that check themselves. Each field is also a flag.

A part of the program asks for the section that it needs, such as `ModelConfig`; `Config` is all of them.
"""

from pgbidir.config.layering import Config, parse_settings, section_of, unknown_flag, with_preset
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
    "section_of",
    "setting",
    "settings_of",
    "unknown_flag",
    "with_preset",
]
