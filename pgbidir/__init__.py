"""Summaries of an article's own sentences, and pointer-generators with a forward and a backward decoder.

The public API is the flags, the names in `__all__`, and `pgbidir.layers` and `pgbidir.models`. Every other
submodule is internal.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pgbidir import layers, models
    from pgbidir.api import export_model, score, support
    from pgbidir.config import Config
    from pgbidir.documents.document import Block, Document
    from pgbidir.documents.reading import read
    from pgbidir.errors import UserError
    from pgbidir.registry import (
        register_attention,
        register_cell,
        register_metric,
        register_model,
        register_pointer,
    )
    from pgbidir.summarizer import Summarizer
    from pgbidir.summary import Summary
    from pgbidir.training.entry import train
    from pgbidir.training.keras_api import create_model, load_model, make_dataset, save_checkpoint

__version__ = "0.1.0"

_HOMES = {
    "api": "export_model score support",
    "config": "Config",
    "documents.document": "Block Document",
    "documents.reading": "read",
    "errors": "UserError",
    "summarizer": "Summarizer",
    "registry": "register_attention register_cell register_metric register_model register_pointer",
    "summary": "Summary",
    "training.entry": "train",
    "training.keras_api": "create_model load_model make_dataset save_checkpoint",
}
__all__ = sorted(name for names in _HOMES.values() for name in names.split())


def __getattr__(name: str) -> Any:
    # Imported on first use, so that --help does not wait for them.
    if name in ("layers", "models"):
        return import_module(f"pgbidir.{name}")
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"pgbidir.{home}"), name)
    raise AttributeError(f"module 'pgbidir' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "layers", "models"})


# A program that has Keras already pays nothing for this, and `keras.saving.load_model` then knows our models.
if hasattr(sys.modules.get("keras"), "backend") and sys.modules["keras"].backend.backend() == "tensorflow":
    import_module("pgbidir.models")
