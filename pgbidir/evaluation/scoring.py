"""ROUGE and other metrics for a whole data set, and the forms in which it is reported."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from pgbidir.errors import UserError
from pgbidir.evaluation import bootstrap, perl
from pgbidir.metrics import registered, rouge

log = logging.getLogger(__name__)

LABELS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}

_ACCENTS = (
    "accented words, which ROUGE-1.5.5 breaks at each accent, so that unlike words can match; "
    "the scores are sound only for English"
)
_ANGLE_BRACKET = "a '<', after which the Perl script ignores the line; drop --rouge=perl to count those words"
_OTHER_SCRIPTS = (
    "words outside the Latin script, which the Perl script ignores; drop --rouge=perl to count them"
)

References = Sequence[Sequence[str]]  # for each article


@dataclass(frozen=True)
class Scores:
    """Precision, recall and F1 (0 to 1) of each article, as in `per_article[7]["rougeL"].recall`."""

    per_article: Sequence[dict[str, rouge.Score]]  # each is empty if there are no references
    max_bytes: int = 0  # under a byte limit DUC ranks by recall, which then gets intervals and tests too
    others: Mapping[str, np.ndarray] = field(default_factory=dict)  # registered metrics, by name

    @property
    def rouges(self) -> tuple[str, ...]:
        return rouge.METRICS if self.per_article[0] else ()

    def values(self, metric: str, part: str = "f1") -> np.ndarray:
        """Returns one value per article: ROUGE from 0 to 100, and another metric as it gave them."""
        if metric in self.others:
            return self.others[metric]
        return 100 * np.array([getattr(article[metric], part) for article in self.per_article])

    def tested(self) -> dict[str, np.ndarray]:
        """Returns the values that get intervals and paired tests, by their key in JSON."""
        recalls = {f"{one}_recall": self.values(one, "recall") for one in self.rouges if self.max_bytes}
        return {metric: self.values(metric) for metric in (*self.rouges, *self.others)} | recalls

    def as_json(self) -> dict[str, Any]:
        estimates = {key: bootstrap.estimate(values) for key, values in self.tested().items()}
        means = {key: one.mean for key, one in estimates.items()}
        intervals = {f"{key}_interval": [one.low, one.high] for key, one in estimates.items()}
        parts = {
            f"{metric}_{part}": float(self.values(metric, part).mean())
            for part in ("precision", "recall")
            for metric in self.rouges
        }
        return {**means, **intervals, **parts, "examples": len(self.per_article)}

    def as_text(self) -> str:
        figures = self.as_json()

        def shown(key: str, width: int = 0, digits: int = 2) -> str:
            ends = " to ".join(f"{end:.{digits}f}" for end in figures.get(f"{key}_interval", ()))
            return f"{figures[key]:{width}.{digits}f}" + (ends and f"  (95% interval {ends})")

        lines = [
            f"{LABELS[key]}  F1 {shown(key, 6)}  precision {shown(f'{key}_precision')}"
            f"  recall {shown(f'{key}_recall')}"
            for key in self.rouges
        ]
        lines += [f"{name}  {shown(name, digits=3)}" for name in self.others]
        return "\n".join([*lines, f"Summaries scored: {len(self.per_article):,}"])

    def as_2017_text(self) -> str:
        """Returns the content of the 2017 code's ROUGE_results.txt."""
        text = ""
        for metric in self.rouges:
            order = metric[-1].lower()
            text += f"\nROUGE-{order}:\n"
            for name, part in (("f_score", "f1"), ("recall", "recall"), ("precision", "precision")):
                mean, low, high = bootstrap.estimate(self.values(metric, part) / 100)
                text += f"rouge_{order}_{name}: {mean:.4f} with confidence interval ({low:.4f}, {high:.4f})\n"
        return text


def score_summaries(
    predictions: Sequence[str],
    references: References,
    perl_folder: Path | None = None,
    max_bytes: int = 0,
    metrics: Sequence[str] = (),
    articles: Sequence[str] = (),
) -> Scores:
    """Scores each prediction against its references; with `perl_folder`, by the real ROUGE-1.5.5 in it.

    `metrics` are registered ones, which read the `articles` too. With them, references may all be empty.
    """
    _check_pairs(predictions, references)
    others = {name: registered.measure(name, predictions, references, articles) for name in metrics}
    if metrics and not any(map(any, references)):
        return Scores([{}] * len(predictions), others=others)
    _warn_of_unread_text(predictions, references, by_perl=perl_folder is not None)
    if perl_folder is not None:
        return Scores(
            perl.score_with_perl(predictions, references, perl_folder, max_bytes), max_bytes, others
        )
    pairs = zip(predictions, references, strict=True)
    return Scores([rouge.score(*pair, max_bytes) for pair in pairs], max_bytes, others)


def _check_pairs(predictions: Sequence[str], references: References) -> None:
    if len(predictions) != len(references):
        raise UserError(
            f"There are {len(predictions):,} predictions but references for {len(references):,} articles; "
            "give one prediction per article, in the same order."
        )
    if not predictions:
        raise UserError("There are no summaries to score; give at least one prediction and its reference.")
    for number, own in enumerate(references, start=1):
        if isinstance(own, str):
            raise TypeError("Each article takes a list of references, not a string.")
        if not own:
            raise UserError(f"Article {number} has no reference summary; ROUGE needs one for every article.")


def _warn_of_unread_text(predictions: Sequence[str], references: References, by_perl: bool) -> None:
    texts = ["\n".join([each, *own]) for each, own in zip(predictions, references, strict=True)]
    accented = [rouge.accented_share(text) for text in texts]
    # English has the odd "café". Where the whole set has more, each accent matters.
    usual = 0 if np.mean(accented) > 0.02 else 0.25
    _warn((share > usual for share in accented), _ACCENTS)
    _warn((not "".join(own).strip() for own in references), "an empty reference, which scores 0")
    if by_perl:
        _warn(("<" in text for text in texts), _ANGLE_BRACKET)
        _warn(map(rouge.has_other_scripts, texts), _OTHER_SCRIPTS)


def _warn(of_each: Iterable[bool], problem: str) -> None:
    if any(affected := list(of_each)):
        first = affected.index(True) + 1
        log.warning("%d of %d articles (first: %d) have %s.", sum(affected), len(affected), first, problem)
