"""pgbidir as a Keras library: models for `compile` and `fit`, their data, and their checkpoints."""

import itertools
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pgbidir.checkpoint import native
from pgbidir.checkpoint.experiment import Experiment, load_checkpoint
from pgbidir.checkpoint.from_keras import of_model, vocab_of
from pgbidir.checkpoint.restore import restore_model
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.config import Flags
from pgbidir.data.corpus import load_corpus
from pgbidir.data.dataset import Dataset
from pgbidir.errors import UserError
from pgbidir.files import local_path, sole_writer
from pgbidir.models import Model
from pgbidir.runtime import import_tensorflow
from pgbidir.training.entry import Pairs, save_pairs
from pgbidir.training.preparation import prepare
from pgbidir.training.step import fresh_model

tf = import_tensorflow()

PathLike = str | os.PathLike[str]


def load_model(path: PathLike | None = None, **settings: Any) -> Model:
    """Returns a trained model as a `keras.Model`, under Keras's global dtype policy.

    Args:
        path: An experiment folder, a checkpoint, a `.keras` file or a TF1 prefix;
            by default, the model that ships.
        **settings: Flags, such as `dropout=0.2`.

    Example:
        model = pgbidir.load_model(dropout=0.2)
        model.compile(keras.optimizers.AdamW(1e-3))
        model.fit(pgbidir.make_dataset(model, pairs), epochs=3)
    """
    checkpoint = load_checkpoint(path, os.fspath(settings.get("vocab_path", "")))
    config = config_for_use(checkpoint, settings)
    return restore_model(checkpoint, config, dtype=None)


def create_model(data: PathLike | Pairs, **settings: Any) -> Model:
    """Returns a new `keras.Model`, as `--mode=train` would make it, with its vocabulary from `data`.

    Args:
        data: What `--data_path` takes, or pairs as `pgbidir.train` takes them.
        **settings: Flags, such as `preset="small"` or `attention="local"`.
    """
    with tempfile.TemporaryDirectory(prefix="pgbidir-") as scratch:
        flags = Flags(settings | {"data_path": _path_of(data, scratch)}, mode="train")
        job, initial = prepare(flags, Experiment(Path(scratch)))
    return fresh_model(initial, job, dtype=None)


def make_dataset(model: Model, data: PathLike | Pairs, shuffle: bool = True, **settings: Any) -> Any:
    """Returns a `tf.data.Dataset` of one epoch's batches, for the model's `fit`, `evaluate` or `predict`.

    A batch is a dict of `source` [B, S], `source_lengths` [B], `source_features` [B, S, F], `targets`
    [B, 2, T], `target_lengths` [B] and `labels` [B, S, L]. All batches have one shape, so that a step is
    compiled once: rows with a target length of 0 fill the last, and count in no loss.

    Args:
        model: It gives the vocabulary, the tokenizer and the lengths.
        data: What `--data_path` takes, or pairs as `pgbidir.train` takes them.
        shuffle: Whether each epoch has a new order. Without it, the rows are in the data's order.
        **settings: Flags for the data, such as `batch_size=32` or `tokenized=True`.
    """
    config = Flags(settings).resolve(model.config.of_model()).fitted(shortlist=0, accumulate=1)
    scratch = tempfile.TemporaryDirectory(prefix="pgbidir-")
    corpus = load_corpus(_path_of(data, scratch.name), config.target_path, config, Path(scratch.name))
    dataset, epochs = Dataset(corpus, vocab_of(model), config), itertools.count()
    dataset.buckets = dataset.buckets[-1:]

    def arrays(number: int) -> dict[str, np.ndarray]:
        first = number % dataset.batches_per_epoch * config.batch_size
        batch = (
            dataset.batch(number) if shuffle else dataset.batch_of(dataset.rows[first:][: config.batch_size])
        )
        return {name: array for name, array in batch._asdict().items() if array.ndim and name != "shortlist"}

    # The default argument keeps the folder of tokens for as long as this function lives.
    def epoch(scratch: Any = scratch) -> Iterator[dict[str, np.ndarray]]:
        first = next(epochs) * dataset.batches_per_epoch
        return map(arrays, range(first, first + dataset.batches_per_epoch))

    specs = {name: tf.TensorSpec(array.shape, array.dtype) for name, array in arrays(0).items()}
    batches = tf.data.Dataset.from_generator(epoch, output_signature=specs)
    return batches.apply(tf.data.experimental.assert_cardinality(dataset.batches_per_epoch)).prefetch(2)


def save_checkpoint(model: Model, path: PathLike) -> None:
    """Writes the model to a `.pgb` file, which `Summarizer.load`, `--checkpoint` and `--init_from` take."""
    if Path(path).suffix != native.SUFFIX:
        raise UserError(f"{path}: is not a checkpoint's name: end it with {native.SUFFIX}")
    with sole_writer(file := local_path(path), is_file=True):
        native.write(of_model(model), file)


def _path_of(data: PathLike | Pairs, scratch: str) -> str:
    return os.fspath(data) if isinstance(data, str | os.PathLike) else save_pairs(Path(scratch), "data", data)
