"""A module for each --mode. Its `run(command, flags)` yields the results to print."""
