"""Checkpoint files that cannot be read."""

from pathlib import Path

from pgbidir.errors import UserError


class DamagedCheckpoint(UserError):
    """This checkpoint is lost, but an earlier one may do."""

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
