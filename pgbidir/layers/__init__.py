"""The Keras layers that models are made of. Subclass a part and register it, and a flag can name it.

Shapes: B articles, S source positions, T summary steps, E embedding width, H hidden width, A memory width
(H or 2H), V vocabulary, M sentences, W positions in a window. A decoder works on N = B * K rows: K hypotheses
for each article (1 in training).

Activations have the dtype policy's compute type. Probabilities and their logarithms are always float32.
"""

from pgbidir.runtime import import_tensorflow

import_tensorflow()

from pgbidir.layers.attention import Attention, HierarchicalAttention, LocalAttention, Memory  # noqa: E402
from pgbidir.layers.cells import GRU, LSTM, Cell  # noqa: E402
from pgbidir.layers.decoder import Decoder, DecoderOutputs, DecoderState  # noqa: E402
from pgbidir.layers.encoder import Encoder, EncoderOutputs  # noqa: E402
from pgbidir.layers.pointer import SoftPointer, SwitchingPointer  # noqa: E402
from pgbidir.layers.projection import Projection  # noqa: E402

__all__ = [
    "GRU",
    "LSTM",
    "Attention",
    "Cell",
    "Decoder",
    "DecoderOutputs",
    "DecoderState",
    "Encoder",
    "EncoderOutputs",
    "HierarchicalAttention",
    "LocalAttention",
    "Memory",
    "Projection",
    "SoftPointer",
    "SwitchingPointer",
]
