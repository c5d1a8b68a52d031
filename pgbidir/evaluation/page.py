"""The comparison as one HTML file. page.html draws it from embedded JSON, a few articles at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pgbidir.evaluation.alignment import Article
from pgbidir.evaluation.scoring import LABELS, Scores
from pgbidir.evaluation.tables import Table
from pgbidir.evaluation.templates import filled


class Column(NamedTuple):
    """One system."""

    name: str
    summaries: Sequence[str]
    scores: Scores


def render(tables: Sequence[Table], articles: Sequence[Article], columns: Sequence[Column]) -> str:
    data = {
        "tables": [table._asdict() for table in tables],
        "metrics": list(LABELS.values()),
        "systems": [column.name for column in columns],
        "articles": [_entry(index, article, columns) for index, article in enumerate(articles)],
    }
    return filled("page.html", data)


def _entry(index: int, article: Article, columns: Sequence[Column]) -> dict[str, Any]:
    scores = (column.scores.per_article[index] for column in columns)
    return {
        "index": index,
        "text": " ".join(article.tokens),
        "references": list(article.references),
        "summaries": [column.summaries[index] for column in columns],
        "f1": [[round(100 * own[metric].f1, 2) for metric in LABELS] for own in scores],
    }
