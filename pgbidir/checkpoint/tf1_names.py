"""The whole map between our weights and the 2017 code's variables."""

import re

import numpy as np

_DECODER = "seq2seq/decoder/attention_decoder"

NAMES = {
    "embedding/embeddings": "seq2seq/embedding/embedding",
    "encoder/forward/kernel": "seq2seq/encoder/bidirectional_rnn/fw/lstm_cell/kernel",
    "encoder/forward/bias": "seq2seq/encoder/bidirectional_rnn/fw/lstm_cell/bias",
    "encoder/backward/kernel": "seq2seq/encoder/bidirectional_rnn/bw/lstm_cell/kernel",
    "encoder/backward/bias": "seq2seq/encoder/bidirectional_rnn/bw/lstm_cell/bias",
    "forward/bridge_c/kernel": "seq2seq/reduce_final_st/w_reduce_c",
    "forward/bridge_c/bias": "seq2seq/reduce_final_st/bias_reduce_c",
    "forward/bridge_h/kernel": "seq2seq/reduce_final_st/w_reduce_h",
    "forward/bridge_h/bias": "seq2seq/reduce_final_st/bias_reduce_h",
    "forward/input/kernel": f"{_DECODER}/Linear/Matrix",
    "forward/input/bias": f"{_DECODER}/Linear/Bias",
    "forward/cell/kernel": f"{_DECODER}/lstm_cell/kernel",
    "forward/cell/bias": f"{_DECODER}/lstm_cell/bias",
    "forward/attention/w_h": f"{_DECODER}/W_h",
    "forward/attention/v": f"{_DECODER}/v",
    "forward/attention/w_c": f"{_DECODER}/coverage/w_c",
    "forward/attention/query/kernel": f"{_DECODER}/Attention/Linear/Matrix",
    "forward/attention/query/bias": f"{_DECODER}/Attention/Linear/Bias",
    "forward/pointer/kernel": f"{_DECODER}/calculate_pgen/Linear/Matrix",
    "forward/pointer/bias": f"{_DECODER}/calculate_pgen/Linear/Bias",
    "forward/output/kernel": f"{_DECODER}/AttnOutputProjection/Linear/Matrix",
    "forward/output/bias": f"{_DECODER}/AttnOutputProjection/Linear/Bias",
    "forward/projection/kernel": "seq2seq/output_projection/w",
    "forward/projection/bias": "seq2seq/output_projection/v",
}
STEP = "global_step"

# The 2017 code applies these two as 1x1 convolutions, whose kernels have leading axes of size 1.
_LEADING_AXES = {"forward/attention/w_h": 2, "forward/attention/w_c": 3}
_TRANSPOSED = "forward/projection/kernel"  # [H, V] there, and [V, H] here

ACCUMULATOR = "adagrad/accumulator/"
_OURS = {theirs: ours for ours, theirs in NAMES.items()}
_OURS |= {f"{theirs}/Adagrad": ACCUMULATOR + ours for ours, theirs in NAMES.items()} | {STEP: STEP}


def our_name(variable: str) -> str | None:
    """A weight's or an accumulator's name here. TensorFlow 1.0 called an LSTM's variables otherwise."""
    variable = re.sub(r"lstm_cell/biases\b", "lstm_cell/bias", variable)
    return _OURS.get(re.sub(r"lstm_cell/weights\b", "lstm_cell/kernel", variable))


def in_our_shape(name: str, array: np.ndarray) -> np.ndarray:
    name = name.removeprefix(ACCUMULATOR)
    return array.T.copy() if name == _TRANSPOSED else array.reshape(array.shape[_LEADING_AXES.get(name, 0) :])


def in_their_shape(name: str, array: np.ndarray) -> np.ndarray:
    return array.T if name == _TRANSPOSED else array.reshape((1,) * _LEADING_AXES.get(name, 0) + array.shape)
