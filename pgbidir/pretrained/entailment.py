"""The model that judges whether a passage entails a sentence."""

import shutil
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pgbidir.pretrained.store import quiet_transformers, stored

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_POSITIONS, _BATCH = 512, 8


class Entailment:
    def __init__(self, folder: Path) -> None:
        from transformers import AutoTokenizer, DebertaV2ForSequenceClassification

        with quiet_transformers():
            self._tokenizer = AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False, split_special_tokens=True
            )
            self._network: Any = DebertaV2ForSequenceClassification.from_pretrained(
                folder, attn_implementation="eager", dtype="float32"
            )
        self._ranks = self._tokenizer.get_vocab()  # commonest first

    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> Iterator[float]:
        """Yields for each passage and sentence the log-odds that the first entails the second."""
        import torch

        entails = self._network.config.label2id["entailment"]
        for start in range(0, len(pairs), _BATCH):
            texts = map(list, zip(*pairs[start : start + _BATCH], strict=True))
            inputs = self._tokenizer(
                *texts, padding=True, truncation=True, max_length=_POSITIONS, return_tensors="pt"
            )
            with torch.inference_mode():
                logits = self._network(**inputs).logits.numpy()  # [pairs, labels]
            yield from (logits[:, entails] - np.logaddexp.reduce(np.delete(logits, entails, 1), 1)).tolist()

    def is_common(self, word: str) -> bool:
        """Tells a word from a name, whatever its case: the model knows it, and better in small letters."""
        small, capital = (self._ranks.get(f"▁{form}", np.inf) for form in (word.lower(), word.title()))
        return small < capital


@cache
def entailment() -> Entailment:
    """Returns the one model of this process, which is downloaded at its first use."""
    return Entailment(stored(MODEL, unchanged))


def unchanged(source: Path, folder: Path) -> None:
    shutil.copytree(source, folder, copy_function=shutil.copyfile)  # the hub's own files may be read-only
