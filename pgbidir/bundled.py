"""Where the files are that ship beside the code."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def _folder(name: str) -> Path:
    """setup.py installs it inside the package; in a checkout it lies beside it."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name


PRESETS = _folder("flags")
MODEL = _folder("checkpoints") / "news.pgb"
MODEL_NAME = "default"  # wherever a checkpoint is named
