"""One file for each system. Each is a `keras.Model` that keeps the contract of `Model`.

Importing this package lets `keras.saving.load_model` open them all.
"""

import pgbidir.layers  # noqa: F401 (it starts TensorFlow quietly, before any file here imports Keras)
from pgbidir.models.base import Model
from pgbidir.models.pointer_generator import PointerGenerator

__all__ = ["Model", "PointerGenerator"]
