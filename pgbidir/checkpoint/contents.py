"""What a checkpoint holds, whichever format it is in, and the error for one that cannot be read."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pgbidir.config import Config
from pgbidir.data.vocab import Vocab
from pgbidir.errors import UserError


@dataclass(frozen=True)
class Progress:
    """Where training stands. With the weights and the optimizer, it is all that resuming needs."""

    step: int = 0
    position: int = 0  # batches taken from the data
    coverage_since: int | None = None  # the step at which coverage came on
    coverage_loss: float | None = None  # its running mean
    best_loss: float | None = None  # on validation data, in this phase
    misses: int = 0  # validations since that loss
    skipped: int = 0  # steps that were not finite
    best_basis: str = ""  # that of `best_loss`
    examples: int = 0  # in the data that `position` is a place in; 0 if that is not known


@dataclass(frozen=True)
class Validation:
    loss: float
    basis: str  # the data and settings behind the loss; only losses with one basis can be compared
    data: str = ""  # the --data_path of the eval job that found it


@dataclass(frozen=True)
class Checkpoint:
    config: Config
    vocab: Vocab
    weights: dict[str, np.ndarray]
    optimizer: dict[str, np.ndarray] = field(default_factory=dict)  # by "optimizer/slot/weight"
    progress: Progress = field(default_factory=Progress)
    validation: Validation | None = None
    path: Path = field(default_factory=Path)  # where it was read from
    assumed: dict[str, str] = field(default_factory=dict)  # settings that are only a guess, and why

    def is_same_model(self, other: "Checkpoint") -> bool:
        """Says whether both could be of one run, in the course of which coverage may be added."""
        ours, theirs = (
            one.config.architecture() | {"coverage": None, "attend_first": None} for one in (self, other)
        )
        return ours == theirs and self.vocab.words == other.vocab.words


class DamagedCheckpoint(UserError):
    """Raised for a checkpoint that is lost, where an earlier one may do."""

    def __init__(
        self, path: Path, problem: str, cure: str = "copy it again, or use another checkpoint"
    ) -> None:
        super().__init__(f"{path}: {problem}: {cure}")


def refuse_lfs_pointer(path: Path) -> None:
    try:
        with path.open("rb") as file:
            head = file.read(64)
    except FileNotFoundError:
        raise DamagedCheckpoint(path, "the file is missing") from None
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror}): check its permissions") from None
    if head.startswith(b"version https://git-lfs"):
        raise DamagedCheckpoint(path, "is a Git LFS pointer, not the data", "run `git lfs pull`")
