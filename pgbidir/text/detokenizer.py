"""Tokens back to readable text. `export/graph_text.py` does the same inside a graph.

Each token is looked up in the article, with both of its neighbours, then one, then none. It takes the form
that it has there (case, £ for #), and the spacing too if the token before it matched. Rewrites do the rest.
"""

from collections.abc import Sequence

from pgbidir.text import joining
from pgbidir.text.rewrites import GLUE, OPENER, compiled, rewrite, upper
from pgbidir.text.tokenizer import spell, split_pieces, split_tokens, window

DEFAULT_LIMIT = 2000  # tokens of the article to consult

# Whether the token before, and the token after, must match as well.
CONTEXTS = ((True, True), (True, False), (False, True), (False, False))


def detokenize(tokens: Sequence[str], article: str, style: str, limit: int | None = None) -> str:
    """Joins a summary's tokens into text, written as the article's first `window(limit)` characters are."""
    words = [rewrite(token, joining.CLEAN_TOKEN) for token in tokens]
    keys, pieces = _read_article(article[: window(DEFAULT_LIMIT if limit is None else limit)], style)
    usual_glue = GLUE if style == "characters" else ""
    forms = [usual_glue + word for word in words]
    for before, after in reversed(CONTEXTS):  # so that a wider match overwrites a narrower one
        known = _pieces_by_context(keys, pieces, before, after)
        for index, context in enumerate(_contexts(words, before, after)):
            if piece := known.get(context):
                glue = GLUE * piece.startswith(GLUE) if before else usual_glue
                forms[index] = glue + rewrite(piece, joining.UNMARK)
    return _raise_marked(rewrite(f" {' '.join(forms)} ", joining.JOIN[style])).strip(" ")


def unfit_pieces(before: bool, after: bool) -> str:
    """Returns the pattern of the pieces whose form proves nothing in so narrow a context."""
    return joining.NOTHING if before else joining.IS_OPENER if after else joining.NEEDS_CONTEXT


def _read_article(article: str, style: str) -> tuple[list[str], list[str]]:
    """Returns the article's tokens, and for each its marked piece of the raw text."""
    pieces = split_pieces(rewrite(article, joining.MARK_PARAGRAPHS), style)
    marked = rewrite(pieces, joining.MARK_OPENERS)
    if compiled(joining.IS_CASED).fullmatch(pieces):
        marked = rewrite(marked, joining.MARK_DASHES)
    return split_tokens(spell(pieces, style)), split_tokens(marked)


def _contexts(words: list[str], before: bool, after: bool) -> list[str]:
    blanks = [""] * len(words)
    previous = ["", *words][:-1] if before else blanks
    following = [*words, ""][1:] if after else blanks
    return list(map(" ".join, zip(previous, words, following, strict=True)))


def _pieces_by_context(keys: list[str], pieces: list[str], before: bool, after: bool) -> dict[str, str]:
    """Returns for each context the first of its plainest pieces."""
    unfit = compiled(unfit_pieces(before, after))
    best: dict[str, str] = {}
    for context, key, piece in zip(_contexts(keys, before, after), keys, pieces, strict=True):
        if not unfit.fullmatch(piece) and (
            context not in best or _oddness(piece, key) < _oddness(best[context], key)
        ):
            best[context] = piece
    return best


def _oddness(piece: str, key: str) -> int:
    """Ranks a spelling: 0 for "bath", 1 for "Bath", 2 for "BATH"."""
    if piece in (key, GLUE + key):
        return 0
    return 2 if compiled(joining.IS_SHOUTED).fullmatch(piece) else 1


def _raise_marked(text: str) -> str:
    first, *rest = text.split(OPENER)
    return first + "".join(upper(part[:1]) + part[1:] for part in rest)
