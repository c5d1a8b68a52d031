"""An experiment folder, as in 2017: `train/` has the latest checkpoints, `eval/` the best."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from pgbidir import bundled
from pgbidir.checkpoint import native, tf1
from pgbidir.checkpoint.contents import Checkpoint, DamagedCheckpoint
from pgbidir.checkpoint.folder import CheckpointFolder, read_any
from pgbidir.config import Config
from pgbidir.data.vocab import Vocab
from pgbidir.errors import UserError
from pgbidir.files import local_path, locked, remove_partials
from pgbidir.runtime import import_tensorflow
from pgbidir.special import SPECIAL_WORDS, UNK

if TYPE_CHECKING:
    import keras

Source: TypeAlias = "str | os.PathLike[str] | keras.Model | None"  # of a checkpoint

log = logging.getLogger(__name__)

BEFORE_COVERAGE = f"before_coverage{native.SUFFIX}"

_POLL_SECONDS = 0.5
_HEAD_START_SECONDS = 3  # for a trainer that was started in the same breath


class Experiment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.latest = CheckpointFolder(folder / "train", "model.ckpt")
        self.best = CheckpointFolder(folder / "eval", "bestmodel")
        self._lock_path = folder / "train.lock"

    @classmethod
    def named(cls, log_root: str, exp_name: str) -> Self:
        if not log_root and not exp_name:
            raise UserError("no experiment folder is named: add --log_root=FOLDER and --exp_name=NAME")
        return cls(local_path(os.path.join(log_root, exp_name)))  # noqa: PTH118 (a Path would respell a URL)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes this the one process that may write to `train/`."""
        refusal = f"{self.folder}: another process is training here: stop it, or choose another --exp_name"
        with locked(self._lock_path, refusal, seconds=1):  # `is_training` holds it for a moment
            remove_partials(self.folder)
            remove_partials(self.latest.folder)
            yield

    def is_training(self) -> bool:
        import filelock

        if not self._lock_path.exists():
            return False
        try:
            with filelock.FileLock(self._lock_path, timeout=0.3):
                return False
        except OSError as error:
            return isinstance(error, filelock.Timeout)

    def offer_best(self, checkpoint: Checkpoint) -> Path | None:
        """Keeps a validated checkpoint if no comparable one has a loss as low."""
        assert checkpoint.validation
        held = self.best_like(checkpoint, checkpoint.validation.basis)
        if held and held.validation and held.validation.loss <= checkpoint.validation.loss:
            return None
        return self.best.save(replace(checkpoint, optimizer={}), keep=2)

    def best_like(self, checkpoint: Checkpoint, basis: str) -> Checkpoint | None:
        """Returns the best, if it is of the same model as `checkpoint` and was chosen on this basis."""
        held = self._sound_best()
        is_comparable = held and held.validation and held.validation.basis == basis
        return held if held and is_comparable and held.is_same_model(checkpoint) else None

    def chosen(self, vocab_path: str = "", optimizer: bool = False) -> tuple[Checkpoint | None, str]:
        """Returns the best checkpoint or else the latest, and words that say which it is."""
        if self.best.newest() and not self._best_is_outdated():
            try:
                return self.best.load(vocab_path, optimizer), "the best on validation"
            except DamagedCheckpoint as error:
                if not self.latest.newest():
                    raise
                log.warning("%s; falling back to the latest checkpoint", error)
        return self.latest.load(vocab_path, optimizer), "the latest"

    def _sound_best(self) -> Checkpoint | None:
        """Returns the newest undamaged best. It renames damaged ones, so only their writer may call it."""
        for path in self.best.paths():
            if path.suffix == native.SUFFIX:
                try:
                    return native.read(path)
                except DamagedCheckpoint as error:
                    log.warning("%s; kept as %s", error, self.best.set_aside(path, "damaged").name)
        return None

    def _best_is_outdated(self) -> bool:
        """Says whether the best is from before coverage, or from another model that was trained here."""
        best, latest = self.best.peek(), self.latest.peek()
        if best and latest and not best.is_same_model(latest):
            return True
        return _has_coverage(self.best, best) is False and _has_coverage(self.latest, latest) is True


def _has_coverage(folder: CheckpointFolder, newest: Checkpoint | None) -> bool | None:
    """Says whether the folder's newest checkpoint has coverage, or returns None if it has no checkpoint."""
    if newest:
        return newest.progress.coverage_since is not None
    theirs = tf1.newest_in(folder.folder)
    return bool(tf1.has_coverage(theirs)) if theirs else None


def load_checkpoint(source: Source, vocab_path: str = "", optimizer: bool = False) -> Checkpoint:
    """Reads an experiment folder, a folder of checkpoints, a .pgb or .keras file, a TF1 prefix, or a model.

    `default`, `news` and `headline` are the models that ship, unless something of the user's has that name.
    None is the default.
    """
    if not isinstance(source, str | os.PathLike | None):
        import_tensorflow()
        from pgbidir.checkpoint import from_keras

        return from_keras.of_model(source)
    path = bundled.MODEL if source is None else local_path(source)
    if str(path) in bundled.MODELS and not (path.exists() or tf1.prefix_of(path)):
        path = bundled.MODELS[str(path)]
    if path.absolute() == bundled.NEWS:
        return _news()
    if path.is_dir():
        checkpoint, which = Experiment(path).chosen(vocab_path, optimizer)
        if not checkpoint:
            checkpoint, which = CheckpointFolder(path).load(vocab_path, optimizer), "the latest"
        if not checkpoint:
            raise UserError(f"{path}: holds no checkpoint: train there first, or name another folder")
        log.info("Using %s, %s", checkpoint.path, which)
        return checkpoint
    if not path.exists() and not tf1.prefix_of(path):
        raise UserError(f"{path}: no such checkpoint or experiment folder: check the path")
    return read_any(path, vocab_path, optimizer)


def _news() -> Checkpoint:
    """Returns the default's generator, with the words and the settings that it was trained with."""
    default, size = native.read(bundled.MODEL), bundled.NEWS_WORDS
    weights = {name: value for name, value in default.weights.items() if not name.startswith("selector/")}
    for name, value in weights.items():
        if len(value) == len(default.vocab):
            weights[name] = value[:size].copy()
            if value.ndim == 1:  # a projection's bias, in which the selector's further words divided [UNK]'s
                weights[name][UNK] = np.float16(np.logaddexp.reduce([value[UNK], *value[size:]]))
    unset = ("selector_threshold", "max_select_steps", "structure", "warmup_steps", "weight_decay", "dropout")
    config = default.config.replace(
        **{name: getattr(Config, name) for name in (*unset, "selector_dim")},
        **{"model": "pointer_generator", "vocab_size": size, "lr": 0.002, "batch_size": 32},
    )
    vocab = Vocab(default.vocab.words[len(SPECIAL_WORDS) : size])
    return replace(default, config=config, vocab=vocab, weights=weights, path=bundled.NEWS)


def files_of_checkpoint(path: Path) -> list[Path]:
    """Lists the files that `load_checkpoint` may read for this path. Some may not exist."""
    if not os.path.isdir(path):  # noqa: PTH112 (never raises)
        prefix = tf1.prefix_of(path)
        return tf1.files_of(prefix) if prefix else [path]
    experiment = Experiment(path)
    folders = [one for one in (experiment.best, experiment.latest) if one.newest()] or [
        CheckpointFolder(path)
    ]
    return [
        file
        for one in folders
        for found in (*one.lists(), *one.paths())
        for file in files_of_checkpoint(found)
    ]


def follow(experiment: Experiment, vocab_path: str, idle_minutes: float) -> Iterator[Checkpoint]:
    """Yields the latest checkpoint whenever it changes, until nothing has trained for `idle_minutes`."""
    seen, give_up_at, announced = None, time.monotonic() + _HEAD_START_SECONDS, False
    while True:
        # Asked first: a trainer that is gone by now has saved its last checkpoint by now.
        training = experiment.is_training()
        newest = experiment.latest.newest()
        if newest != seen and (checkpoint := experiment.latest.load(vocab_path)):
            log.info("Using %s, the latest", checkpoint.path)
            yield checkpoint
            seen, training, announced = newest, True, False
        elif not training and time.monotonic() >= give_up_at:
            break
        else:
            if not announced and (seen or training):
                log.info("Waiting for a new checkpoint, until %g minutes after training ends", idle_minutes)
                announced = True
            time.sleep(_POLL_SECONDS)
        if training:
            give_up_at = time.monotonic() + 60 * idle_minutes
    if not seen:
        raise UserError(
            f"{experiment.folder}: holds no checkpoint, and nothing is training there: check the path"
        )
