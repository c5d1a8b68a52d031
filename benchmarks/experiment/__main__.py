"""Trains See et al.'s model and Al-Sabahi et al.'s two, decodes them, and tabulates the paper's claims.

Any other flag is one of --mode=train, and goes on top of every preset. Run the command again to resume it,
or twice at once to share the work.
"""

import argparse
import logging
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.experiment import plan
from benchmarks.experiment.lab import Lab
from benchmarks.experiment.plot import plot_losses
from benchmarks.experiment.tables import as_markdown
from pgbidir.cli.parsing import parse
from pgbidir.errors import UserError
from pgbidir.files import write_text
from pgbidir.terminal import LogHandler


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.experiment", description=__doc__, allow_abbrev=False
    )
    parser.add_argument("--test_path", required=True, help="the test set, read like the training data")
    parser.add_argument(
        "--test_target_path", default="", help="its summaries, if they are in a parallel file"
    )
    parser.add_argument("--output", required=True, type=Path, help="the folder for the runs and the results")
    parser.add_argument("--tuning_examples", default=500, type=int, help="of --val_path; 0 is all")
    options, rest = parser.parse_known_args(arguments)
    try:
        flags = parse(rest)[1].typed
        if not flags.keys() >= {"data_path", "val_path"}:
            raise UserError("the experiment needs --data_path and --val_path: add them")
        if "max_steps" in flags and "coverage_steps" not in flags:
            raise UserError("--max_steps alone would leave no coverage phase: add --coverage_steps")
        test = {"data_path": options.test_path, "target_path": options.test_target_path}
        lab = Lab(options.output, flags, test, options.tuning_examples)
        results = plan.run(lab)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    runs = {label: lab.checkpoint(system) for label, system in results.runs.items()}
    plot_losses(runs, options.output / "losses.png")
    write_text(options.output / "results.md", tables := as_markdown(results))
    print(tables)
    return 0


if __name__ == "__main__":
    logging.getLogger("pgbidir").addHandler(LogHandler())
    logging.getLogger("pgbidir").setLevel(logging.INFO)
    sys.exit(main())
