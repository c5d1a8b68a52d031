"""A server polls `<base>/<integer>/`, so a version must appear whole and never change."""

import os
import shutil
import uuid
from collections.abc import Callable
from pathlib import Path

from pgbidir.errors import UserError
from pgbidir.files import make_folder, writing_to


def add_version(base: Path, write: Callable[[Path], None]) -> Path:
    """`write` fills a folder that no server looks at, which then takes the next free number."""
    if (base / "saved_model.pb").exists():
        raise UserError(f"{base}: is one version of a model: give the folder above it as --output")
    partial = base / f".{uuid.uuid4().hex}.partial"
    make_folder(partial)
    try:
        with writing_to(base):
            write(partial)
            return _publish(partial, base)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _publish(partial: Path, base: Path) -> Path:
    while True:
        numbers = (int(path.name) for path in base.iterdir() if path.name.isdecimal())
        version = base / str(max(numbers, default=0) + 1)
        try:
            return partial.rename(version)
        except OSError:
            if not os.path.lexists(version):  # else another export took that number just now
                raise
