"""Tokens back to readable text."""

from collections.abc import Sequence

from pgbidir.text.joining import JOIN
from pgbidir.text.rewrites import OPENER, rewrite, upper


def detokenize(tokens: Sequence[str], article: str, style: str, limit: int | None = None) -> str:
    gap = "" if style == "characters" else " "
    first, *rest = rewrite(f" {gap.join(tokens)} ", JOIN[style]).split(OPENER)
    return "".join([first, *(upper(part[:1]) + part[1:] for part in rest)]).strip(" ")
