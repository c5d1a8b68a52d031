"""Support: how likely it is that a text bears out a sentence, from 0 to 1."""

import math
import re
from collections.abc import Sequence
from contextlib import closing
from itertools import pairwise
from statistics import fmean

from pgbidir.documents import Record, clean
from pgbidir.pretrained.entailment import entailment
from pgbidir.pretrained.source import Line, Source, lines_of, stems
from pgbidir.summary import CheckedSentence
from pgbidir.terminal import ProgressBar

# A logistic regression, fitted to the tuning third of the labelled sentences (see benchmarks/pretrained.py).
_ENTAILMENT, _COPYING, _BIAS = 0.41, 1.4, -0.85


def judged(lines: Sequence[Line], source: Source) -> list[CheckedSentence]:
    """Gives each sentence its support, and the passage that this rests on.

    A sentence of the text has 1. For any other, support rises with the passage's entailment of it, and with
    the share of its bigrams in the nearest sentence. A name or a number that the text lacks halves it.
    """
    found, pairs, copying = [], [], {}
    for place, line in enumerate(lines):
        copied = source.copies.get(line.readable.casefold())
        numbers = source.passage(line.readable) if copied is None else [copied]
        passage = [source.lines[number] for number in sorted(numbers)]
        text, document = (
            " ".join(one.text for one in passage),
            source.documents[numbers[0]] if numbers else "",
        )
        found.append(CheckedSentence(line.text, float(copied is not None), text, document))
        if copied is None and numbers:
            pairs.append((" ".join(one.readable for one in passage), line.readable))
            ours, theirs = (set(pairwise(stems(one.readable))) for one in (line, source.lines[numbers[0]]))
            copying[place] = len(ours & theirs) / max(len(ours), 1)
    for place, log_odds in zip(copying, entailment().log_odds(pairs) if pairs else (), strict=True):
        logit = _ENTAILMENT * log_odds + _COPYING * copying[place] + _BIAS
        most = 0.5 if source.facts.lacking(lines[place].readable, entailment().is_common) else 1
        found[place] = found[place]._replace(support=most / (1 + math.exp(-logit)))
    return found


def support(summaries: Sequence[str], references: object, articles: Sequence[str]) -> list[float]:
    """The metric: the mean support of each summary's sentences, or 0 if it has none."""
    means = []
    with closing(ProgressBar("support", "summary")) as bar:
        for summary, article in zip(summaries, articles, strict=True):
            source = Source([_as_record(article)])
            lines = [line for text in summary.splitlines() for line in lines_of(_as_record(text))]
            means.append(fmean([one.support for one in judged(lines, source)] or [0]))
            bar.show(len(means), len(summaries))
    return means


def _as_record(text: str) -> Record:
    """A metric is given only texts. One is taken for tokens if most of its stops and commas stand apart."""
    marks = re.findall(r"(.)[.,](?:\s|$)", text)
    return Record(clean(text), (), "", tokenized=2 * marks.count(" ") > len(marks))
