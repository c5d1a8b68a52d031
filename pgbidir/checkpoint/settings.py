"""A command's settings on top of a checkpoint's, and what may not differ between them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config, ModelConfig
from pgbidir.data.vocab import Vocab
from pgbidir.errors import UserError
from pgbidir.search import search_name


def config_for_use(checkpoint: Checkpoint, typed: Mapping[str, Any]) -> Config:
    """For a mode that leaves the weights alone. A preset gives its other settings, but no architecture."""
    config = Config.layered(checkpoint.config.values(ModelConfig) | dict(typed), checkpoint.config.of_model())
    return agreeing(config, checkpoint)


def config_for_search(checkpoint: Checkpoint, typed: Mapping[str, Any]) -> Config:
    """`config_for_use`, with the search decided and known to suit the model."""
    config = config_for_use(checkpoint, typed)
    return config.replace(search=search_name(config, config.bidirectional))


def agreeing(config: Config, checkpoint: Checkpoint) -> Config:
    """`config`, once it is known to describe this checkpoint's model. Coverage may be added."""
    config = with_its_vocabulary(config, checkpoint)
    ours, theirs = config.architecture(), checkpoint.config.architecture()
    free = ("attend_first", "coverage") if config.coverage else ("attend_first",)
    differing = [name for name in ours if ours[name] != theirs[name] and name not in free]
    if "pointer_gen" in differing:  # it and --pointer say the same, so name the one that was used
        differing.remove("pointer" if config.pointer == "auto" else "pointer_gen")
    if differing:
        listed = ", ".join(f"--{name}={theirs[name]} (not {ours[name]})" for name in differing)
        raise UserError(
            f"{checkpoint.path}: was trained with {listed}: leave out the flag or preset that differs, "
            "or start a new experiment with --init_from"
        )
    return config


def with_its_vocabulary(config: Config, checkpoint: Checkpoint) -> Config:
    """`config` with the checkpoint's vocabulary size and tokenizer, if it asks for no other vocabulary."""
    size = len(checkpoint.vocab)
    if 0 < config.vocab_size < size:
        raise UserError(
            f"{checkpoint.path}: has {size:,} words, not --vocab_size={config.vocab_size}: drop that flag"
        )
    if config.vocab_path:
        given = Vocab.read(Path(config.vocab_path).expanduser(), config.vocab_size)
        if difference := given.difference(checkpoint.vocab):
            raise UserError(
                f"{config.vocab_path}: is not the vocabulary of {checkpoint.path} ({difference}): "
                "leave out --vocab_path and --vocab_size to use the checkpoint's own"
            )
    tokenizer = checkpoint.config.tokenizer if config.tokenizer == "auto" else config.tokenizer
    return config.replace(vocab_size=size, tokenizer=tokenizer)
