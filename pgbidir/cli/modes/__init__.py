"""A module for each --mode. Its `run(command, typed)` yields the results to print."""
