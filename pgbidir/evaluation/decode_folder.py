"""The folder of summaries that the 2017 code writes with `--mode=decode --single_pass`.

    reference/000000_reference.txt    one sentence a line, with no newline at the end
    reference/000000_reference_2.txt  a second reference, under a name that 2017 scripts pass over
    decoded/000000_decoded.txt
    ROUGE_results.txt

Nothing is escaped: the 2017 code's `make_html_safe` returns its text unchanged.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count, takewhile
from pathlib import Path

from pgbidir.errors import UserError
from pgbidir.evaluation.scoring import Scores
from pgbidir.files import remove_partials, rename, write_text

RESULTS_FILE = "ROUGE_results.txt"
SETTINGS_FILE = "settings.json"  # ours alone
_KINDS = ("decoded", "reference")


def is_decode_folder(folder: Path) -> bool:
    return (folder / "decoded").is_dir() or (folder / "reference").is_dir()


def is_unfinished(folder: Path) -> bool:
    return (folder / SETTINGS_FILE).exists() and not (folder / RESULTS_FILE).exists()


def article_files(folder: Path) -> list[Path]:
    """Lists the summaries and references, and no other file that lies among them."""
    found = (path for kind in _KINDS for path in sorted((folder / kind).glob("*.txt")))
    return [path for path in found if re.fullmatch(rf"\d{{6,}}_{path.parent.name}(_\d+)?\.txt", path.name)]


def files_in(folder: Path) -> list[Path]:
    """Lists all that a decoding has written. The settings come first."""
    return [*filter(Path.exists, (folder / SETTINGS_FILE, folder / RESULTS_FILE)), *article_files(folder)]


def undecoded(folder: Path, count: int) -> list[int]:
    return [index for index in range(count) if not decoded_path(folder, index).exists()]


def reference_path(folder: Path, index: int, number: int = 1) -> Path:
    suffix = f"_{number}" if number > 1 else ""
    return folder / "reference" / f"{index:06d}_reference{suffix}.txt"


def decoded_path(folder: Path, index: int) -> Path:
    return folder / "decoded" / f"{index:06d}_decoded.txt"


def write_summary(folder: Path, index: int, decoded: str, references: Sequence[str]) -> None:
    """Writes one article's files. The summary goes last, so that an interrupted run shows."""
    for stale in list(_further_references(folder, index)):
        stale.unlink()
    for number, reference in enumerate(references or [""], start=1):
        _write(reference_path(folder, index, number), reference)
    _write(decoded_path(folder, index), decoded)


def write_results(folder: Path, scores: Scores) -> None:
    _write(folder / RESULTS_FILE, scores.as_2017_text())
    for kind in _KINDS:
        for unused in (folder / kind).glob(_retired(Path("*.txt")).name):
            unused.unlink()


def retire(path: Path) -> None:
    """Hides an earlier decoding's file. Its successor takes over its permissions, or follows its link."""
    rename(path, _retired(path))


def clear_partials(folder: Path) -> None:
    remove_partials(folder, [SETTINGS_FILE, RESULTS_FILE, _retired(Path(RESULTS_FILE)).name])
    for kind in _KINDS:
        remove_partials(folder / kind)


def _retired(path: Path) -> Path:
    return path.with_name(f".{path.name}.retired")


def _write(path: Path, text: str) -> None:
    if (earlier := _retired(path)).exists():
        write_text(earlier, text)
        rename(earlier, path)
    else:
        write_text(path, text)


def read_folder(folder: Path) -> tuple[list[str], list[list[str]]]:
    """Returns the summaries, and each one's references, in the order of their numbers."""
    indices = range(_count_articles(folder))
    decoded = [_read_text(decoded_path(folder, index)) for index in indices]
    paths = ([reference_path(folder, index), *_further_references(folder, index)] for index in indices)
    return decoded, [[_read_text(path) for path in own] for own in paths]


def _further_references(folder: Path, index: int) -> Iterator[Path]:
    return takewhile(Path.exists, (reference_path(folder, index, number) for number in count(2)))


def _count_articles(folder: Path) -> int:
    """Counts the folder's articles, and refuses it if one is missing a file."""
    if not is_decode_folder(folder):
        raise UserError(
            f"{folder} has no decoded/ and reference/; give a folder that --mode=decode --single_pass wrote."
        )
    decoded, referenced = _indices(folder, "decoded"), _indices(folder, "reference")
    if not decoded | referenced:
        raise UserError(f"{folder} holds no summaries; run --mode=decode --single_pass again.")
    last = max(decoded | referenced)
    for index in range(last + 1):
        if index not in decoded or index not in referenced:
            missing = reference_path(folder, index) if index in decoded else decoded_path(folder, index)
            cause = "decoding stopped part-way" if index == last else f"the files run on to {last:06d}"
            raise UserError(f"{missing} is missing ({cause}); decode again, or copy the whole folder.")
    return last + 1


def _indices(folder: Path, kind: str) -> set[int]:
    names = (re.fullmatch(rf"(\d{{6,}})_{kind}\.txt", path.name) for path in (folder / kind).glob("*.txt"))
    return {int(name[1]) for name in names if name}


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8")
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 at byte {error.start}; convert it, or decode again.") from error
    except OSError as error:
        raise UserError(f"Cannot read {path} ({error.strerror}); make it a readable file.") from error
