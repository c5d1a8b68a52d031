"""Lining summaries up with a data set: a decode folder by its references, and a file by its order."""

import logging
import textwrap
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pgbidir.errors import UserError
from pgbidir.evaluation import decode_folder
from pgbidir.evaluation.measures import words_of
from pgbidir.text.tokenizer import split_tokens

log = logging.getLogger(__name__)

_STRAYS = 0.1  # the share of summaries that may fit a neighbouring article better, by chance
_CURE = "give the --data_path that it was decoded from"


class Article(NamedTuple):
    tokens: Sequence[str]
    references: Sequence[str]
    text: str = ""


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


def check_order(name: str, summaries: Sequence[str], articles: Sequence[Article]) -> None:
    """Refuses a wrong number of summaries, and warns if they seem to be those of other articles."""
    if len(summaries) != len(articles):
        raise UserError(
            f"System {name} has {len(summaries):,} summaries for {len(articles):,} articles; "
            "give one for each, in their order (an empty line is an empty summary)."
        )
    texts = [set(words_of(article.tokens)) for article in articles]
    strays = []
    for place, summary in enumerate(summaries):
        # Short words are in every article.
        words = {word for word in words_of(split_tokens(summary)) if len(word) > 3 or not word.isascii()}
        own, *neighbours = (len(words & texts[(place + step) % len(texts)]) for step in (0, -1, 1))
        strays += [place + 1] * (max(neighbours) > own)
    if len(strays) > max(1, _STRAYS * len(summaries)):
        log.warning(
            f"System {name} may be out of order: {len(strays):,} of {len(summaries):,} summaries (first: "
            f"{strays[0]}) share more words with the article before or after than with their own."
        )


def warn_of_references(name: str, summaries: Sequence[str], references: Sequence[Sequence[str]]) -> None:
    """Warns if a guessed field seems to be the references, which a tool's output often holds too."""
    if any(summaries) and all(summary in own for summary, own in zip(summaries, references, strict=False)):
        log.warning(
            f"{name}: every summary is its own reference; if they are in another field, "
            "name it with --prediction_field"
        )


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
    letters = unicodedata.normalize("NFKD", "".join(words_of(split_tokens(text))))
    return "".join(filter(str.isalnum, letters))


def _quote(text: str) -> str:
    return repr(textwrap.wrap(text, 60, max_lines=1, placeholder="...")[0] if text.strip() else "")
