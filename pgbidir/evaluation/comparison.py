"""Several systems on one data set: their scores, and whether they really differ from the first."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pgbidir.errors import UserError
from pgbidir.evaluation import bootstrap, tables
from pgbidir.evaluation.alignment import Article
from pgbidir.evaluation.measures import describe
from pgbidir.evaluation.report import filled
from pgbidir.evaluation.scoring import LABELS, Scores, score_summaries
from pgbidir.files import write_text
from pgbidir.text.tokenizer import split_tokens

SCORES_FILE = "scores.jsonl"
PAGE_FILE = "comparison.html"


class System(NamedTuple):
    name: str
    summaries: Sequence[str]
    scores: Scores
    figures: dict[str, Any]


@dataclass(frozen=True)
class Comparison:
    articles: Sequence[Article]
    systems: Sequence[System]

    def as_json(self) -> list[dict[str, Any]]:
        return [{"system": system.name, **system.figures} for system in self.systems]

    def as_text(self) -> str:
        return "\n\n".join(table.as_text() for table in self._tables())

    def _tables(self) -> list[tables.Table]:
        return tables.tabulate(self.as_json(), list(self.systems[0].scores.others))

    def write(self, folder: Path) -> None:
        """Writes SCORES_FILE, with one line for each article and system, and PAGE_FILE."""
        indices, first = range(len(self.articles)), self.systems[0].scores
        records = (_record(system, index) for index in indices for system in self.systems)
        write_text(folder / SCORES_FILE, "".join(json.dumps(record) + "\n" for record in records))
        data = {
            "tables": [table._asdict() for table in self._tables()],
            "metrics": [*map(LABELS.get, first.rouges), *first.others],
            "systems": [system.name for system in self.systems],
            "articles": list(map(self._page_entry, indices)),
        }
        write_text(folder / PAGE_FILE, filled("page.html", data))

    def _page_entry(self, index: int) -> dict[str, Any]:
        records, first = (_record(system, index) for system in self.systems), self.systems[0].scores
        return {
            "index": index,
            "text": " ".join(self.articles[index].tokens),
            "references": list(self.articles[index].references),
            "summaries": [system.summaries[index] for system in self.systems],
            "f1": [[round(own[key], 2) for key in (*first.rouges, *first.others)] for own in records],
        }


def compare(
    systems: Mapping[str, Sequence[str]],
    articles: Sequence[Article],
    perl_folder: Path | None = None,
    max_bytes: int = 0,
    metrics: Sequence[str] = (),
) -> Comparison:
    """Scores each system's summaries: one per article, with a sentence a line (see `inputs.as_scored`)."""
    if not systems:
        raise UserError("There are no systems to compare; name them with --systems=A,B.")
    references = [article.references for article in articles]
    sources, texts = [article.tokens for article in articles], [article.text for article in articles]
    results: list[System] = []
    for name, summaries in systems.items():
        scores = score_summaries(summaries, references, perl_folder, max_bytes, metrics, texts)
        figures = scores.as_json() | describe(list(map(split_tokens, summaries)), sources)
        if max_bytes:
            figures["max_bytes"] = max_bytes
        if results:
            figures |= _against(results[0], scores)
        results.append(System(name, summaries, scores, figures))
    return Comparison(articles, results)


def _against(baseline: System, scores: Scores) -> dict[str, Any]:
    figures: dict[str, Any] = {"baseline": baseline.name}
    theirs = baseline.scores.tested()
    for key, values in scores.tested().items():
        mean, low, high = bootstrap.estimate(differences := values - theirs[key])
        figures[f"{key}_difference"] = mean
        figures[f"{key}_difference_interval"] = [low, high]
        figures[f"{key}_p_value"] = bootstrap.p_value(differences)
    return figures


def _record(system: System, index: int) -> dict[str, Any]:
    record: dict[str, Any] = {"index": index, "system": system.name, "summary": system.summaries[index]}
    for metric, score in system.scores.per_article[index].items():
        record[metric] = round(100 * score.f1, 4)
        record[f"{metric}_precision"] = round(100 * score.precision, 4)
        record[f"{metric}_recall"] = round(100 * score.recall, 4)
    return record | {name: round(float(values[index]), 4) for name, values in system.scores.others.items()}
