"""--mode=decode without --single_pass: examples to read, and the 2017 attention visualizer's file."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.folder import CheckpointFolder
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.config import Flags
from pgbidir.data.texts import references_of, tokens_of
from pgbidir.documents import Record
from pgbidir.files import write_text
from pgbidir.summarizer import Summarizer
from pgbidir.summary import Summary
from pgbidir.text.tokenizer import split_tokens

_SECONDS_PER_CHECKPOINT = 60


def watch(
    checkpoints: Iterable[Checkpoint],
    flags: Flags,
    records: Sequence[Record],
    path: Path,
    latest: CheckpointFolder,
) -> Iterator[dict[str, Any]]:
    """Decodes the data once with each checkpoint, but moves on after a minute if there is a newer one."""
    place = 0
    for checkpoint in checkpoints:
        newest, summarizer = latest.newest(), Summarizer(checkpoint, config_for_use(checkpoint, flags))
        began = time.monotonic()
        for record, summary in summarizer.pairs(islice(cycle(records), place, place + len(records))):
            place = (place + 1) % len(records)
            if summary.source:
                yield _show(summarizer, record, summary, path)
            if time.monotonic() - began > _SECONDS_PER_CHECKPOINT and latest.newest() != newest:
                break


def _show(summarizer: Summarizer, record: Record, summary: Summary, path: Path) -> dict[str, Any]:
    """Writes the visualizer's file. An unknown word is __word__, or !!__word__!! if it cannot be copied."""
    config, vocab = summarizer.config, summarizer.vocab

    def marked(word: str, out_of_reach: bool = False) -> str:
        return word if word in vocab else f"!!__{word}__!!" if out_of_reach else f"__{word}__"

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
    write_text(path, json.dumps(data))
    return {"article": " ".join(article), "reference": abstract, "summary": " ".join(summary.tokens)}


def _html_safe(text: str) -> str:
    return text.replace("<", "&lt;").replace(">", "&gt;")
