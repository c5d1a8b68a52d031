"""A converted BART or T5 model, run by CTranslate2: texts in, its summaries out."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pgbidir.config import Config
from pgbidir.errors import UserError
from pgbidir.pretrained.conversion import SETTINGS_FILE, TOKENIZER_FILE
from pgbidir.pretrained.store import cause

_FREE_STOP = re.compile(r"(?:^| ([.!?])(?: |$))(\w?)")  # both models learned to write "left . the"


class Task(NamedTuple):
    """A text to summarize, and the least and the most of the model's tokens to write."""

    text: str
    least: int
    most: int


def settings_in(folder: Path) -> dict[str, Any]:
    return json.loads((folder / SETTINGS_FILE).read_bytes())


class Writer:
    def __init__(self, folder: Path) -> None:
        from ctranslate2 import Translator
        from tokenizers import Tokenizer

        self._settings = settings_in(folder)
        try:
            self._translator = Translator(str(folder))
        except RuntimeError as error:
            raise UserError(
                f"{folder}: cannot be read ({cause(error)}): delete it, to have it made anew"
            ) from error
        self._tokenizer: Any = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # so that a "</s>" in a text is only text

    def fits(self, text: str, config: Config) -> bool:
        return len(self.tokens(text)) <= config.max_enc_steps

    def tokens(self, text: str) -> list[str]:
        """Returns what the model reads: its prefix, the text, and the mark of the end."""
        encoding = self._tokenizer.encode(self._settings["prefix"] + text)
        return list(map(self._tokenizer.id_to_token, encoding.ids))

    def write(self, tasks: Sequence[Task], config: Config) -> list[list[tuple[str, float]]]:
        """Returns for each task the beam's summaries with their scores, best first."""
        by_length, written = defaultdict(list), {}
        for task in dict.fromkeys(tasks):
            by_length[task.least, task.most].append(task)  # one search has one pair of limits
        for (least, most), alike in by_length.items():
            sources = (self.tokens(task.text) for task in alike)
            results = self._translator.translate_batch(
                [[*tokens[:-1][: config.max_enc_steps - 1], tokens[-1]] for tokens in sources],
                [self._settings["first_tokens"]] * len(alike),
                max_batch_size=config.search_batch_size,
                beam_size=config.beam_size,
                num_hypotheses=config.beam_size,
                length_penalty=self._settings["length_penalty"],
                no_repeat_ngram_size=config.block_ngram,
                disable_unk=True,
                max_input_length=0,
                min_decoding_length=least,
                max_decoding_length=most,
                return_scores=True,
            )
            for task, result in zip(alike, results, strict=True):
                written[task] = list(zip(map(self._text, result.hypotheses), result.scores, strict=True))
        return [written[task] for task in tasks]

    def _text(self, tokens: Sequence[str]) -> str:
        ids = [id for id in map(self._tokenizer.token_to_id, tokens) if id is not None]
        text = " ".join(self._tokenizer.decode(ids).split())
        return _FREE_STOP.sub(
            lambda match: (f"{match[1]} " if match[1] else "") + match[2].upper(), text
        ).strip()
