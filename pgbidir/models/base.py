"""The contract between a model and the rest: training, checkpoints, searches and the export see only this."""

import math
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NoReturn, Self

import keras
import numpy as np
import tensorflow as tf

# Keras has no public way to seed a weight by its name, or to number layers afresh. So this module uses its
# `global_state` and a weight's `_initializer`, and setup.py caps its version.
from keras.src.backend.common import global_state

from pgbidir.config import MODEL_SIZES, Config
from pgbidir.data.examples import Batch
from pgbidir.data.vocab import Vocab
from pgbidir.errors import UserError
from pgbidir.layers.kernels import PLAIN, TUNED, Kernels
from pgbidir.special import SPECIAL_WORDS

Figures = dict[str, tf.Tensor]  # a batch's losses and other measurements: scalars, by name


class Model(keras.Model):
    """A summarization model. It is built, and has its first weights, as soon as it is made.

    Every subclass defines three methods:

    - `build` makes and builds the layers, from `self.config`.
    - `outputs_for(batch, coverage)` runs them on a training batch.
    - `losses_for(batch, outputs, training, coverage)` turns those outputs into figures.

    A model that generates also has `embed`, `encode_for_search` and `decoders`, as `PointerGenerator` does.
    One that selects has `score_sentences`, as `SentenceSelector` does. Its `register_model` entry says which.

    Args:
        config: the settings.
        vocab: the words behind the ids. A `.keras` file keeps them.
        kernels: how the costly parts are computed; by default as `config.tuned` says.
        dtype: a Keras dtype policy; by default the one that `config.precision` names, or else the global one.
    """

    def __init__(
        self, config: Config, vocab: Vocab | None = None, kernels: Kernels | None = None, **kwargs: Any
    ) -> None:
        if config.precision == "mixed_bfloat16":
            kwargs["dtype"] = config.precision
        super().__init__(**{"name": config.model, "autocast": False} | kwargs)
        self.config, self.vocab, self.kernels = config, vocab, kernels or (TUNED if config.tuned else PLAIN)
        # In a stateless scope, Keras draws the weights' values only as the scope ends.
        with _building_under(self.dtype_policy), keras.StatelessScope():
            self.build(None)
            _require_room(self)
            for name, weight in self.named_weights().items():
                weight._initializer = _seeded(weight._initializer, f"{config.seed}/{name}")
        self.seed_dropout(0)  # for `fit`; Keras would take the seeds from Python's global generator

    def outputs_for(self, batch: Batch, coverage: bool) -> dict[str, Any]:
        """Returns tensors [B, ...], or tuples of them, by name, in the order of their computation."""
        raise NotImplementedError

    def losses_for(self, batch: Batch, outputs: dict[str, Any], training: bool, coverage: bool) -> Figures:
        """Returns `total`, which training lowers, `loss`, which it shows, and any others for TensorBoard.

        Each is a sum over rows divided by `batch.examples`, so that the parts of a batch add up.
        """
        raise NotImplementedError

    def figures(self, batch: Batch, training: bool, coverage: bool, fed: Any = None, **given: Any) -> Figures:
        """Takes a batch to its losses, as our own loop does. `coverage` is off in a first phase.

        With `fed` [B, 2, T], the decoders read those words, and are still scored on the targets.
        Other arguments go to `call`.
        """
        inputs = batch if fed is None else batch._replace(targets=fed)
        outputs = self(inputs, training=training, coverage=coverage, **given)
        return self._penalized(batch, outputs, training, coverage)

    def call(self, batch: Any, training: bool = False, coverage: bool | None = None) -> dict[str, Any]:
        """Returns `outputs_for` a batch of ours, or one of `make_dataset`'s."""
        return self.outputs_for(_as_batch(batch), self.config.coverage if coverage is None else coverage)

    def compile(self, *args: Any, jit_compile: bool | str = "auto", **kwargs: Any) -> None:
        """As Keras's, but on one device `auto` has XLA compile the tuned kernels, even on a CPU."""
        if jit_compile == "auto" and not kwargs.get("run_eagerly"):
            jit_compile = self.kernels.tuned and self.distribute_strategy.num_replicas_in_sync == 1
        super().compile(*args, jit_compile=jit_compile, **kwargs)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Restores a `.keras` file's optimizer, which Keras leaves to a model that has its own `compile`."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        if self.optimizer:
            self.optimizer.build(self.trainable_variables)

    def compute_loss(
        self, x: Any, y: Any = None, y_pred: Any = None, sample_weight: Any = None, training: bool = True
    ) -> tf.Tensor:
        """Gives `fit` and `evaluate` the model's own loss, so `compile` needs none."""
        batch, replica = _as_batch(x), tf.distribute.get_replica_context()
        if replica.num_replicas_in_sync > 1:  # Keras adds up their gradients, so each divides by all the rows
            examples, tokens = replica.all_reduce("SUM", [batch.examples, batch.tokens])
            batch = batch._replace(examples=examples, tokens=tokens)
        return self._penalized(batch, y_pred, training, self.config.coverage)["total"]

    def export(self, filepath: Any, *args: Any, **kwargs: Any) -> NoReturn:
        """Keras would export only `call`, which scores a training batch and cannot summarize."""
        raise UserError(
            "model.export() cannot hold the tokenizer and the search: "
            f"call pgbidir.export_model(model, {str(filepath)!r})"
        )

    def as_graph(self, function: Callable) -> Callable:
        """Makes `function` a graph. On the tuned path, XLA compiles it once for each shape of its input."""
        return tf.function(function, jit_compile=self.kernels.tuned, autograph=False)

    def seed_dropout(self, step: int) -> None:
        """Makes the next random draws a function of the seed and `step`, so that resuming repeats them."""
        weights = set(map(id, self.weights))
        for index, state in enumerate(one for one in self.variables if id(one) not in weights):
            state.assign([_number(f"{self.config.seed}/{index}/{step}"), 0])

    def named_weights(self) -> dict[str, keras.Variable]:
        """Returns the weights by the names that checkpoints use, such as `forward/attention/w_h`."""
        return {weight.path.removeprefix(f"{self.path}/"): weight for weight in self.weights}

    def all_layers(self) -> list[keras.Layer]:
        """Returns the layers at every depth, each once, and the model itself first."""
        found, waiting = {}, [self]
        while waiting:
            if id(layer := waiting.pop()) not in found:
                found[id(layer)] = layer
                parts = keras.tree.flatten(list(vars(layer).values()))
                waiting += [part for part in parts if isinstance(part, keras.Layer)]
        return list(found.values())

    def coverage_weights(self) -> list[keras.Variable]:
        """Returns the weights that only `--coverage` adds. They start at zero, and so change nothing."""
        return []

    def search_weights(self) -> list[keras.Variable]:
        """Returns weights of one shape that only a search reads. Training ends by tuning them as one."""
        return []

    def values(self) -> dict[str, np.ndarray]:
        return {name: weight.numpy() for name, weight in self.named_weights().items()}

    def assign(self, values: Mapping[str, np.ndarray]) -> None:
        weights = self.named_weights()
        for name, value in values.items():
            weights[name].assign(value)

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "dtype": self.dtype_policy.name,
            "settings": self.config.of_model() | {"tuned": self.kernels.tuned},
            "words": self.vocab and list(self.vocab.words[len(SPECIAL_WORDS) :]),
            "tags": self.vocab and {kind: list(tags) for kind, tags in self.vocab.tags.items()},
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        vocab = None if config["words"] is None else Vocab(config["words"], config["tags"])
        return cls(Config(**config["settings"]), vocab, name=config["name"], dtype=config["dtype"])

    def get_build_config(self) -> None:
        """Tells Keras that a model needs no building after `from_config`."""

    def _penalized(self, batch: Batch, outputs: dict[str, Any], training: bool, coverage: bool) -> Figures:
        """Adds what Keras regularizers ask for to the total."""
        figures = self.losses_for(batch, outputs, training, coverage)
        share = tf.math.count_nonzero(batch.target_lengths, dtype=tf.float32) / batch.examples
        penalties = [share * tf.cast(penalty, tf.float32) for penalty in self.losses]
        return figures | {"total": tf.add_n([figures["total"], *penalties])}


def _as_batch(rows: Any) -> Batch:
    """Keras takes only tensors that have a row for each example, so `make_dataset` leaves out the others."""
    if isinstance(rows, Batch):
        return rows
    lengths = tf.cast(rows["target_lengths"], tf.float32)
    counts = {"examples": tf.reduce_sum(tf.sign(lengths)), "tokens": tf.reduce_sum(lengths)}
    return Batch(**rows, **counts, shortlist=tf.zeros([0], tf.int32))


def _require_room(model: Model) -> None:
    """Refuses weights that are larger than the machine's memory, before any is drawn."""
    needed = 4 * sum(math.prod(weight.shape) for weight in model.weights)
    if hasattr(os, "sysconf") and needed > os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"):
        global_state.set_global_attribute("uninitialized_variables", [])  # or Keras would still draw them
        raised = [name for name in MODEL_SIZES if getattr(model.config, name) > getattr(Config, name)]
        raise UserError(
            f"the weights alone need {needed / 1e9:,.0f} GB, more memory than this machine has: "
            f"lower --{' or --'.join(raised or MODEL_SIZES[:3])}"
        )


def _seeded(initializer: Any, name: str) -> Any:
    """Gives each weight's own initializer a seed by name, so that a new layer changes no other."""
    settings = initializer.get_config() if isinstance(initializer, keras.Initializer) else {}
    is_unseeded = "seed" in settings and settings["seed"] is None
    return initializer.from_config(settings | {"seed": _number(name)}) if is_unseeded else initializer


def _number(text: str) -> int:
    return zlib.crc32(text.encode()) >> 1


@contextmanager
def _building_under(policy: keras.DTypePolicy) -> Iterator[None]:
    """Gives the layers that are made in here the model's policy, and numbers the unnamed ones afresh.

    Keras would count on from the last model's, and a checkpoint's names would then fit no second model. It
    keeps both settings for each thread.
    """
    before, numbers = keras.config.dtype_policy(), global_state.get_global_attribute("object_name_uids")
    keras.config.set_dtype_policy(policy)
    global_state.set_global_attribute("object_name_uids", None)
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
        global_state.set_global_attribute("object_name_uids", numbers)
