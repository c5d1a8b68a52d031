"""Compiles patterns, and tells at a glance that one cannot match a text, as RE2's prefilter does.

Most rewrites are for something rare. `re` tries such a pattern at each character, which takes many times as
long as looking for the strings that every match must hold. A pattern that is never needed is never compiled.
"""

import functools
import re
from re import _compiler, _parser  # type: ignore[attr-defined]  # no public name gives a pattern's tree
from typing import Any

_FLAGS = re.ASCII.value
_MOST = 12  # strings in a run; to look for more takes as long as to try the pattern

# A match holds one string of each run, in order. It starts with the first run's and ends with the last's.
Runs = list[list[str]]
_ANYTHING: Runs = [[""], [""]]


@functools.cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Returns the pattern with the flag `re.ASCII`, under which it means what it does in RE2."""
    return _compiler.compile(_tree(pattern), _FLAGS)


def may_match(pattern: str, text: str) -> bool:
    """Returns False only if the pattern matches nowhere in the text."""
    for run in _needed(pattern):
        for string in run:
            if string in text:
                break
        else:
            return False
    return True


@functools.lru_cache(1)  # for the compiler, which comes next
def _tree(pattern: str) -> Any:
    return _parser.parse(pattern, _FLAGS)


@functools.cache
def _needed(pattern: str) -> Runs:
    tree = _tree(pattern)
    runs = [] if tree.state.flags & re.IGNORECASE.value else _of_sequence(tree)
    return sorted((run for run in runs if all(run)), key=len)


def _of_sequence(nodes: Any) -> Runs:
    runs = [[""]]
    for kind, value in nodes.data:
        first, *rest = _of_node(kind.name, value)
        if len(runs[-1]) * len(first) <= _MOST:
            first = [before + after for before in runs.pop() for after in first]
        runs += [first, *rest]
    return runs


def _of_node(kind: str, value: Any) -> Runs:
    match kind, value:
        case "LITERAL", code:
            return [[chr(code)]]
        case "IN", members if len(members) <= _MOST and all(one.name == "LITERAL" for one, _ in members):
            return [[chr(code) for _, code in members]]
        case "SUBPATTERN", (_, 0, _, nodes):  # a group that sets no flag
            return _of_sequence(nodes)
        case "MAX_REPEAT", (least, _, nodes) if least:
            return [*_of_sequence(nodes), [""]]
        case "BRANCH", (_, branches) if len(branches) <= _MOST:
            each = [_of_sequence(nodes) for nodes in branches]
            longest = [string for runs in each for string in max(runs, key=lambda run: min(map(len, run)))]
            if len(longest) <= _MOST:
                return [longest] if all(len(runs) == 1 for runs in each) else [[""], longest, [""]]
    return _ANYTHING
