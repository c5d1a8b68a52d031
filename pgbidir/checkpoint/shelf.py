"""One folder's series of checkpoints."""

import logging
from dataclasses import dataclass
from pathlib import Path

from pgbidir.checkpoint import native, tf1
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.damage import DamagedCheckpoint
from pgbidir.files import write_text, writing_to

log = logging.getLogger(__name__)

# The order of saving, which step numbers cannot give: --restore_best_model turns them back.
_LIST = "checkpoints.txt"


@dataclass(frozen=True)
class Shelf:
    folder: Path
    stem: str = "model.ckpt"

    def paths(self) -> list[Path]:
        """Newest first. A TF1 checkpoint comes after ours, which can only have continued it."""
        ours = self._listed() or sorted(self.folder.glob(f"[!.]*{native.SUFFIX}"), key=tf1.step_in_name)
        theirs = tf1.newest_in(self.folder)
        return [*reversed(ours), *([theirs] if theirs else [])]

    def newest(self) -> Path | None:
        return next(iter(self.paths()), None)

    def load(self, vocab_path: str = "", optimizer: bool = False) -> Checkpoint | None:
        """The newest that can be read, or None if there is none at all."""
        paths, damage = self.paths(), []
        for path in paths:
            try:
                checkpoint = read_any(path, vocab_path, optimizer)
            except DamagedCheckpoint as error:
                if self.paths() != paths:  # a trainer cleared it away after saving a newer one
                    return self.load(vocab_path, optimizer)
                damage.append(error)
            else:
                for skipped in damage:
                    log.warning("%s; falling back to %s", skipped, path.name)
                return checkpoint
        if damage:
            raise damage[0]
        return None

    def save(self, checkpoint: Checkpoint, keep: int, suffix: str = "") -> Path:
        """Adds one, then removes all but the last `keep` that this shelf saved."""
        path = self.folder / f"{self.stem}-{checkpoint.progress.step}{suffix}{native.SUFFIX}"
        listed = [*(other for other in self._listed() if other != path), path]
        native.write(checkpoint, path)
        self._list(listed[-keep:])
        with writing_to(self.folder):
            for old in listed[:-keep]:
                old.unlink(missing_ok=True)
        return path

    def set_aside_after(self, sound: Path) -> None:
        """Renames the damaged checkpoints that are newer, so that training does not replace them."""
        paths = self.paths()
        with writing_to(self.folder):
            for path in paths[: paths.index(sound)]:
                path.rename(f"{path}.damaged")

    def _listed(self) -> list[Path]:
        try:
            names = (self.folder / _LIST).read_text(errors="replace").splitlines()
        except OSError:
            return []
        # Only names that this shelf could have written: what is listed is deleted in its turn.
        saved = {path.name: path for path in self.folder.glob(f"*{native.SUFFIX}")}
        return [saved[name] for name in names if name in saved]

    def _list(self, paths: list[Path]) -> None:
        write_text(self.folder / _LIST, "".join(f"{path.name}\n" for path in paths), durable=True)


def read_any(path: Path, vocab_path: str = "", optimizer: bool = False) -> Checkpoint:
    """One checkpoint, ours or TF1's."""
    if prefix := tf1.prefix_of(path):
        return tf1.read(prefix, vocab_path, optimizer)
    return native.read(path, optimizer=optimizer)
