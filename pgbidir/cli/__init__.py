"""The command line: `pgbidir MODE FLAGS`, `python -m pgbidir` or `python run_summarization.py`."""

import io
import json
import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from pgbidir import __version__
from pgbidir.cli.modes import MODULES
from pgbidir.cli.parsing import help_text, parse
from pgbidir.errors import UserError
from pgbidir.runtime import own_process
from pgbidir.terminal import LogHandler

_HELP = {"-h", "-help", "--help", "--helpshort", "--helpfull"}


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 when done, 2 for the user's mistake. Our own faults raise, and so give 1."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a copied word may lie outside the locale
    log = logging.getLogger("pgbidir")
    before = log.handlers, log.propagate, log.level
    log.handlers, log.propagate = [LogHandler()], False
    try:
        _run(arguments, log)
    except UserError as error:
        return _refuse(str(error))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `| head`; Python would complain again when it flushes at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        # Told by name, because TensorFlow may not have been imported.
        if not isinstance(error, MemoryError) and type(error).__name__ != "ResourceExhaustedError":
            raise
        return _refuse("out of memory: raise --accumulate, or lower --decode_batch_size or --max_enc_steps")
    finally:
        log.handlers, log.propagate = before[:2]
        log.setLevel(before[2])
    return 0


def _run(arguments: list[str], log: logging.Logger) -> None:
    if not arguments or _HELP & set(arguments):
        print(help_text([argument for argument in arguments if argument not in _HELP]), flush=True)
        return
    if "--version" in arguments:
        print(f"pgbidir {__version__}")
        return
    command, flags = parse(arguments)
    log.setLevel(logging.WARNING if command.quiet else logging.INFO)
    flags.warn_of_unread()
    own_process(tf32=flags["precision"] == "tf32")
    run = resolve_name(f"pgbidir.cli.modes.{MODULES[command.mode]}:run_{command.mode}")
    for result in run(command, flags):
        print(json.dumps(result.values) if command.json else result.as_text(), flush=True)


def _refuse(message: str) -> int:
    print("error: " + " ".join(message.splitlines()), file=sys.stderr)
    return 2
