"""The command line: `pgbidir MODE FLAGS`, `python -m pgbidir` or `python run_summarization.py`."""

import errno
import io
import json
import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from pgbidir import __version__, bundled
from pgbidir.cli.help import full_help, short_help
from pgbidir.cli.modes import MODULES
from pgbidir.cli.parsing import mode_in, parse
from pgbidir.config import MODEL_SIZES, Flags
from pgbidir.config.resolver import SETTINGS
from pgbidir.errors import UserError
from pgbidir.runtime import own_process
from pgbidir.terminal import LogHandler

_HELP = {"-h", "-help", "--help", "--helpshort", "--helpfull"}
_DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# The flags that memory grows with. The first of each are those to lower if none was raised.
_TRAINING_SIZES = ("batch_size", "max_enc_steps", "max_dec_steps", "max_select_steps", *MODEL_SIZES)
_SEARCH_SIZES = ("decode_batch_size", "max_enc_steps", "max_dec_steps", "beam_size")


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 when done, 2 for the user's mistake. Our own faults raise, and so give 1."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file or a pipe gets UTF-8. A terminal keeps its own encoding, which may lack a copied word.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    log = logging.getLogger("pgbidir")
    before = log.handlers, log.propagate, log.level
    log.handlers, log.propagate = [LogHandler()], False
    try:
        _run(arguments, log)
    except UserError as error:
        return _refuse(str(error))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `| head`
        pass
    except OSError as error:  # the writers of results name their own files, so this is a scratch file
        if error.errno not in _DISK_IS_FULL:
            raise
        place = error.filename or "a temporary file"
        return _refuse(f"{place}: cannot be written ({error.strerror}): free space, or set TMPDIR")
    finally:
        log.handlers, log.propagate = before[:2]
        log.setLevel(before[2])
    return 0


def _run(arguments: list[str], log: logging.Logger) -> None:
    is_demo = arguments[:1] == ["demo"]
    if is_demo:
        arguments = ["summarize", str(bundled.ARTICLE), *arguments[1:]]
    if not arguments or _HELP & set(arguments):
        mode = mode_in([argument for argument in arguments if argument not in _HELP])
        _print(full_help(mode) if "--helpfull" in arguments else short_help("demo" if is_demo else mode))
        return
    if "--version" in arguments:
        _print(f"pgbidir {__version__}")
        return
    command, flags = parse(arguments)
    log.setLevel(logging.WARNING if command.quiet else logging.INFO)
    flags.warn_of_unread()
    if is_demo:
        article = bundled.ARTICLE.read_text(encoding="utf-8")
        log.info("%s\nThe summary of that article follows. For your own: pgbidir summarize FILE\n", article)
    own_process(tf32=flags["precision"] == "tf32")
    run = resolve_name(f"pgbidir.cli.modes.{MODULES[command.mode]}:run_{command.mode}")
    try:
        for result in run(command, flags):
            _print(json.dumps(result.values) if command.json else result.as_text())
    except Exception as error:
        # Told by name, because TensorFlow may not have been imported.
        if not isinstance(error, MemoryError) and type(error).__name__ != "ResourceExhaustedError":
            raise
        raise UserError(f"out of memory: {_to_save_memory(flags)}") from error


def _to_save_memory(flags: Flags) -> str:
    """Advises lowering the sizes that this command has raised, or else the mode's usual ones."""
    if flags.mode in ("prepare", "score", "convert", "export"):
        return "close other programs, or use a machine with more"
    sizes = _TRAINING_SIZES if flags.mode in ("train", "eval") else _SEARCH_SIZES
    names = [name for name in sizes if flags[name] > SETTINGS[name].default] or sizes[:2]
    advice = "lower " + " or ".join(f"--{name}" for name in names)
    return advice + ", or raise --accumulate" * ("batch_size" in names)


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:
        # Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, ConnectionError) or error.errno == errno.EINVAL:  # the second is Windows's
            raise BrokenPipeError from error
        cure = "free space, or " * (error.errno in _DISK_IS_FULL) + "redirect it elsewhere"
        raise UserError(f"stdout: cannot be written ({error.strerror}): {cure}") from error


def _refuse(message: str) -> int:
    print("error: " + " ".join(message.splitlines()), file=sys.stderr)
    return 2
