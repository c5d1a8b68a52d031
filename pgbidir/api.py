"""`pgbidir.score`, `support` and `export_model`: what the command line does, as functions."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, overload

from pgbidir.checkpoint.experiment import Source, load_checkpoint
from pgbidir.checkpoint.settings import config_for_search
from pgbidir.config import Flags
from pgbidir.errors import UserError, in_order
from pgbidir.evaluation.inputs import in_sentences
from pgbidir.evaluation.scoring import score_summaries
from pgbidir.export.saving import export
from pgbidir.files import local_path
from pgbidir.metrics import registered


def score(
    summaries: str | Iterable[str],
    references: str | Iterable[str | Iterable[str]],
    articles: str | Iterable[str] = (),
    metrics: str | Iterable[str] = (),
) -> dict[str, Any]:
    """Returns the ROUGE of summaries against their references, as `pgbidir score --json` prints it.

    Args:
        summaries: One text for each article, or a single text. Running text is split into sentences.
        references: For each article, a text or a list of texts.
        articles: Their texts, for `metrics`.
        metrics: The names of registered metrics, to give beside ROUGE.

    Example:
        pgbidir.score(["The mill closed."], ["The old mill closed."])["rouge1"]  # F1, from 0 to 100
    """
    if isinstance(summaries, str):
        summaries, references = [summaries], [references]  # type: ignore[list-item]
    ours = in_sentences([[summary] for summary in _texts("summaries", summaries)])
    theirs = enumerate(in_order("references", references))
    listed = in_sentences([_texts(f"references[{index}]", own) for index, own in theirs])
    names, texts = registered.chosen(metrics), _texts("articles", articles)
    return score_summaries([text for (text,) in ours], listed, metrics=names, articles=texts).as_json()


@overload
def support(summaries: str, articles: str) -> float: ...  # type: ignore[overload-overlap]
@overload
def support(summaries: Iterable[str], articles: Iterable[str]) -> list[float]: ...
def support(summaries: str | Iterable[str], articles: str | Iterable[str]) -> float | list[float]:
    """Returns how well each article bears out its summary, from 0 to 1. It needs the `pretrained` extra.

    Args:
        summaries: One text for each article; or a single text, which gives a single number.
        articles: Their texts.

    Example:
        pgbidir.support(["The mill closed."], ["The old mill has reopened."])  # a list of one low number
    """
    ours, theirs = _texts("summaries", summaries), _texts("articles", articles)
    (name,) = registered.chosen("support")
    values = registered.measure(name, ours, [[]] * len(ours), theirs).tolist()
    return values[0] if isinstance(summaries, str) else values


def _texts(argument: str, texts: object) -> list[str]:
    listed = list(in_order(argument, texts))
    for index, text in enumerate(listed):
        if not isinstance(text, str):
            place = argument if argument.endswith("]") else f"{argument}[{index}]"
            raise UserError(f"{place}: is not text: give a str, which may be empty")
    return listed


def export_model(checkpoint: Source = None, output: str | os.PathLike[str] = "", **settings: Any) -> Path:
    """Writes a SavedModel for TensorFlow Serving as the next version in `output`, and returns its folder.

    Args:
        checkpoint: What `Summarizer.load` takes: a path, a Keras model, or None for the model that ships.
        output: The folder of the model's versions.
        settings: Flags, such as `beam_size=8`.

    Example:
        pgbidir.export_model("runs/first", "served/news", search="greedy")  # served/news/1
    """
    if not output:
        raise UserError("export_model needs a folder to write to: add output=FOLDER")
    flags = Flags(settings, mode="export")
    loaded = load_checkpoint(checkpoint, flags["vocab_path"])
    return export(loaded, config_for_search(loaded, flags), local_path(output))
