"""Settings, as frozen dataclasses that check themselves. Each field is also a flag.

A part of the program asks for the section that it needs, such as `ModelConfig`; `Config` is all of them.
`Flags` holds what a user asked for, and resolves it to a `Config`.
"""

from pgbidir.config.model import FEATURE_DIMS, MODEL_SIZES, TAG_KINDS, ModelConfig, NetworkConfig
from pgbidir.config.resolver import Config, Flags, parse_settings
from pgbidir.config.setting import Section, setting, settings_of
from pgbidir.config.summary import SearchConfig, TextConfig
from pgbidir.config.training import (
    DEFAULT_EPOCHS,
    CorpusConfig,
    LocalConfig,
    ReadConfig,
    ScheduleConfig,
    TrainConfig,
)
