"""What the experiment runs. Every choice is made on validation data; the test set is only reported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import mean
from typing import Any

from benchmarks.experiment.lab import Lab, System
from pgbidir.evaluation.comparison import Comparison
from pgbidir.metrics.rouge import METRICS

MODELS = {"one decoder": "pointer_gen_cov", "NoRev": "bidir_norev_cov", "Rev": "bidir_rev_cov"}

SEARCHES: dict[str, dict[str, Any]] = {
    **{name: {"search": name} for name in ("beam", "greedy", "backward")},
    **{
        f"bbs, {align}, {final}": {"search": "bbs", "bbs_align": align, "bbs_final": final}
        for align in ("position", "content")
        for final in ("search", "joint")
    },
    **{name: {"search": name} for name in ("rescore", "consensus")},
}
# Tuned one at a time, with `beam`: if that favours a search, it favours the baseline.
PENALTIES = {"block_ngram": (3,), "length_penalty": (0.9, 2.0), "coverage_penalty": (0.02, 0.2, 5.0)}
GAMMAS = (0.5, 0.7, 0.9)
WIDER_BEAMS = (6, 8, 12, 16)


@dataclass(frozen=True)
class Results:
    runs: dict[str, System]  # each model, as it ends
    models: dict[str, System]  # the rows of `by_model`
    searches: dict[str, System]  # the rows of `by_search`, as they were tuned
    by_model: Comparison
    by_search: Comparison
    on_val: Comparison  # the searches
    seconds_a_step: dict[str, float]
    seconds_an_article: dict[str, float]


def run(lab: Lab) -> Results:
    runs = {label: System(preset) for label, preset in MODELS.items()}
    lab.store.results(map(lab.training, reversed(runs.values())))  # the longest first
    alike = [system.searching(search="beam") for system in runs.values()]
    best, bidirectional = (System(_best(lab, systems).preset) for systems in (alike, alike[1:]))
    again = replace(best, reseeded=True)
    lab.store.start([lab.training(again)])

    searches = _tuned_searches(lab, bidirectional)
    models = _model_rows(runs)
    lab.store.start(lab.decoding(system, "test") for system in (*searches.values(), *models.values()))
    lab.store.result(lab.training(again))
    models |= _model_rows({f"{label}, seed + 1": again for label in runs if runs[label] == best})
    by_model = lab.compared(models, "test", lead=True)

    # All other work is done by here, so that the machine is quiet.
    searches, seconds = _with_equal_time_beam(lab, searches)
    steps = {label: lab.seconds_a_step(system) for label, system in models.items()}
    by_search, on_val = (lab.compared(searches, split, lead=True) for split in ("test", "val"))
    return Results(runs, models, searches, by_model, by_search, on_val, steps, seconds)


def _best(lab: Lab, systems: Sequence[System]) -> System:
    """By the mean of the three ROUGE scores on validation data. The first wins a tie."""
    compared = lab.compared({system.name: system for system in systems}, "val")
    scores = {one.name: mean(one.figures[metric] for metric in METRICS) for one in compared.systems}
    return max(systems, key=lambda system: scores[system.name])


def _model_rows(runs: Mapping[str, System]) -> dict[str, System]:
    """Each model before and after its coverage phase, with `beam` and, if it can, with the paper's `bbs`."""
    return {
        f"{label}{', coverage' * coverage}, {search}": replace(system, coverage=coverage).searching(
            search=search
        )
        for label, system in runs.items()
        for coverage in (False, True)
        for search in ("beam", "bbs")[: 2 if system.preset.startswith("bidir") else 1]
    }


def _tuned_searches(lab: Lab, model: System) -> dict[str, System]:
    beam = model.searching(search="beam", block_unk=True)
    for name, values in PENALTIES.items():
        beam = _best(lab, [beam, *(beam.searching(**{name: value}) for value in values)])
    searches = {label: beam.searching(**settings) for label, settings in SEARCHES.items()}
    for label, system in searches.items():
        if label not in ("greedy", "beam", "backward"):
            searches[label] = _best(lab, [system.searching(search_gamma=gamma) for gamma in GAMMAS])
    return searches


def _with_equal_time_beam(
    lab: Lab, searches: dict[str, System]
) -> tuple[dict[str, System], dict[str, float]]:
    """Adds the narrowest `beam` that is as slow as the best `bbs`, else the widest; and gives all times."""
    wider = {f"beam of {width}": searches["beam"].searching(beam_size=width) for width in WIDER_BEAMS}
    timed = searches | wider
    seconds = dict(zip(timed, lab.seconds_an_article(list(timed.values())), strict=True))
    bbs = _best(lab, [system for label, system in searches.items() if label.startswith("bbs")])
    budget = next(seconds[label] for label, system in searches.items() if system == bbs)
    chosen = next((label for label in wider if seconds[label] >= budget), list(wider)[-1])
    return searches | {chosen: wider[chosen]}, seconds
