"""The flags that say what to do, where those of `Config` say how, and the results that a mode prints."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from pgbidir.config.setting import ALL_MODES, Section, modes_of, setting, settings_of
from pgbidir.errors import UserError
from pgbidir.files import local_path

_SCORING = "decode score compare"


@dataclass(frozen=True, kw_only=True)
class Command(Section, modes=ALL_MODES):
    """What to do."""

    mode: str = setting("train", "What to do.", choices=ALL_MODES.split())
    json: bool = setting(False, "Print each result as one line of JSON.")
    quiet: bool = setting(False, "Log warnings only.")
    plugins: str = setting("", "Python files or modules that register your own parts, joined by commas.")
    checkpoint: str = setting(
        "",
        "An experiment folder, a .pgb or .keras file, a TF1 prefix, or default: the one that ships. To "
        "summarize or decode, also hf:NAME, a BART or T5 model on the Hugging Face hub or in a folder, or a "
        "baseline: leadN (sentences), prefixN or topiaryN (bytes).",
        modes="eval decode summarize convert export",
    )
    single_pass: bool = setting(
        False, "Go through the data once, and do not follow the run.", modes="eval decode"
    )
    idle_minutes: float = setting(
        2.0, "Stop following a run this long after its training ends.", least=0, modes="eval decode"
    )
    max_examples: int = setting(
        0, "Use only the first so many examples; 0 is all.", least=0, modes=f"eval {_SCORING}"
    )
    shard: str = setting(
        "", "As i/n: decode every nth article. The last shard to finish scores them all.", modes="decode"
    )
    output: str = setting(
        "", "Where the results go.", modes="decode summarize prepare compare convert export"
    )
    overwrite: bool = setting(
        False, "Replace earlier results.", modes="decode summarize prepare compare convert"
    )
    n_best: int = setting(1, "Summaries to print for each article.", least=1, most=1000, modes="summarize")
    details: bool = setting(False, "With --json, add each word's attention and p_gen.", modes="summarize")
    report: str = setting(
        "", "Write an HTML page that shows where each summary came from.", modes="summarize"
    )
    url_lists: str = setting(
        "", "The folder of CNN/Daily Mail's all_train.txt, all_val.txt and all_test.txt.", modes="prepare"
    )
    test_fraction: float = setting(
        0.0, "Set this share of the data aside as a test set.", least=0, most=0.5, modes="prepare"
    )
    chunk_size: int = setting(1000, "Examples in each .bin file.", least=1, modes="prepare")
    predictions: str = setting(
        "", "The summaries to score: files, a decode folder, or a system such as lead3.", modes="score"
    )
    prediction_field: str = setting(
        "", "The field that holds them, if it has no usual name.", modes="score compare"
    )
    references: str = setting(
        "", "The references, if not in --data_path or the decode folder.", modes="score"
    )
    metrics: str = setting(
        "",
        "Metrics to give beside ROUGE, joined by commas: support, or those that --plugins register.",
        modes=_SCORING,
    )
    rouge: str = setting(
        "python", "The scorer: ours, or the real ROUGE-1.5.5.", choices=("python", "perl"), modes=_SCORING
    )
    rouge_dir: str = setting("", "The folder that holds ROUGE-1.5.5.pl.", modes=_SCORING)
    max_bytes: int = setting(
        0,
        "Score only so many bytes of each summary: 75 for DUC, 0 for all. prefix and topiary keep to it.",
        least=0,
        modes=f"summarize {_SCORING}",
    )
    systems: str = setting(
        "",
        "Checkpoints, hf:NAME, decode folders, files of summaries, leadN (sentences), prefixN (bytes), "
        "topiary and oracle, as in A,B:search=beam,theirs.txt,lead3.",
        modes="compare",
    )
    to: str = setting(
        "auto",
        "The format to convert to; auto is the other one, or ours for an --output that ends in .pgb.",
        choices=("auto", "pgbidir", "tf1"),
        modes="convert",
    )
    compact: bool = setting(
        False, "Keep only the weights, as float16, and the settings that they need.", modes="convert"
    )
    convert_to_coverage_model: bool = setting(
        False, "Add coverage to the latest checkpoint, and exit.", modes="train"
    )
    restore_best_model: bool = setting(False, "Make the best checkpoint the latest, and exit.", modes="train")
    files: tuple[str, ...] = ()  # the arguments that are not flags
    flag_files: tuple[str, ...] = ()  # those that --flagfile named

    def __post_init__(self) -> None:
        super().__post_init__()
        for field in settings_of(Command):
            if self.mode not in modes_of(field) and getattr(self, field.name) != field.default:
                modes = " or ".join(modes_of(field))
                raise UserError(
                    f"--{field.name} does not go with --mode={self.mode}: drop it, or use --mode={modes}"
                )
        if self.files and self.mode != "summarize":
            raise UserError(
                f"{self.files[0]}: is not a flag, and only --mode=summarize takes files: "
                "write --flag=VALUE, with quotes around a glob"
            )
        if self.convert_to_coverage_model and self.restore_best_model:
            raise UserError(
                "--convert_to_coverage_model and --restore_best_model each save and exit: run them in turn"
            )
        if (self.rouge == "perl") != bool(self.rouge_dir):
            raise UserError(
                "--rouge=perl and --rouge_dir=FOLDER (where ROUGE-1.5.5.pl is) go together: give both"
            )
        if self.details and not self.json:
            raise UserError("--details are printed as JSON only: add --json")
        if self.shard and not self.single_pass:
            raise UserError("--shard splits a single pass: add --single_pass")
        self.shard_of_shards()
        for destination in filter(None, (self.output, self.report)):
            local_path(destination)  # before any work is done

    def shard_of_shards(self) -> tuple[int, int]:
        """Shards may be counted from 0 or from 1: n/n is 0/n."""
        match = re.fullmatch(r"(\d{1,9})/([1-9]\d{0,8})", self.shard or "0/1")
        if not match or int(match[1]) > int(match[2]):
            raise UserError(
                f"--shard={self.shard} is not possible: write it as i/n, with i up to n, as in 2/4"
            )
        return int(match[1]) % int(match[2]), int(match[2])

    @property
    def keeps_lines(self) -> bool:
        """A byte limit is DUC's measure, in which a headline is one unit whatever full stops it has."""
        return self.max_bytes > 0

    def needed(self, flag: str) -> str:
        """Returns the value of a flag that this mode needs."""
        if not getattr(self, flag):
            raise UserError(f"--mode={self.mode} needs --{flag}: add it")
        return getattr(self, flag)

    def path(self, flag: str) -> Path:
        return local_path(self.needed(flag))


class Result(NamedTuple):
    values: dict[str, Any]  # for --json
    text: str | None = None  # for people; without it they get the values, one a line

    def as_text(self) -> str:
        return listed(self.values) if self.text is None else self.text


def listed(values: dict[str, Any]) -> str:
    shown = {name: f"{value:.4f}" if isinstance(value, float) else value for name, value in values.items()}
    return "\n".join(f"{name}: {value}" for name, value in shown.items() if value is not None)
