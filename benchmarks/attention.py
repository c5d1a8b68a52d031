"""Times a decoder's step as the source grows, for global and for local attention.

python -m benchmarks.attention [--preset=NAME --flag=VALUE ...]
"""

import sys
from collections.abc import Callable
from itertools import product

import numpy as np

from benchmarks.drivers.protocol import alternately
from benchmarks.table import HEADING, Line, ratios
from pgbidir import Config
from pgbidir.cli.parsing import parse
from pgbidir.runtime import import_tensorflow, own_process

own_process()
tf = import_tensorflow()

from pgbidir.generating.stepping import Stepper  # noqa: E402
from pgbidir.models.pointer_generator import PointerGenerator  # noqa: E402

SHORT, LONG = 400, 3200
ARTICLES, STEPS, ROUNDS = 8, 5, 9


def search_steps(config: Config, length: int) -> Callable[[int], None]:
    """A few steps as a search takes them, with the projection and the pointer, but not the encoder."""
    network, random = PointerGenerator(config), np.random.default_rng(0)
    sources = random.integers(4, config.vocab_size, (ARTICLES, length)).tolist()
    forward, *_ = Stepper(network, length, config.beam_size).directions(sources)
    words = random.integers(4, config.vocab_size, (ARTICLES, config.beam_size))
    start = forward.start._replace(arrays=tuple(a.repeat(config.beam_size, 1) for a in forward.start.arrays))

    def steps(turn: int) -> None:
        state = start
        for _ in range(STEPS):
            _, state, _ = forward.step(words, state)

    steps(0)
    return steps


def main(arguments: list[str]) -> None:
    _, flags = parse(arguments)
    works = {
        f"{attention} attention, {length} tokens": search_steps(
            flags.replace(attention=attention).resolve(), length
        )
        for attention, length in product(("global", "local"), (SHORT, LONG))
    }
    seconds = alternately(works, ROUNDS)
    print(HEADING)
    for name, times in seconds.items():
        print(Line(f"a step, {name}", [1000 * one / STEPS for one in times], "ms"))
    for attention in ("global", "local"):
        short, long = (seconds[f"{attention} attention, {length} tokens"] for length in (SHORT, LONG))
        print(Line(f"{attention} attention, {LONG} tokens against {SHORT}", ratios(long, short), "x"))


if __name__ == "__main__":
    main(sys.argv[1:])
