"""A command's settings on top of a checkpoint's, and what may not differ between them."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.config import Config, Flags, ModelConfig
from pgbidir.config.resolver import SETTINGS
from pgbidir.config.setting import modes_of
from pgbidir.data.vocab import Vocab
from pgbidir.errors import UserError
from pgbidir.registry import MODELS
from pgbidir.search import search_name

log = logging.getLogger(__name__)


def config_for_use(checkpoint: Checkpoint, settings: Flags | Mapping[str, Any]) -> Config:
    """Returns the settings for a mode that leaves the weights alone. A preset gives no architecture here."""
    flags, stored = Flags(settings), checkpoint.config
    config = agreeing(flags.resolve(stored.of_model(), fixed=stored.values(ModelConfig)), checkpoint)
    flags.warn_of_unread(config)
    warn_of_assumed(checkpoint, config, flags.mode)
    return config


def warn_of_assumed(checkpoint: Checkpoint, config: Config, mode: str) -> None:
    """Names the settings that this mode reads, and that neither the checkpoint nor the user has given."""
    guesses = {
        f"--{name}={getattr(config, name)}": reason
        for name, reason in checkpoint.assumed.items()
        if config.origin(name) not in ("typed", "preset") and (not mode or mode in modes_of(SETTINGS[name]))
    }
    if guesses:
        log.warning(
            f"{checkpoint.path}: assuming {' '.join(guesses)}, since {next(iter(guesses.values()))}. "
            "Wrong lengths can halve its ROUGE: type those that it was decoded with"
        )


def config_for_search(checkpoint: Checkpoint, settings: Flags | Mapping[str, Any]) -> Config:
    """Returns `config_for_use`, made `searchable`."""
    return searchable(config_for_use(checkpoint, settings))


def searchable(config: Config) -> Config:
    """Returns `config` with the search and `faithful` decided, and known to suit the model."""
    if not config.extracts and not MODELS[config.model].generates:
        if config.origin("faithful") == "typed":
            raise UserError(
                f"--model={config.model} only chooses sentences: use --faithful=whole or shortened"
            )
        config = config.fitted(faithful="whole")
    return config.fitted(search=search_name(config, config.bidirectional))


def search_that_runs(config: Config) -> str | None:
    """Returns the name of the search, or None where a selector chooses and no decoder writes."""
    return None if MODELS[config.model].selects and config.extracts else config.search


def agreeing(config: Config, checkpoint: Checkpoint) -> Config:
    """Returns `config`, once it is known to describe this checkpoint's model. Coverage may be added."""
    config, stored = with_its_vocabulary(config, checkpoint), checkpoint.config.values(ModelConfig)
    if config.model == checkpoint.config.model:  # a flag with no effect is no reason to refuse
        config = config.fitted(**{name: value for name, value in stored.items() if config.why_unread(name)})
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
    """Returns `config` with the checkpoint's vocabulary size and tokenizer, and refuses any other words."""
    size = len(checkpoint.vocab)
    if 0 < config.vocab_size < size:
        raise UserError(
            f"{checkpoint.path}: has {size:,} words, not --vocab_size={config.vocab_size}: drop that flag"
        )
    if (given := named_vocab(config)) and (difference := given.difference(checkpoint.vocab)):
        raise UserError(
            f"{config.vocab_path}: is not the vocabulary of {checkpoint.path} ({difference}): "
            "leave out --vocab_path and --vocab_size to use the checkpoint's own"
        )
    tokenizer = checkpoint.config.tokenizer if config.tokenizer == "auto" else config.tokenizer
    return config.fitted(vocab_size=size, tokenizer=tokenizer)


def named_vocab(config: Config) -> Vocab | None:
    return Vocab.read(Path(config.vocab_path).expanduser(), config.vocab_size) if config.vocab_path else None
