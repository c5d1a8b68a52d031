"""Lining up a decode folder with a data set, by the references that both hold."""

import html
import logging
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pgbidir.errors import UserError
from pgbidir.evaluation import decode_folder

log = logging.getLogger(__name__)

# The Treebank's names for brackets, also as they look once hyphens have been split off.
_BRACKET_NAME = re.compile(r"- ?[lr][rsc]b ?-")
_CURE = "give the --data_path that it was decoded from"


class Article(NamedTuple):
    tokens: Sequence[str]
    references: Sequence[str]


def align(name: str, folder: Path, articles: Sequence[Article]) -> list[str]:
    """Returns the folder's summary of each article, or "" where the 2017 code skipped an empty one."""
    decoded, references = decode_folder.read_folder(folder)
    skips_empty = len(decoded) < len(articles)
    places = [place for place, article in enumerate(articles) if article.tokens or not skips_empty]
    theirs = [own[0] for own in references]
    ours = [next(iter(articles[place].references), "") for place in places]

    _check_articles(name, folder, theirs, ours, places)
    _warn_of_other_tokens(name, folder, theirs, ours)
    summaries = dict(zip(places, decoded, strict=True))
    return [summaries.get(place, "") for place in range(len(articles))]


def _check_articles(name: str, folder: Path, theirs: list[str], ours: list[str], places: list[int]) -> None:
    counts = f"{len(theirs):,} summaries for {len(ours):,} articles"
    for index, (their, our, place) in enumerate(zip(theirs, ours, places, strict=False)):
        if their != our and _letters(their) != _letters(our):
            path = decode_folder.reference_path(folder, index)
            raise UserError(
                f"System {name} ({counts}): {path} is {_quote(their)}, "
                f"but the reference of article {place + 1} is {_quote(our)}; {_CURE}."
            )
    if len(theirs) < len(ours):
        raise UserError(
            f"System {name} ({counts}): {folder} ends before article {places[len(theirs)] + 1}; "
            f"let decoding finish, or {_CURE}."
        )
    if len(theirs) > len(ours):
        extra = decode_folder.decoded_path(folder, len(ours))
        raise UserError(f"System {name} ({counts}): the data set ends before {extra}; {_CURE}.")


def _warn_of_other_tokens(name: str, folder: Path, theirs: list[str], ours: list[str]) -> None:
    differs = [their.split() != our.split() for their, our in zip(theirs, ours, strict=True)]
    if any(differs):
        first = decode_folder.reference_path(folder, differs.index(True))
        log.warning(
            f"System {name} was decoded from other tokens than this data set's: {sum(differs)} of "
            f"{len(differs)} references differ (first: {first}). That can lower its ROUGE and copy rate."
        )


def _letters(text: str) -> str:
    """Returns the part of a text that no tokenizer changes."""
    plain = unicodedata.normalize("NFKD", html.unescape(text)).casefold()
    return "".join(filter(str.isalnum, _BRACKET_NAME.sub("", plain)))


def _quote(text: str) -> str:
    return repr(textwrap.wrap(text, 60, max_lines=1, placeholder="...")[0] if text.strip() else "")
