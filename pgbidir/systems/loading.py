"""From a name or a path to a system. A new kind of system is added here, and nowhere else."""

import zipfile
from pathlib import Path

from pgbidir import bundled
from pgbidir.baselines.simple import Baseline, names_baseline
from pgbidir.checkpoint import native, tf1
from pgbidir.checkpoint.experiment import Source, load_checkpoint
from pgbidir.checkpoint.folder import KERAS_SUFFIX
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.config import Flags
from pgbidir.pretrained import PREFIX
from pgbidir.pretrained.system import Pretrained
from pgbidir.systems.system import System
from pgbidir.systems.trained import Trained


def load_system(source: Source, flags: Flags, max_bytes: int = 0) -> System:
    """Returns the system that `source` names, with `flags` on top of its own settings.

    Args:
        source: A baseline's name, `hf:NAME`, or whatever `load_checkpoint` takes.
        max_bytes: The length of `prefix` and `topiary`, if their name has none.
    """
    if isinstance(source, str) and names_baseline(source):
        return Baseline(source, flags, max_bytes)
    if isinstance(source, str) and source.startswith(PREFIX):
        return Pretrained(source, flags)
    checkpoint = load_checkpoint(source, flags["vocab_path"])
    return Trained(checkpoint, config_for_use(checkpoint, flags))


def names_no_checkpoint(name: str) -> bool:
    """Tells whether a name is that of a system which has no checkpoint, and so no experiment folder."""
    return names_baseline(name) or name.startswith(PREFIX)


def names_system(name: str) -> bool:
    """Tells a system from another tool's summaries. A checkpoint's file may have any name."""
    path = Path(name).expanduser()
    if names_no_checkpoint(name) or (name in bundled.MODELS and not path.exists()):
        return True
    if path.is_dir():
        return bool((path / "train").is_dir() or any(path.glob(f"*{native.SUFFIX}")) or tf1.newest_in(path))
    if path.suffix in (native.SUFFIX, KERAS_SUFFIX) or tf1.prefix_of(path):
        return True
    is_archive = path.is_file() and zipfile.is_zipfile(path)  # a look into a pipe would use it up
    return is_archive and zipfile.Path(path, "manifest.json").exists()
