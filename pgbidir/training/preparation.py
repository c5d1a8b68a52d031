"""All that training needs, found and checked before TensorFlow starts."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint, Progress
from pgbidir.checkpoint.experiment import Experiment, load_checkpoint
from pgbidir.checkpoint.settings import agreeing, with_its_vocabulary
from pgbidir.config import Config, ModelConfig, ReadConfig, SearchConfig, TrainConfig, with_preset
from pgbidir.data.corpus import Corpus, load_corpus
from pgbidir.data.dataset import Dataset, hold_out
from pgbidir.data.vocab import Vocab
from pgbidir.data.word_vectors import read_word_vectors
from pgbidir.errors import UserError
from pgbidir.search import search_name
from pgbidir.text.readers import find_files
from pgbidir.text.tokenizer import guess_style
from pgbidir.training.schedule import with_fresh_patience

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    config: Config
    vocab: Vocab
    training: Dataset
    validation: Dataset | None
    progress: Progress
    resumed: Checkpoint | None  # the experiment's latest
    donor: Checkpoint | None  # --init_from
    vectors: dict[int, np.ndarray]  # --word_vectors, by id


def prepare(typed: Mapping[str, Any], experiment: Experiment) -> Job:
    config, resumed, donor = _settle(typed, experiment)
    source = resumed or donor
    vocab = source.vocab if source else None
    if not vocab and config.vocab_path:
        vocab = Vocab.read(Path(config.vocab_path).expanduser(), config.vocab_size)
    chose_tokenizer = config.tokenizer != "auto"
    if not chose_tokenizer:
        config = config.replace(tokenizer=guess_style(vocab.words if vocab else ()))

    cache = experiment.folder / "cache"
    corpus = load_corpus(config.data_path, config.target_path, config, cache / "train")
    if corpus.tokenized and not chose_tokenizer:
        config = config.replace(tokenizer=corpus.style())
    rows, held_out = _split(corpus, config)
    vocab = vocab or Vocab.most_frequent(
        zip(corpus.words, corpus.counts(held_out).tolist(), strict=True), config.vocab_size
    )
    config = config.replace(vocab_size=len(vocab))
    if not resumed and "min_dec_steps" not in with_preset(typed):
        config = config.replace(min_dec_steps=_fitting_minimum(corpus, config.min_dec_steps))

    training, validation = Dataset(corpus, vocab, config, rows), None
    if config.val_path:
        val_corpus = load_corpus(
            config.val_path, config.val_target_path, config, cache / "val", config.val_examples
        )
        validation = Dataset(val_corpus, vocab, config)
    elif len(held_out):
        validation = Dataset(corpus, vocab, config, held_out[: config.val_examples or None])
    if (unknown := training.unknown_share()) > 0.25:
        log.warning(
            f"{unknown:.0%} of the articles' words are not in the vocabulary, so expect [UNK]s: "
            "check --vocab_path, --vocab_size and --tokenized"
        )
    wants_vectors = config.word_vectors and not resumed
    vectors = (
        read_word_vectors(Path(config.word_vectors).expanduser(), vocab, config.emb_dim)
        if wants_vectors
        else {}
    )
    return Job(
        config, vocab, training, validation, _progress(config, resumed, donor), resumed, donor, vectors
    )


def _settle(
    typed: Mapping[str, Any], experiment: Experiment
) -> tuple[Config, Checkpoint | None, Checkpoint | None]:
    """-> the settings, and the checkpoint to resume or else the one to start from."""
    vocab_path, init_from = str(typed.get("vocab_path", "")), typed.get("init_from")
    resumed, donor = experiment.latest.load(vocab_path, optimizer=True), None
    if resumed:
        config = resumed_config(typed, resumed)
        log.info("Resuming from %s, the latest", resumed.path)
        before, now = resumed.config.stored(), config.stored()
        if changes := [
            f"--{name} {before[name]!r} -> {now[name]!r}" for name in now if now[name] != before[name]
        ]:
            log.info("Changed since then: %s", ", ".join(changes))
    elif init_from:
        donor = load_checkpoint(Path(init_from), vocab_path)
        config = Config.layered(typed, donor.config.values(ModelConfig, SearchConfig, TrainConfig))
        config = with_its_vocabulary(config, donor)
    else:
        config = Config.layered(typed, {})
    search_name(config, config.bidirectional)
    if not config.data_path:
        raise UserError("no training data is named: add --data_path=FILE")
    for pattern in filter(None, (config.val_path, config.val_target_path)):
        find_files(pattern)  # a slip here should not wait for the pass over the training data
    return config, resumed, donor


def resumed_config(typed: Mapping[str, Any], checkpoint: Checkpoint) -> Config:
    stored = checkpoint.config.stored()
    if str(typed.get("data_path", stored["data_path"])) != stored["data_path"]:
        # How the earlier files were read says nothing about these.
        for name in [*checkpoint.config.values(ReadConfig), "target_path"]:
            del stored[name]
    return agreeing(Config.layered(typed, stored), checkpoint)


def _split(corpus: Corpus, config: Config) -> tuple[np.ndarray, np.ndarray]:
    if not config.val_fraction:
        return np.arange(len(corpus)), np.arange(0)
    if len(corpus) < 2:
        raise UserError(f"{config.data_path}: one example cannot be split: drop --val_fraction, or add data")
    return hold_out(len(corpus), config.val_fraction)


def _fitting_minimum(corpus: Corpus, minimum: int) -> int:
    """A model that learns from short summaries is not made to write long ones."""
    lengths = corpus.lengths[:, 1]
    return minimum if np.median(lengths) >= minimum else int(np.percentile(lengths, 5))


def _progress(config: Config, resumed: Checkpoint | None, donor: Checkpoint | None) -> Progress:
    if not resumed:
        learned_coverage = donor and donor.progress.coverage_since is not None
        at_once = config.coverage and (learned_coverage or not config.two_phases)
        return Progress(coverage_since=0 if at_once else None)
    progress, before = resumed.progress, resumed.config
    progress = replace(progress, position=progress.position * before.batch_size // config.batch_size)
    basis = [
        "val_path",
        "val_fraction",
        "val_examples",
        "max_enc_steps",
        "max_dec_steps",
        "gamma",
        "cov_loss_wt",
    ]
    comparable = all(getattr(config, name) == getattr(before, name) for name in basis)
    return progress if comparable else with_fresh_patience(progress)
