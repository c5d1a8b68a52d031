"""The cache of models that are ready to run. Each is fetched and converted once, and then works offline."""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pgbidir.errors import UserError
from pgbidir.files import locked, remove_partials, staging, writing_to

log = logging.getLogger(__name__)

_DESCRIPTIONS = ["*.json", "*.model", "merges.txt"]  # of the network and its tokenizer; never a .py file
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # the first that the model has


def stored(name: str, convert: Callable[[Path, Path], object]) -> Path:
    """Returns the folder of a converted model, which is whole from the moment that it exists.

    Args:
        name: A folder, or else a model on the Hugging Face hub.
        convert: Takes the folder of the model's own files, and makes the converted folder.
    """
    from huggingface_hub.constants import HF_ASSETS_CACHE

    local = Path(name).expanduser()
    is_local = bool(name) and local.is_dir()
    home = Path(HF_ASSETS_CACHE, "pgbidir", _folder_key(local) if is_local else name.replace("/", "--"))
    if not is_local and not re.fullmatch(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", name):
        raise UserError(
            f"{name!r} is neither a folder nor a model's name: write it as in hf:google-t5/t5-small"
        )
    if not (ready := home / convert.__name__).is_dir():
        source = local if is_local else _downloaded(name)
        with locked(home / "lock"), writing_to(home):
            remove_partials(home)
            if not ready.is_dir():  # another command may have made it meanwhile
                log.info(f"Preparing {name} in {home}, which is done only once")
                with staging(home) as stage:
                    convert(source, stage / "model")
                    for path in (stage / "model").iterdir():
                        with path.open("r+b") as file:
                            os.fsync(file.fileno())
                    (stage / "model").rename(ready)
    return ready


def _folder_key(folder: Path) -> str:
    """Names a folder's present contents, so that a model which is trained further is converted again."""
    files = [(path.name, path.stat()) for path in sorted(folder.iterdir()) if path.is_file()]
    state = folder.resolve(), [(name, status.st_size, status.st_mtime_ns) for name, status in files]
    return f"folder--{hashlib.sha256(repr(state).encode()).hexdigest()[:16]}"


def _downloaded(name: str) -> Path:
    """The hub's client shows progress, takes turns with other processes, and keeps only whole files."""
    from huggingface_hub import snapshot_download

    log.info(f"Downloading {name} from the Hugging Face hub")
    for weights in _WEIGHTS:
        try:
            found = snapshot_download(name, allow_patterns=[*_DESCRIPTIONS, weights], ignore_patterns="*/*")
        except Exception as error:  # its own, or any of its HTTP library's
            cure = "check the name, the network and the disk; a private model needs HF_TOKEN"
            raise UserError(
                f"{name}: is no folder, and cannot be downloaded ({cause(error)}): {cure}"
            ) from error
        if any(Path(found).glob(weights)):
            break
    return Path(found)


def cause(error: Exception) -> str:
    """Shortens a library's message to fit in ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)[:200]


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Keeps its advice to programmers, and its bar for reading weights, off the user's screen."""
    from transformers.utils import logging as theirs

    level, has_bars = theirs.get_verbosity(), theirs.is_progress_bar_enabled()
    theirs.set_verbosity_error()
    theirs.disable_progress_bar()
    try:
        yield
    finally:
        theirs.set_verbosity(level)
        if has_bars:
            theirs.enable_progress_bar()
