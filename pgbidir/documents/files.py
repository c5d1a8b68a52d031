"""Expands the paths, folders and globs that a user types into a list of files."""

import glob
import logging
import os
import re
from pathlib import Path

from pgbidir.documents.records import listed
from pgbidir.errors import UserError

STDIN = "-"
_NOT_DATA = re.compile(
    r"\.|~\$"  # hidden files, and Word's lock files
    r"|(readme|licen[cs]e|vocab|thumbs|desktop)(\.\w+)*$"
    r"|.*\.(png|jpe?g|gif|svg|webp|ico|bmp|tiff?|heic|mp[34]|mov|wav|css|js|woff2?|ttf)$",
    re.IGNORECASE,
)

log = logging.getLogger(__name__)


def find_files(pattern: str, count_skipped: bool = False) -> list[Path]:
    """Lists the files of a path, folder or glob, sorted. The parts of a comma list keep their order."""
    return [file for part in split_pattern(pattern) for file in _files_of(part, count_skipped)]


def find_inputs(pattern: str, count_skipped: bool = False) -> list[Path | None]:
    """Does what `find_files` does, but gives [None] for "-", which is stdin."""
    return [None] if pattern == STDIN else list(find_files(pattern, count_skipped))


def split_pattern(pattern: str) -> list[str]:
    if "," not in pattern or _matches(pattern):
        return [pattern]
    return [part.strip(" ") for part in pattern.split(",") if part.strip(" ")] or [pattern]


def names_folders(pattern: str) -> bool:
    return all(_is_folder(match) for part in split_pattern(pattern) for match in _matches(part) or [""])


def _is_folder(name: str) -> bool:
    return os.path.isdir(name)  # noqa: PTH112 (Path.is_dir raises on a name that is too long)


def _matches(pattern: str) -> list[str]:
    if "\0" in pattern:
        return []
    # The shell leaves the tilde of --flag=~/file alone.
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (Path.expanduser raises on an unknown user)
    if os.path.lexists(pattern):
        return [pattern]
    return sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 (Path.glob takes no absolute pattern)


def _files_of(pattern: str, count_skipped: bool) -> list[Path]:
    matches = _matches(pattern)
    if not matches:
        raise UserError(f"{pattern or repr(pattern)}: no such file, and no file matches it: check the path")
    # Folders beside matching files are not what `train*` means.
    files = [Path(match) for match in matches if not _is_folder(match)]
    files = files or [file for match in matches for file in _files_in(Path(match), count_skipped)]
    if not files:
        deeper = Path(pattern, "**", "*.txt")
        raise UserError(f"{pattern}: the folder holds no data files: for its subfolders, give '{deeper}'")
    return files


def _files_in(folder: Path, count_skipped: bool) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = sorted(entry.name + "/" * entry.is_dir() for entry in entries)
    except OSError as error:
        raise UserError(f"{folder}: cannot be listed ({error.strerror}): check its permissions") from None
    skipped = {name for name in names if name.endswith("/") or _NOT_DATA.match(name)}
    if skipped and count_skipped:
        share, shown = f"{len(skipped)} of {len(names)}", listed(sorted(skipped))
        log.warning(f"{folder}: skipped {share} entries ({shown}): name one to read it")
    return [folder / name for name in names if name not in skipped]
