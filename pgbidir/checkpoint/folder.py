"""A folder's series of checkpoints: saving the next, clearing old ones away, and loading the newest."""

import itertools
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pgbidir.checkpoint import native, tf1
from pgbidir.checkpoint.contents import Checkpoint, DamagedCheckpoint
from pgbidir.errors import UserError
from pgbidir.files import rename, write_text, writing_to
from pgbidir.runtime import import_tensorflow

log = logging.getLogger(__name__)

KERAS_SUFFIX = ".keras"

# The order of saving, which step numbers cannot give: --restore_best_model turns them back.
_LIST = "checkpoints.txt"
_NAME = re.compile(r"[\w.]{1,40}-\d\w{0,60}\.pgb")


@dataclass(frozen=True)
class CheckpointFolder:
    folder: Path
    stem: str = "model.ckpt"

    def paths(self) -> list[Path]:
        """Lists the newest first. A TF1 checkpoint comes after ours, which can only have continued it."""
        ours = self._listed() or sorted(self.folder.glob(f"[!.]*{native.SUFFIX}"), key=tf1.step_in_name)
        theirs = tf1.newest_in(self.folder)
        return [*reversed(ours), *([theirs] if theirs else [])]

    def lists(self) -> list[Path]:
        """Names the files that say which checkpoint is the newest."""
        return [self.folder / name for name in (_LIST, *tf1.STATE_FILES)]

    def newest(self) -> Path | None:
        return next(iter(self.paths()), None)

    def load(self, vocab_path: str = "", optimizer: bool = False) -> Checkpoint | None:
        """Returns the newest that can be read, or None if there is none at all."""
        checkpoint, damage = self._first(lambda path: read_any(path, vocab_path, optimizer))
        if damage and not checkpoint:
            raise damage[0]
        for skipped in damage:
            log.warning("%s; falling back to %s", skipped, checkpoint and checkpoint.path.name)
        return checkpoint

    def peek(self) -> Checkpoint | None:
        """Returns the newest .pgb file that can be read, without its arrays."""
        return self._first(lambda path: native.read(path, weights=False, optimizer=False))[0]

    def save(self, checkpoint: Checkpoint, keep: int = 0, suffix: str = "") -> Path:
        """Adds a checkpoint, then removes all but the last `keep` that were saved here; 0 keeps them all."""
        name = f"{self.stem}-{checkpoint.progress.step}{suffix}"
        path = _unused(lambda number: self.folder / f"{name}{number}{native.SUFFIX}")
        listed = [*self._listed(), path]
        # Listed before it exists and until it is gone, so that no kill leaves a file that is never cleared.
        self._list(listed)
        try:
            native.write(checkpoint, path)
            with writing_to(self.folder):
                for old in listed[:-keep]:
                    # Windows cannot delete what eval has open. It stays listed, and goes at the next save.
                    with suppress(PermissionError):
                        old.unlink(missing_ok=True)
        finally:
            self._tidy_list()
        return path

    def set_aside(self, path: Path, reason: str) -> Path:
        """Gives a checkpoint a name under which it is neither loaded nor cleared away."""
        new = _unused(lambda number: Path(f"{path}.{reason}{number}"))
        with writing_to(self.folder):
            rename(path, new)
        self._tidy_list()
        return new

    def set_aside_after(self, sound: Path) -> None:
        """Sets aside the damaged checkpoints that are newer than `sound`."""
        for path in itertools.takewhile(lambda path: path != sound, self.paths()):
            if path.suffix == native.SUFFIX:
                log.info("Kept the damaged checkpoint as %s", self.set_aside(path, "damaged"))

    def _first(self, read: Callable[[Path], Checkpoint]) -> tuple[Checkpoint | None, list[DamagedCheckpoint]]:
        """Returns the newest that `read` manages, and what is wrong with those that are newer."""
        paths = self.paths()
        damage: list[DamagedCheckpoint] = []
        for path in paths:
            try:
                return read(path), damage
            except UserError as error:
                if self.paths() != paths:  # a trainer cleared it away after saving a newer one
                    return self._first(read)
                if not isinstance(error, DamagedCheckpoint):
                    raise
                damage.append(error)
        return None, damage

    def _listed(self) -> list[Path]:
        while True:
            names = self._names()
            paths = [path for name in names if (path := self.folder / name).is_file()]
            if names == self._names():  # otherwise a trainer may have replaced them all meanwhile
                return paths

    def _names(self) -> list[str]:
        try:
            names = (self.folder / _LIST).read_text(errors="replace").splitlines()
        except OSError:
            return []
        # Only names that `save` could have written: what is listed is deleted in its turn.
        return [name for name in dict.fromkeys(names) if _NAME.fullmatch(name)]

    def _tidy_list(self) -> None:
        """Drops the names that have no file, lest a file of the user's by that name be taken for ours."""
        with suppress(UserError):  # a full disk: readers pass over those names anyway
            self._list(self._listed())

    def _list(self, paths: list[Path]) -> None:
        write_text(self.folder / _LIST, "".join(f"{path.name}\n" for path in paths), durable=True)


def _unused(named: Callable[[str], Path]) -> Path:
    """Returns the first of `named("")`, `named("_2")`, ... that would replace nothing."""
    numbers = itertools.chain([""], (f"_{n}" for n in itertools.count(2)))
    return next(path for path in map(named, numbers) if not path.exists())


def read_any(path: Path, vocab_path: str = "", optimizer: bool = False) -> Checkpoint:
    """Reads one checkpoint, ours, Keras's or TF1's."""
    if path.suffix == KERAS_SUFFIX:
        import_tensorflow()
        from pgbidir.checkpoint import from_keras

        return from_keras.read(path)
    if prefix := tf1.prefix_of(path):
        return tf1.read(prefix, vocab_path, optimizer)
    return native.read(path, optimizer=optimizer)
