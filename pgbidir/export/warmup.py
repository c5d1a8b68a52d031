"""The request that a server runs before it takes traffic, so that the first real one is not slow."""

from pathlib import Path

import tensorflow as tf

WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"
ARTICLE = 'The harbour reopened on Monday. "Ferries (all six) will run," said its master, Ada Quillon.'


def write_warmup(folder: Path) -> None:
    path = folder / WARMUP_FILE
    path.parent.mkdir()
    with tf.io.TFRecordWriter(str(path)) as writer:
        writer.write(_prediction_log("serving_default", "article", [ARTICLE]))


def _prediction_log(signature: str, name: str, rows: list[str]) -> bytes:
    """Encoded here, because the package that has these classes pins its own TensorFlow and gRPC."""
    model_spec = _field(3, signature.encode())  # ModelSpec.signature_name
    entry = _field(1, name.encode()) + _field(2, tf.make_tensor_proto(rows).SerializeToString())
    request = _field(1, model_spec) + _field(2, entry)  # PredictRequest.model_spec and .inputs
    return _field(6, _field(1, request))  # PredictionLog.predict_log, PredictLog.request


def _field(number: int, content: bytes) -> bytes:
    """A length-delimited protobuf field."""
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)
