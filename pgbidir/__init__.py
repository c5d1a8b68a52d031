"""Pointer-generator summarization with a forward and a backward decoder.

The public API is the flags and the names in `__all__`; every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pgbidir.config import Config
    from pgbidir.errors import UserError
    from pgbidir.inference.summarizer import Summarizer
    from pgbidir.summary import Summary
    from pgbidir.training.entry import train

__version__ = "0.1.0"
__all__ = ["Config", "Summarizer", "Summary", "UserError", "train"]

_HOMES = {
    "Config": "config",
    "Summarizer": "inference.summarizer",
    "Summary": "summary",
    "UserError": "errors",
    "train": "training.entry",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that --help does not wait for them.
    if name not in _HOMES:
        raise AttributeError(f"module 'pgbidir' has no attribute {name!r}")
    return getattr(import_module(f"pgbidir.{_HOMES[name]}"), name)
