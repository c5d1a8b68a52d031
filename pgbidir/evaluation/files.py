"""Result files: UTF-8 with "\\n" on every platform, and one-line errors."""

from pathlib import Path

from pgbidir.errors import UserError


def write_text(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="replace"))
    except OSError as error:
        raise UserError(f"Cannot write {path} ({error.strerror}); choose a writable folder.") from error


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 at byte {error.start}; convert it, or decode again.") from error
    except OSError as error:
        raise UserError(f"Cannot read {path} ({error.strerror}); make it a readable file.") from error
