"""One file for each system. Each is a `keras.Model` that keeps the contract of `Model`.

Importing this package lets `keras.saving.load_model` open them all.
"""

import pgbidir.layers  # noqa: F401 (it starts TensorFlow quietly, before any file here imports Keras)
from pgbidir.models.abs import ABS, ABSPlus
from pgbidir.models.base import Model
from pgbidir.models.bottom_up import BottomUp
from pgbidir.models.intra_attention import IntraAttention
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.models.selector import SentenceSelector
from pgbidir.models.summarunner import AbstractiveSummaRuNNer, SummaRuNNer
from pgbidir.selecting.network import SelectorScores

__all__ = [
    "ABS",
    "ABSPlus",
    "AbstractiveSummaRuNNer",
    "BottomUp",
    "IntraAttention",
    "Model",
    "PointerGenerator",
    "SelectorScores",
    "SentenceSelector",
    "SummaRuNNer",
]
