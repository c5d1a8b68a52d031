"""--mode=prepare: any corpus as `.bin` chunks and a vocabulary."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from pgbidir.cli.command import Command, Result
from pgbidir.cli.sources import data_config, raw_tokenizer
from pgbidir.config import CorpusConfig, Flags, ModelConfig
from pgbidir.data.prepare import VOCAB_SIZE, prepare
from pgbidir.data.splits import Split, UrlLists, seeded_split
from pgbidir.errors import UserError
from pgbidir.text.readers import Record, read_corpus


def run(command: Command, flags: Flags) -> Iterator[Result]:
    config, folder = data_config(command, flags), command.path("output")
    counts = prepare(
        read_corpus(config.data_path, config, summaries=config.target_path),
        _splitter(command, config, flags),
        folder,
        validation=_validation(config),
        style=raw_tokenizer(flags),
        vocab_size=ModelConfig(vocab_size=flags.typed.get("vocab_size", VOCAB_SIZE)).vocab_size,
        chunk_size=command.chunk_size,
        overwrite=command.overwrite,
    )
    yield Result({**counts, "output": str(folder)})


def _splitter(command: Command, config: CorpusConfig, flags: Flags) -> Callable[[Sequence[str]], Split]:
    if not command.url_lists:
        seed = flags["seed"]
        return lambda names: seeded_split(len(names), config.val_fraction, command.test_fraction, seed)
    if config.val_path or flags.typed.get("val_fraction") or command.test_fraction:
        raise UserError("--url_lists settle the split: drop --val_path, --val_fraction and --test_fraction")
    return UrlLists(command.path("url_lists")).split


def _validation(config: CorpusConfig) -> Iterable[Record]:
    return read_corpus(config.val_path, config, summaries=config.val_target_path) if config.val_path else ()
