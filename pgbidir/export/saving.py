"""From a checkpoint to the next version of a served model.

A server polls `<base>/<integer>/`, so a version must appear whole and never change.
"""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config, SearchConfig
from pgbidir.errors import UserError
from pgbidir.files import sole_writer, staging, tensorflow_writing_to, write_text, writing_to
from pgbidir.runtime import import_tensorflow
from pgbidir.search import search_name

SEARCHES = ("greedy", "beam", "backward", "bbs")

WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"
_INT32 = 2**31 - 1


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
    if config.faithful == "checked":
        raise UserError(
            "an export cannot hold the model that checks: serve it from Python, or change --faithful"
        )
    if config.tokenized:
        raise UserError("an export reads raw text: drop --tokenized, or use --tokenizer=whitespace for it")
    if config.faithful == "free" and (config.sentences or config.words or config.ratio):
        raise UserError(
            "an export sets the length only of the article's own sentences: add --faithful=shortened"
        )
    if config.selector:
        raise UserError("an export cannot hold a second model as --selector: export with --selector=")
    for name, value in config.values(SearchConfig).items():
        if isinstance(value, int) and value > _INT32:
            raise UserError(f"an export cannot hold --{name}={value}: use {_INT32} at most")
    # The graph must not fail a request, so it has no check of its own for a model that diverged.
    for name, weight in checkpoint.weights.items():
        if not np.isfinite(weight).all():
            raise UserError(f"{checkpoint.path}: its weight {name} is not finite: use an earlier checkpoint")


def _save(checkpoint: Checkpoint, config: Config, folder: Path) -> None:
    tf = import_tensorflow()
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    from pgbidir.checkpoint.restore import restore_model
    from pgbidir.export import kernels
    from pgbidir.export.regexes import check_regexes
    from pgbidir.export.signatures import signatures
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
        if "summarize" in served:
            # Loaded in Python, a signature forgets its defaults, and a function does not.
            root.summarize = served.get("query", served["summarize"]).function
        with tensorflow_writing_to(folder.parent):
            tf.saved_model.save(root, str(folder), {name: one.function for name, one in served.items()})
            path = folder / "saved_model.pb"
            saved = SavedModel.FromString(path.read_bytes())
            check_regexes(saved.meta_graphs[0].graph_def)
            _declare_rows(saved.meta_graphs[0].signature_def.values())
            path.write_bytes(saved.SerializeToString(deterministic=True))
            _write_warmup(folder, {name: one.example for name, one in served.items()})


def _declare_rows(signatures: Iterable[Any]) -> None:
    """Lists as [batch] the inputs that take a scalar too, for clients that read shapes from the metadata."""
    for signature in signatures:
        for shape in (one.tensor_shape for one in signature.inputs.values() if one.tensor_shape.unknown_rank):
            shape.unknown_rank = False
            shape.dim.add(size=-1)


def add_version(base: Path, write: Callable[[Path], None]) -> Path:
    """Has `write` fill a folder that no server looks at, and then gives that the next free number."""
    if (base / "saved_model.pb").exists():
        raise UserError(f"{base}: is one version of a model: give the folder above it as --output")
    with sole_writer(base, wait=True), staging(base) as stage, writing_to(base):
        write(stage)
        return _publish(stage, base)


def _publish(stage: Path, base: Path) -> Path:
    while True:
        numbers = (int(path.name) for path in base.iterdir() if path.name.isdecimal())
        version = base / str(max(numbers, default=0) + 1)
        try:
            return stage.rename(version)
        except OSError:
            if not os.path.lexists(version):  # else another program took that number just now
                raise


def _write_warmup(folder: Path, requests: Mapping[str, Mapping[str, Any]]) -> None:
    """Adds each signature's request, which a server runs before it takes traffic, so that none is slow."""
    tf, path = import_tensorflow(), folder / WARMUP_FILE
    path.parent.mkdir()
    # Encoded by hand, because the package that has these classes pins its own TensorFlow and gRPC.
    with tf.io.TFRecordWriter(str(path)) as writer:
        for signature, inputs in requests.items():
            request = _field(1, _field(3, signature.encode()))  # PredictRequest.model_spec.signature_name
            for name, tensor in inputs.items():
                value = tf.make_tensor_proto(tensor.numpy()).SerializeToString()
                request += _field(2, _field(1, name.encode()) + _field(2, value))  # PredictRequest.inputs
            writer.write(_field(6, _field(1, request)))  # PredictionLog.predict_log, PredictLog.request


def _field(number: int, content: bytes) -> bytes:
    """Encodes a length-delimited protobuf field."""
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
