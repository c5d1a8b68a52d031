"""Times pgbidir, and each peer that is named, on the same examples."""

import argparse
import json
import shlex
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.bench import Bench, Peer
from benchmarks.machine import describe_machine, memory_gigabytes
from benchmarks.processes import Caps, Failure
from benchmarks.rows import NAMES, Rows
from benchmarks.sizes import SIZES
from benchmarks.table import HEADING
from benchmarks.workload import Workload
from pgbidir.errors import UserError


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 1 if a row could not be measured."""
    parser = _parser()
    options = parser.parse_args(arguments)
    size, machine = SIZES[options.size], describe_machine()
    if options.bilinear:
        size = replace(size, settings=size.settings | {"attention": "bilinear"})
    with tempfile.TemporaryDirectory(prefix="pgbidir-speed-") as folder:
        try:
            peers = _peers(options)
            workload = Workload(options.data_path, options.vocab_path, size, Path(folder))
        except UserError as error:
            parser.error(str(error))
        caps = Caps(options.cap_seconds, options.cap_gigabytes)
        bench = Bench(workload, caps, options.repeats or size.repeats)
        rows = Rows(bench, peers, options.checkpoint, options.only or NAMES)
        return _report(rows, machine | {"size": options.size + ", bilinear" * options.bilinear}, options.json)


def _report(rows: Rows, setting: dict[str, str], as_json: bool) -> int:
    """Lines are printed as they come; beside JSON they go to stderr."""
    table = sys.stderr if as_json else sys.stdout
    print("; ".join(f"{name}: {value}" for name, value in setting.items()), HEADING, sep="\n", file=table)
    lines, failures = [], {}
    for name, row in rows.chosen().items():
        try:
            for line in row():
                print(line, file=table, flush=True)
                lines.append({"row": name} | line.as_json())
        except Failure as failure:
            print(f"{name}: not measured: {failure}", file=table, flush=True)
            failures[name] = str(failure)
    if as_json:
        print(json.dumps({"setting": setting, "lines": lines, "failures": failures}))
    return 1 if failures else 0


def _peers(options: argparse.Namespace) -> list[Peer]:
    if bool(options.see_python) != bool(options.see_code):
        raise UserError("--see_python and --see_code need each other: give both")
    if options.bilinear and options.see_python:
        raise UserError("the 2017 code has no bilinear attention: drop --bilinear or --see_python")
    opennmt = {
        "flags": ["-global_attention", "general"] * options.bilinear + shlex.split(options.opennmt_flags)
    }
    see = {"code": options.see_code}
    peers = [
        Peer("OpenNMT-py", "opennmt", options.opennmt_python, job=opennmt),
        Peer("the 2017 code", "see", options.see_python, slow=True, job=see),
    ]
    for peer in peers:
        if not peer.python and any(name.startswith(peer.driver) for name in options.only):
            raise UserError(f"--only names a row of {peer.name}: add --{peer.driver}_python")
    return [peer for peer in peers if peer.python]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--data_path", required=True, help="articles with summaries, in any form that pgbidir reads")
    add("--vocab_path", required=True, type=Path, help="a file of `word count` lines")
    add("--opennmt_python", default="", help="the Python of an environment with OpenNMT-py")
    add("--opennmt_flags", default="", help="its training flags to change, such as '-hidden_size 512'")
    add("--bilinear", action="store_true", help="give pgbidir and OpenNMT-py bilinear attention")
    add("--see_python", default="", help="the Python of an environment with TensorFlow 1.15")
    add("--see_code", default="", help="the folder of the 2017 code's port to Python 3")
    add("--checkpoint", default="", help="a trained bidirectional model, for the bbs and self_critical rows")
    add("--only", default=(), type=_row_names, help=f"rows, joined by commas: {', '.join(NAMES)}")
    add("--size", default="full", choices=SIZES, help="full is See et al.'s; tiny shows that it all runs")
    add("--repeats", type=_count, help="timings in each median")
    add("--cap_seconds", default=600, type=float, help="a process is stopped after this long")
    add("--cap_gigabytes", default=round(memory_gigabytes() / 2), type=float, help="or at this much memory")
    add("--json", action="store_true", help="print the results as JSON")
    return parser


def _row_names(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in NAMES]:
        raise argparse.ArgumentTypeError(f"there is no row {unknown[0]!r}: choose from {', '.join(NAMES)}")
    return names


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


if __name__ == "__main__":
    sys.exit(main())
