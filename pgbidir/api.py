"""`pgbidir.score` and `pgbidir.export_model`: two modes of the command line, as functions."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pgbidir.checkpoint.experiment import Source, load_checkpoint
from pgbidir.checkpoint.settings import config_for_search
from pgbidir.config import Flags
from pgbidir.errors import UserError, in_order
from pgbidir.evaluation.inputs import in_sentences
from pgbidir.evaluation.scoring import score_summaries
from pgbidir.export.saving import export
from pgbidir.files import local_path


def score(summaries: str | Iterable[str], references: str | Iterable[str | Iterable[str]]) -> dict[str, Any]:
    """Returns the ROUGE of summaries against their references, as `pgbidir score --json` prints it.

    Args:
        summaries: One text for each article, or a single text. Running text is split into sentences.
        references: For each article, a text or a list of texts.

    Example:
        pgbidir.score(["The mill closed."], ["The old mill closed."])["rouge1"]  # F1, from 0 to 100
    """
    if isinstance(summaries, str):
        summaries, references = [summaries], [references]  # type: ignore[list-item]
    ours = [[summary] for summary in in_order("summaries", summaries)]
    theirs = in_order("references", references)
    listed = [list(in_order(f"references[{index}]", own)) for index, own in enumerate(theirs)]
    for name, articles in {"summaries": ours, "references": listed}.items():
        for index, texts in enumerate(articles):
            if not all(isinstance(text, str) for text in texts):
                raise UserError(f"{name}[{index}]: is not text: give a str, which may be empty")
    return score_summaries([text for (text,) in in_sentences(ours)], in_sentences(listed)).as_json()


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
