"""The modes that write data or a model in another form: prepare, convert and export."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from pgbidir.checkpoint import conversion
from pgbidir.checkpoint.settings import config_for_search, config_for_use, search_that_runs
from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import checkpoint_of, checkpoint_or_default, data_config, guard_outputs
from pgbidir.config import CorpusConfig, Flags, ModelConfig, SearchConfig
from pgbidir.data.prepare import VOCAB_SIZE, Split, UrlLists, prepare, seeded_split
from pgbidir.documents import read_corpus
from pgbidir.errors import UserError
from pgbidir.export.saving import export


def run_prepare(command: Command, flags: Flags) -> Iterator[Result]:
    """Writes any corpus as `.bin` chunks and a vocabulary."""
    config, folder = data_config(command, flags), command.path("output")
    counts = prepare(
        read_corpus(config.data_path, config, summaries=config.target_path),
        _splitter(command, config, flags),
        folder,
        read_corpus(config.val_path, config, summaries=config.val_target_path) if config.val_path else (),
        workers=flags["workers"],
        style="ptb" if flags["tokenizer"] == "auto" else flags["tokenizer"],
        vocab_size=ModelConfig(vocab_size=flags.typed.get("vocab_size", VOCAB_SIZE)).vocab_size,
        chunk_size=command.chunk_size,
        guard=partial(guard_outputs, command, flags),
    )
    yield Result({**counts, "output": str(folder)})


def _splitter(command: Command, config: CorpusConfig, flags: Flags) -> Callable[[Sequence[str]], Split]:
    if not command.url_lists:
        seed = flags["seed"]
        return lambda names: seeded_split(len(names), config.val_fraction, command.test_fraction, seed)
    if config.val_path or flags.typed.get("val_fraction") or command.test_fraction:
        raise UserError("--url_lists settle the split: drop --val_path, --val_fraction and --test_fraction")
    return UrlLists(command.path("url_lists")).split


def run_convert(command: Command, flags: Flags) -> Iterator[Result]:
    """Converts a checkpoint between TF1's format and ours."""
    output, checkpoint = command.path("output"), checkpoint_of(command, flags, optimizer=True)
    config = checkpoint.config.replace(**config_for_use(checkpoint, flags).values(SearchConfig))
    checkpoint, to = replace(checkpoint, config=config), command.to
    if command.compact:
        if to == "tf1":
            raise UserError("--compact writes our format: drop it, or drop --to=tf1")
        checkpoint, to = conversion.compacted(checkpoint), "pgbidir"
    path = conversion.convert(
        checkpoint, output, to, command.overwrite, partial(guard_outputs, command, flags)
    )
    yield Result({"checkpoint": str(path), "step": checkpoint.progress.step})


def run_export(command: Command, flags: Flags) -> Iterator[Result]:
    """Writes a SavedModel for TensorFlow Serving."""
    base, checkpoint = command.path("output"), checkpoint_or_default(command, flags)
    config = config_for_search(checkpoint, flags)
    folder = export(checkpoint, config, base)
    source = {"search": search_that_runs(config), "checkpoint": str(checkpoint.path)}
    yield Result({"export": str(folder), "version": int(folder.name)} | source)
