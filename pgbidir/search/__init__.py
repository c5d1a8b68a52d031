"""Searches for the best summary, in NumPy, over the `step` function of any decoder."""

from pgbidir.search.seam import Direction, Hypothesis, Problem, State, Step, Trace
from pgbidir.search.searches import search, search_name

__all__ = ["Direction", "Hypothesis", "Problem", "State", "Step", "Trace", "search", "search_name"]
