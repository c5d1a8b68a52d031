"""--mode=decode without --single_pass: examples to read, and the 2017 attention visualizer's file."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from pgbidir.checkpoint.folder import CheckpointFolder
from pgbidir.data.texts import references_of, tokens_of
from pgbidir.documents import Record
from pgbidir.files import write_text
from pgbidir.summary import Summary
from pgbidir.systems.system import System
from pgbidir.text.tokenizer import split_tokens

_SECONDS_PER_CHECKPOINT = 60


def watch(
    systems: Iterable[System], records: Sequence[Record], path: Path, latest: CheckpointFolder
) -> Iterator[dict[str, Any]]:
    """Decodes the data once with each system, but moves on after a minute if there is a newer checkpoint."""
    place = 0
    for system in systems:
        newest = latest.newest()
        system.start()
        began, rest = time.monotonic(), islice(cycle(records), place, place + len(records))
        for record, summary in system.summarize(rest, system.config):
            place = (place + 1) % len(records)
            if summary.source or summary.tokens:
                yield _show(system, record, summary, path)
            if time.monotonic() - began > _SECONDS_PER_CHECKPOINT and latest.newest() != newest:
                break


def _show(system: System, record: Record, summary: Summary, path: Path) -> dict[str, Any]:
    """Writes the visualizer's file. An unknown word is __word__, or !!__word__!! if it cannot be copied."""
    config, vocab = system.config, system.vocab

    def marked(word: str, out_of_reach: bool = False) -> str:
        return (
            word if vocab is None or word in vocab else f"!!__{word}__!!" if out_of_reach else f"__{word}__"
        )

    article = [marked(word) for word in tokens_of(record.article, record.tokenized, config.tokenizer)]
    reference = split_tokens(next(iter(references_of(record, config.tokenizer)), ""))
    abstract = " ".join(marked(word, config.pointer_gen and word not in summary.source) for word in reference)
    # The visualizer puts these into its page as they are.
    data = {
        "article_lst": [_html_safe(word) for word in article],
        "decoded_lst": [_html_safe(word) for word in summary.tokens],
        "abstract_str": _html_safe(abstract),
        "attn_dists": summary.attention.tolist(),
    }
    if config.pointer_gen:
        data["p_gens"] = summary.p_gen[:, None].tolist()
    if system.has_details(config):
        write_text(path, json.dumps(data))
    return {"article": " ".join(article), "reference": abstract, "summary": " ".join(summary.tokens)}


def _html_safe(text: str) -> str:
    return text.replace("<", "&lt;").replace(">", "&gt;")
