"""The 2017 code's entry point; the installed `pgbidir` command is the same program."""

import sys

from pgbidir.cli import main

if __name__ == "__main__":
    sys.exit(main())
