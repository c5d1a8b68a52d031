"""From a Keras model, in memory or in a `.keras` file, to a checkpoint. Importing this starts TensorFlow."""

import json
import zipfile
from pathlib import Path

from pgbidir.checkpoint import native
from pgbidir.checkpoint.contents import Checkpoint, DamagedCheckpoint, Progress, refuse_lfs_pointer
from pgbidir.checkpoint.restore import new_model
from pgbidir.config import Config
from pgbidir.data.vocab import Vocab
from pgbidir.errors import NotText, UserError
from pgbidir.models import Model
from pgbidir.registry import MODELS

_MAKE_ONE = "make it with pgbidir.create_model or pgbidir.load_model"


def of_model(model: object, path: Path = Path("the model")) -> Checkpoint:
    """Returns a copy of the model's present weights, with its settings and vocabulary."""
    if not isinstance(model, Model):
        raise NotText(f"a {type(model).__name__} is neither a path nor a model of ours: {_MAKE_ONE}")
    _require_registered(type(model).__name__, model.config, path)
    config = Config(**model.config.of_model())
    progress = Progress(coverage_since=0 if config.coverage else None)
    return Checkpoint(config, vocab_of(model), model.values(), progress=progress, path=path)


def vocab_of(model: Model) -> Vocab:
    if model.vocab is None:
        raise UserError(f"the model has no vocabulary: {_MAKE_ONE}")
    return model.vocab


def read(path: Path) -> Checkpoint:
    """Reads a `.keras` file. Unlike Keras's loader, it never lets the file choose a class to run."""
    refuse_lfs_pointer(path)
    try:
        with zipfile.ZipFile(path) as archive:
            described = json.loads(archive.read("config.json"))
        saved = described["config"]
        if not saved.get("words"):
            raise UserError(f"{path}: is not a model of ours with its vocabulary: {_MAKE_ONE}")
        settings = {name: value for name, value in saved["settings"].items() if name != "tuned"}
        config = native.stored_config(settings, path)
        _require_registered(described["class_name"], config, path)
        model = new_model(config, Vocab(saved["words"], saved["tags"]))
        model.load_weights(path)
    except UserError:
        raise
    except native.UNREADABLE as error:
        cause = str(error).partition("\n")[0]
        raise DamagedCheckpoint(path, f"cut off, damaged or not a .keras file ({cause})") from error
    return of_model(model, path)


def _require_registered(class_name: str, config: Config, path: Path) -> None:
    """A checkpoint names its class only by --model, so any other would silently run as that one."""
    if class_name != MODELS.load(config.model).__name__:
        raise UserError(
            f"{path}: is a {class_name}, which --model={config.model} does not name: decorate its class with "
            "pgbidir.register_model(NAME), and make it with model=NAME"
        )
