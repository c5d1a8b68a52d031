"""The results, in Markdown."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from benchmarks.experiment.balance import precision_of_thirds
from benchmarks.experiment.plan import Results
from pgbidir.evaluation import bootstrap
from pgbidir.evaluation.comparison import System
from pgbidir.evaluation.scoring import LABELS

_ROUGE = list(LABELS.values())
# Each claim as the papers test it, by pairs of rows: with it, and without. As there, coverage comes with more
# steps, and the second decoder with a narrower memory.
_CLAIMS = {
    "second decoder": [
        (f"{model}{phase}, beam", f"one decoder{phase}, beam")
        for model in ("NoRev", "Rev")
        for phase in ("", ", coverage")
    ],
    "reversed wiring": [
        (f"Rev{rest}", f"NoRev{rest}") for rest in (", beam", ", coverage, beam", ", coverage, bbs")
    ],
    "coverage": [(f"{model}, coverage, beam", f"{model}, beam") for model in ("one decoder", "NoRev", "Rev")],
    "the paper's search": [
        (f"{model}, bbs", f"{model}, beam") for model in ("NoRev", "NoRev, coverage", "Rev", "Rev, coverage")
    ],
}


def as_markdown(results: Results) -> str:
    tuned = results.searches["beam"]
    penalties = " ".join(f"--{name}={value}" for name, value in tuned.settings.items() if name != "search")
    sections = {
        "Models": markdown_table(
            ["model, search", *_ROUGE, "mean against the first row", "repeats", "s a step"], _models(results)
        ),
        "Claims": markdown_table(["claim", "with", "without", *_ROUGE], _claims(results)),
        f"Searches on {tuned.run}, with {penalties}": markdown_table(
            ["search", "gamma", "val mean", *_ROUGE, "mean against `beam`", "tokens", "ms an article"],
            _searches(results),
        ),
        "Balance": markdown_table(
            ["search", "first third", "last third", "gap", "gap against `beam`"], _balance(results)
        ),
    }
    return "\n".join(f"## {title}\n\n{table}" for title, table in sections.items())


def _models(results: Results) -> Iterator[list[str]]:
    systems = results.by_model.systems
    for one in systems:
        seconds, repeats = results.seconds_a_step.get(one.name), one.figures["repeated_trigrams"]
        yield [
            one.name,
            *_scores(one),
            _against(one, systems[0]),
            f"{repeats:.1%}",
            f"{seconds:.2f}" if seconds else "",
        ]


def _claims(results: Results) -> Iterator[list[str]]:
    systems = {one.name: one.scores for one in results.by_model.systems}
    noise = [(name, name.replace(", seed + 1", "")) for name in systems if "seed + 1" in name]
    for claim, pairs in (_CLAIMS | {"another seed": noise}).items():
        for ours, theirs in pairs:
            differences = (systems[ours].values(metric) - systems[theirs].values(metric) for metric in LABELS)
            yield [claim, ours, theirs, *map(tested, differences)]


def _searches(results: Results) -> Iterator[list[str]]:
    systems = results.by_search.systems
    for one, on_val in zip(systems, results.on_val.systems, strict=True):
        system, seconds = results.searches.get(one.name), results.seconds_an_article.get(one.name)
        tuning = [
            str(system.settings.get("search_gamma", "") if system else ""),
            f"{_means(on_val).mean():.2f}",
        ]
        cost = [f"{one.figures['length']:.0f}", f"{1000 * seconds:.0f}" if seconds else ""]
        yield [one.name, *tuning, *_scores(one), _against(one, systems[0]), *cost]


def _balance(results: Results) -> Iterator[list[str]]:
    references = [article.references for article in results.by_search.articles]
    thirds = {one.name: precision_of_thirds(one.summaries, references).T for one in results.by_search.systems}
    gaps = {name: first - last for name, (first, last) in thirds.items()}
    for name, (first, last) in thirds.items():
        against = tested(gaps[name] - gaps["beam"]) if name != "beam" else ""
        yield [name, f"{first.mean():.1f}", f"{last.mean():.1f}", _with_interval(gaps[name]), against]


def _scores(system: System) -> list[str]:
    return [_with_interval(system.scores.values(metric)) for metric in LABELS]


def _means(system: System) -> np.ndarray:
    return np.mean([system.scores.values(metric) for metric in LABELS], axis=0)


def _against(system: System, baseline: System) -> str:
    return "" if system is baseline else tested(_means(system) - _means(baseline))


def _with_interval(values: np.ndarray) -> str:
    return "{:.1f} [{:.1f}, {:.1f}]".format(*bootstrap.estimate(values))


def tested(differences: np.ndarray) -> str:
    return f"{differences.mean():+.2f} (p={bootstrap.p_value(differences):.3f})"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:], ""])
