"""Every setting, with its default, its help text and its limits. Each field is also a flag.

A part of the program asks for the section it needs (`ModelConfig`, `SearchConfig`, ...); `Config` is all of
them at once.
"""

import dataclasses
import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from pgbidir.errors import UserError
from pgbidir.presets import read_preset

T = TypeVar("T")


def setting(
    default: T,
    help: str,
    *,
    least: float | None = None,
    most: float | None = None,
    above: float | None = None,
    choices: tuple[str, ...] = (),
) -> T:
    limits = {"help": help, "least": least, "most": most, "above": above, "choices": choices}
    return dataclasses.field(default=default, metadata=limits)


@dataclass(frozen=True, kw_only=True)
class Section:
    def __post_init__(self) -> None:
        for field in settings_of(type(self)):
            _check(field, getattr(self, field.name))


def settings_of(section: type[Section]) -> list[dataclasses.Field]:
    return [field for field in dataclasses.fields(section) if "help" in field.metadata]


def _check(field: dataclasses.Field, value: Any) -> None:
    limits, kind = field.metadata, type(field.default)
    if type(value) not in ((int, float) if kind is float else (kind,)):
        wanted = f"of type {kind.__name__}"
    elif kind is float and not math.isfinite(value):
        wanted = "a finite number"
    elif limits["choices"] and value not in limits["choices"]:
        wanted = "one of " + ", ".join(limits["choices"])
    elif limits["least"] is not None and value < limits["least"]:
        wanted = f"at least {limits['least']}"
    elif limits["above"] is not None and value <= limits["above"]:
        wanted = f"more than {limits['above']}"
    elif limits["most"] is not None and value > limits["most"]:
        wanted = f"at most {limits['most']}"
    else:
        return
    raise UserError(f"--{field.name}={value!r} is not possible: it must be {wanted}")


@dataclass(frozen=True, kw_only=True)
class ModelConfig(Section):
    """The architecture: what the weights' names and shapes follow from."""

    vocab_size: int = setting(50000, "Words in the vocabulary, with the 4 special ones; 0 is all.", least=0)
    emb_dim: int = setting(128, "Width of a word embedding.", least=1)
    hidden_dim: int = setting(256, "Width of an LSTM state.", least=1)
    pointer_gen: bool = setting(True, "Copy words from the article as well as generate them.")
    coverage: bool = setting(False, "Attend with coverage, and add the coverage loss.")
    bidirectional: bool = setting(False, "Add a backward decoder.")
    wiring: str = setting(
        "both",
        "The encoder directions that a decoder reads: both, through See et al.'s bridge; the opposite one "
        "(rev); or its own (norev).",
        choices=("both", "rev", "norev"),
    )
    share_projection: bool = setting(False, "Give both decoders one output projection.")
    tie_embedding: bool = setting(False, "Use the embedding as the output projection's matrix.")
    attend_first: bool = setting(
        False, "Start forward decoding by attending once, as the 2017 code did. Set by TF1 checkpoints."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.vocab_size < 5:
            raise UserError(f"--vocab_size={self.vocab_size} leaves no room for a word: use 5 or more, or 0")
        if self.share_projection and not self.bidirectional:
            raise UserError("--share_projection needs two decoders: add --bidirectional, or leave it out")


@dataclass(frozen=True, kw_only=True)
class ReadConfig(Section):
    """How to read the files at hand."""

    source_field: str = setting("", "The field that holds the article, if it has no usual name.")
    target_field: str = setting("", "The field that holds the summary, if it has no usual name.")
    tokenized: bool = setting(False, "The text is already split into tokens. A .bin file always is.")
    encoding: str = setting("", "The files' text encoding, if it cannot be told from their bytes.")
    line_per_article: bool = setting(False, "Each line of a plain text file or of stdin is an article.")
    skip_bad_records: bool = setting(False, "Report a record that cannot be read and go on, not stop.")


@dataclass(frozen=True, kw_only=True)
class TextConfig(Section):
    """The text that a model sees."""

    tokenizer: str = setting(
        "auto",
        "How raw text is split. auto is ptb, or for tokenized training data the style that it shows.",
        choices=("auto", "ptb", "split_hyphens", "whitespace", "characters"),
    )
    max_enc_steps: int = setting(400, "Articles are cut to this many tokens.", least=1, most=100_000)
    max_dec_steps: int = setting(100, "Summaries are cut to this many tokens.", least=1, most=10_000)


@dataclass(frozen=True, kw_only=True)
class SearchConfig(TextConfig):
    """How summaries are searched for."""

    search: str = setting(
        "auto",
        "The search. auto is bbs with two decoders, else beam.",
        choices=("auto", "greedy", "beam", "backward", "bbs", "rescore", "consensus"),
    )
    beam_size: int = setting(4, "Hypotheses kept for each article.", least=1, most=1000)
    min_dec_steps: int = setting(35, "Words that a summary has before it may stop.", least=0)
    gamma: float = setting(0.7, "The forward decoder's share of the loss.", least=0, most=1)
    search_gamma: float = setting(-1.0, "Its share of a search's score; -1 is --gamma.", least=-1, most=1)
    bbs_align: str = setting(
        "position", "How bbs lines a prefix up with the backward drafts.", choices=("position", "content")
    )
    bbs_final: str = setting(
        "search",
        "How bbs ranks finished summaries: as the search saw them, or scored afresh by both decoders.",
        choices=("search", "joint"),
    )
    block_ngram: int = setting(0, "Never repeat a run of this many words; 0 allows repeats.", least=0)
    block_unk: bool = setting(False, "Never write [UNK].")
    length_penalty: float = setting(0.0, "alpha in the divisor ((5 + n) / 6)^alpha; 0 takes the mean.", least=0)
    coverage_penalty: float = setting(0.0, "beta in the penalty beta * (sum max(1, coverage) - S).", least=0)
    decode_batch_size: int = setting(32, "Articles decoded together.", least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_dec_steps > self.max_dec_steps:
            raise UserError(
                f"--min_dec_steps={self.min_dec_steps} is above --max_dec_steps={self.max_dec_steps}: "
                "lower the first or raise the second"
            )
        if -1 < self.search_gamma < 0:
            raise UserError(f"--search_gamma={self.search_gamma} is not possible: use 0 to 1, or -1 for --gamma")

    @property
    def forward_share(self) -> float:
        """The gamma that a search uses."""
        return self.gamma if self.search_gamma < 0 else self.search_gamma
