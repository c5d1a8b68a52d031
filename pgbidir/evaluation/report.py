"""--report: summaries and their sources, as one HTML file. report.html draws it from embedded JSON."""

import json
import logging
import re
from collections.abc import Callable, Container, Sequence
from importlib import resources
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from pgbidir.config import SearchConfig
from pgbidir.documents import Record
from pgbidir.files import write_text
from pgbidir.summary import SourceSentence, Summary, shared_places
from pgbidir.text.detokenizer import detokenize
from pgbidir.text.joining import UNMARK
from pgbidir.text.rewrites import GLUE, rewrite
from pgbidir.text.tokenizer import spell, split_pieces, split_tokens, window

log = logging.getLogger(__name__)

MAX_ARTICLES = 1000
_FAINTEST = 0.002  # less attention than this would not show, and is left out
_PIECE = re.compile(r"\s*(?:\w+|\S)")  # a word or a mark, with the space before it
_QUOTES = {"``": '``|["“„«]', "''": "''|[\"”»]", "`": "[`'‘]"}  # as they may have been typed

Likeliest = Callable[[Record, Summary], Sequence[Sequence[tuple[str, float]]]]


class Report:
    """Gathers articles with their summaries, and writes the page.

    Args:
        config: the settings that the summaries were made with.
        vocab: the words that the model knows; without it, none is marked as unknown.
        likeliest: gives the decoder's best words at each step of a record's summary.
    """

    def __init__(
        self, config: SearchConfig, vocab: Container[str] | None = None, likeliest: Likeliest | None = None
    ) -> None:
        self._config, self._vocab, self._likeliest, self._total = config, vocab, likeliest, 0
        self._articles: list[dict[str, Any]] = []

    def add(self, record: Record, summary: Summary) -> None:
        self._total += 1
        if len(self._articles) < MAX_ARTICLES:
            self._articles.append(self._entry(record, summary))

    def write(self, path: Path) -> None:
        config = self._config
        settings = {"faithful": config.faithful, "search": config.search, "beamSize": config.beam_size}
        data = settings | {"total": self._total, "articles": self._articles}
        write_text(path, filled("report.html", data))
        log.info(f"{path}: shows {len(self._articles):,} of {self._total:,} articles")

    def _entry(self, record: Record, summary: Summary) -> dict[str, Any]:
        n_best = [(f"{one.score:.3f}", one.summary) for one in (summary, *summary.alternatives)]
        name = "all the documents" if self._config.together else record.name or record.place
        if summary.checked:
            found: dict[str, Any] = {"checked": [one._asdict() for one in summary.checked]}
        elif summary.chosen:
            found = {"summary": summary.summary, "sentences": list(map(_sentence, summary.sentences))}
        else:
            found = self._written(record, summary)
        return {"name": name, "nBest": n_best} | found

    def _written(self, record: Record, summary: Summary) -> dict[str, Any]:
        """Describes what a decoder wrote, word by word."""
        style, limit = self._config.tokenizer, self._config.max_enc_steps

        def written(tokens: Sequence[str], text: str) -> list[tuple[str, str, bool]]:
            """Gives each token the space before it, its form in `text`, and whether it is unknown."""
            forms = (
                [(" ", token) for token in tokens] if record.tokenized else _as_written(tokens, text, style)
            )
            unknown = (self._vocab is not None and token not in self._vocab for token in tokens)
            return [(*form, is_unknown) for form, is_unknown in zip(forms, unknown, strict=True)]

        parts = [(one.tokens, one.text) for one in summary.sentences]
        parts = parts or [(summary.source, record.article[: window(limit + 1)])]
        draft = summary.draft
        drafted = draft and written(draft, detokenize(draft, record.article, style, limit))
        return {
            "cut": summary.cut,
            "source": [word for part in parts for word in written(*part)],
            "summary": written(summary.tokens, summary.summary),
            "steps": _steps(summary, self._likeliest(record, summary) if self._likeliest else []),
            "draft": drafted,
            "draftKept": list(shared_places(draft or (), summary.tokens)),
        }


def _sentence(sentence: SourceSentence) -> dict[str, Any]:
    """Describes a sentence of the article. A chosen one comes in pieces, each kept or else dropped."""
    pieces = [(sentence.text, True)]
    if sentence.used not in ("", sentence.text):
        words = _PIECE.findall(sentence.text)
        kept = set(
            shared_places(_PIECE.findall(sentence.used.lower()), [word.lower() for word in words]).values()
        )
        runs = groupby(enumerate(words), lambda numbered: numbered[0] in kept)
        pieces = [("".join(word for _, word in run), is_kept) for is_kept, run in runs]
    terms = {name: round(value, 3) for name, value in sentence.terms.items()}
    place = {name: getattr(sentence, name) for name in ("index", "headings", "document")}
    return place | {"pieces": pieces, "used": sentence.used, "terms": terms}


def _steps(summary: Summary, likeliest: Sequence[Sequence[tuple[str, float]]]) -> list[dict[str, Any]]:
    return [
        {
            "copied": round(float(copied), 3),
            "pGen": round(float(summary.p_gen[step]), 3),
            "probability": round(float(np.exp(summary.log_probs[step])), 3),
            "attention": [
                (int(place), round(float(summary.attention[step, place]), 3))
                for place in np.flatnonzero(summary.attention[step] >= _FAINTEST)
            ],
            "runnersUp": [
                (word, round(probability, 3))
                for word, probability in (likeliest[step] if likeliest else ())
                if word != summary.tokens[step]
            ],
        }
        for step, copied in enumerate(summary.copied)
    ]


def _as_written(tokens: Sequence[str], text: str, style: str) -> list[tuple[str, str]]:
    """Returns, for each token, the space before it and its form in `text`: "(" for -lrb-, capitals."""
    marked = split_pieces(text, style)
    forms, end = [], 0
    for piece in split_tokens(marked):
        form, space = rewrite(piece, UNMARK), "" if piece.startswith(GLUE) else " "
        # A piece that the tokenizer has respelled is not found, or else much further on.
        if found := re.compile(_QUOTES.get(form) or re.escape(form)).search(text, end, end + len(form) + 80):
            space = "\n" if "\n\n" in text[end : found.start()] else space
            form, end = found[0], found.end()
        forms.append((space, form))
    places = shared_places(tokens, split_tokens(spell(marked, style)))
    return [forms[places[i]] if i in places else (" ", token) for i, token in enumerate(tokens)]


def filled(template: str, data: dict[str, Any]) -> str:
    """Returns an HTML page from beside this file, with the JSON embedded from which it draws itself."""
    # Without a "<", no text can end the script element that holds it.
    embedded = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    page = resources.files("pgbidir.evaluation").joinpath(template).read_text(encoding="utf-8")
    return page.replace("{{data}}", embedded)
