"""From a checkpoint to the next version of a served model."""

import tempfile
from pathlib import Path

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config
from pgbidir.errors import UserError
from pgbidir.export.versions import add_version
from pgbidir.files import write_text
from pgbidir.runtime import import_tensorflow
from pgbidir.search import search_name

SEARCHES = ("greedy", "beam", "backward", "bbs")


def export(checkpoint: Checkpoint, config: Config, base: Path) -> Path:
    """Writes the next free version under `base`, and returns its folder."""
    _check(checkpoint, config)
    return add_version(base, lambda folder: _save(checkpoint, config, folder))


def _check(checkpoint: Checkpoint, config: Config) -> None:
    if search_name(config, config.bidirectional) not in SEARCHES:
        raise UserError(f"an export cannot do --search={config.search}: use one of {', '.join(SEARCHES)}")
    if config.tag_kinds:
        raise UserError(
            f"{checkpoint.path}: reads {' and '.join(config.tag_kinds)} tags, and an export has no tagger to "
            "make them: serve it from Python, or train with --features=tf,idf"
        )
    if config.tokenized:
        raise UserError("an export reads raw text: drop --tokenized, or use --tokenizer=whitespace for it")
    if config.faithful == "free" and (config.sentences or config.words or config.ratio):
        raise UserError(
            "an export sets the length only of the article's own sentences: add --faithful=shortened"
        )
    if config.selector:
        raise UserError("an export cannot hold a second model as --selector: export with --selector=")
    # The graph must not fail a request, so it has no check of its own for a model that diverged.
    for name, weight in checkpoint.weights.items():
        if not np.isfinite(weight).all():
            raise UserError(f"{checkpoint.path}: its weight {name} is not finite: use an earlier checkpoint")


def _save(checkpoint: Checkpoint, config: Config, folder: Path) -> None:
    tf = import_tensorflow()
    from pgbidir.checkpoint.restore import restore_model
    from pgbidir.export import kernels
    from pgbidir.export.signatures import signatures
    from pgbidir.export.warmup import write_warmup
    from pgbidir.export.words import Words

    # A server's processor may have no bfloat16, and clients know the states as float32.
    exact = config.replace(precision="float32") if config.precision == "mixed_bfloat16" else config
    model = restore_model(checkpoint, exact, kernels.SERVING)
    words = Words(checkpoint.vocab)
    with tempfile.TemporaryDirectory() as scratch:
        listed = Path(scratch) / "vocab.txt"
        write_text(listed, "".join(f"{word}\n" for word in checkpoint.vocab.words))
        # Only what hangs from the root is saved. The graphs need the layers' weights, not the layers.
        root = tf.Module()
        root.weights = [weight.value for weight in model.weights]
        root.table, root.vocab = words.table, tf.saved_model.Asset(str(listed))
        served = signatures(model, words, config)
        if (
            "summarize" in served
        ):  # loaded in Python, a signature forgets its defaults, and a function does not
            root.summarize = served["summarize"]
        try:
            tf.saved_model.save(root, str(folder), served)
        except (tf.errors.ResourceExhaustedError, tf.errors.PermissionDeniedError) as error:
            raise OSError(error.message) from error  # how TensorFlow reports a full or closed disk
    write_warmup(folder)
