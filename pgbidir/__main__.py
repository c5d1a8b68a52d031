"""`python -m pgbidir` is the command line."""

import sys

from pgbidir.cli import main

if __name__ == "__main__":
    sys.exit(main())
