"""Scoring by the real ROUGE-1.5.5 script, on files that pyrouge lays out.

Only pyrouge's static methods are used: making a `Rouge155` writes settings into the home folder, and its
`evaluate` leaves temporary folders behind and lets the script write to the terminal.
"""

import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pgbidir.errors import UserError
from pgbidir.metrics.rouge import METRICS, Score

_SCRIPT = "ROUGE-1.5.5.pl"
_STOP_WORDS = "data/smart_common_words.txt"
_EXCEPTIONS = "data/WordNet-2.0.exc.db"
_DEBIAN_PACKAGES = {"XML::Parser": "libxml-parser-perl", "XML::DOM": "libxml-dom-perl", "DB_File": "perl"}

# Of pyrouge's defaults, those that bear on ROUGE-1, -2 and -L. -d prints each summary's score; the script's
# own bootstrap goes unread, so -r keeps it short.
_OPTIONS = ("-a", "-m", "-n", "2", "-d", "-r", "10")
_SCORE_LINE = re.compile(r"^1 ROUGE-([12L]) Eval (\d+)\.1 R:(\S+) P:(\S+) F:(\S+)$", re.MULTILINE)

# pyrouge lists the whole reference folder once for each summary, so one large run takes quadratic time.
_SUMMARIES_PER_RUN = 250


def check_perl_rouge(folder: Path) -> None:
    """Raises UserError unless the script in `folder` can run and give the published scores."""
    if importlib.util.find_spec("pyrouge") is None:
        raise UserError("--rouge=perl needs the pyrouge package; run `pip install pyrouge`.")
    if shutil.which("perl") is None:
        raise UserError("--rouge=perl needs perl, which is not on PATH; install it, or drop --rouge=perl.")
    for name in (_SCRIPT, _STOP_WORDS):
        if not (folder / name).is_file():
            raise UserError(f"{folder / name} is missing; set --rouge_dir to a whole copy of ROUGE-1.5.5.")
    for module, package in _DEBIAN_PACKAGES.items():
        # The script looks for modules in its own folder too.
        if _perl(f"-I{folder}", f"-M{module}", "-e1").returncode:
            raise UserError(
                f"{_SCRIPT} needs the Perl module {module}; "
                f"run `apt-get install {package}` or `cpan {module}`."
            )
    _check_exceptions(folder / _EXCEPTIONS)


def score_with_perl(
    predictions: Sequence[str], references: Sequence[Sequence[str]], folder: Path, max_bytes: int = 0
) -> list[dict[str, Score]]:
    """Gives each article's scores as `pgbidir.metrics.rouge.score` does, but from the script."""
    check_perl_rouge(folder)
    starts = range(0, len(predictions), _SUMMARIES_PER_RUN)
    parts = [slice(start, start + _SUMMARIES_PER_RUN) for start in starts]
    folder, options = folder.absolute(), [*_OPTIONS, *(["-b", str(max_bytes)] if max_bytes else [])]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = pool.map(lambda part: _run(predictions[part], references[part], folder, options), parts)
        return [scores for run in runs for scores in run]


def _check_exceptions(database: Path) -> None:
    cure = "build it from data/WordNet-2.0-Exceptions, as docs/evaluation.md shows"
    if not database.is_file():
        raise UserError(f"The exception database {database} is missing; {cure}.")
    count = "tie my %words, 'DB_File', $ARGV[0], O_RDONLY or exit 1; print scalar keys %words"
    result = _perl("-MDB_File", "-e", count, "--", str(database))
    if result.returncode:
        raise UserError(f"This perl cannot open the exception database {database}; delete it and {cure}.")
    if result.stdout == "0":
        raise UserError(f"The exception database {database} is empty, which lowers every score; {cure}.")


def _run(
    predictions: Sequence[str], references: Sequence[Sequence[str]], folder: Path, options: Sequence[str]
) -> list[dict[str, Score]]:
    with tempfile.TemporaryDirectory(prefix="pgbidir-rouge-") as scratch:
        settings = _lay_out(predictions, references, Path(scratch))
        result = _perl(str(folder / _SCRIPT), "-e", str(folder / "data"), *options, settings, cwd=scratch)
    lines = _SCORE_LINE.findall(result.stdout)
    if result.returncode or len(lines) != len(METRICS) * len(predictions):
        cause = (result.stderr.strip() or "it did not print every score").splitlines()[-1]
        raise UserError(f"{folder / _SCRIPT} failed ({cause}); mend that copy, or drop --rouge=perl.")
    scores: list[dict[str, Score]] = [{} for _ in predictions]
    for order, number, recall, precision, f1 in lines:
        scores[int(number) - 1][f"rouge{order}"] = Score(float(precision), float(recall), float(f1))
    return scores


def _lay_out(predictions: Sequence[str], references: Sequence[Sequence[str]], scratch: Path) -> str:
    """Writes the summaries as the script reads them, and returns the name of the file that lists them."""
    from pyrouge import Rouge155

    def write(name: str, summary: str) -> None:
        (scratch / name).write_bytes(Rouge155.convert_text_to_rouge_format(summary).encode(errors="replace"))

    for index, (prediction, own) in enumerate(zip(predictions, references, strict=True)):
        write(f"{index:06d}_decoded", prediction)
        for number, reference in enumerate(own):
            write(f"{index:06d}_reference{number}", reference)
    settings = scratch / "settings.xml"
    Rouge155.write_config_static(scratch, r"(\d+)_decoded", scratch, "#ID#_reference", str(settings), 1)
    # pyrouge puts the folder's path into XML unescaped, so the script is run there and needs none.
    settings.write_bytes(settings.read_bytes().replace(f"ROOT>{scratch}<".encode(), b"ROOT>.<"))
    return settings.name


def _perl(*arguments: str, cwd: str | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["perl", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        cwd=cwd,
    )
