"""All that training needs, found and checked before TensorFlow starts."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from pgbidir.checkpoint.contents import Checkpoint, Progress
from pgbidir.checkpoint.experiment import Experiment, load_checkpoint
from pgbidir.checkpoint.settings import agreeing, named_vocab, warn_of_assumed, with_its_vocabulary
from pgbidir.config import Config, Flags, ReadConfig
from pgbidir.data.corpus import Corpus, load_corpus
from pgbidir.data.dataset import Dataset, frequency_tables
from pgbidir.data.vocab import Vocab
from pgbidir.data.word_vectors import read_word_vectors
from pgbidir.documents import find_files
from pgbidir.errors import UserError
from pgbidir.search import search_name
from pgbidir.text.tokenizer import guess_style
from pgbidir.training.adapting import as_cached, warn_of_misfits, with_lengths, with_new_words
from pgbidir.training.linear_selector import fit_linear_selector, has_linear_selector
from pgbidir.training.schedule import basis_of, with_fresh_patience

log = logging.getLogger(__name__)

NO_DATA = "no training data is named: add --data_path=FILE"

Load = Callable[..., Corpus]  # reads data by way of the experiment's cache of tokens


@dataclass(frozen=True)
class Job:
    """The settings, data and starting point of one training command."""

    config: Config
    vocab: Vocab
    training: Dataset
    validation: Dataset | None
    progress: Progress
    resumed_from: Path | None
    fine_tunes: bool = False  # whether it starts from weights that were trained on other data

    def split_among(self, replicas: int, workers: int, rank: int) -> "Job":
        """Returns the job with as many rows for each replica. This worker builds only its own replicas'."""
        if replicas == 1:
            return self
        own = range(rank * replicas // workers, (rank + 1) * replicas // workers)

        def padded(dataset: Dataset) -> Dataset:
            return Dataset(dataset.corpus, self.vocab, self.config, dataset.rows, replicas, own)

        validation = padded(self.validation) if self.validation else None
        return replace(self, training=padded(self.training), validation=validation)


@dataclass(frozen=True)
class InitialWeights:
    """Where the first weights come from. It is kept apart from the job, to be dropped once they are set."""

    resumed: Checkpoint | None  # the experiment's latest
    donor: Checkpoint | None = None  # --init_from
    vectors: dict[int, np.ndarray] = field(default_factory=dict)  # --word_vectors, by id
    tables: dict[str, np.ndarray] = field(default_factory=dict)  # for the TF and IDF features, by name
    unk_shares: np.ndarray | None = None  # if --new_words adds to the donor's, as `with_new_words` gives them
    solved: dict[str, np.ndarray] = field(default_factory=dict)  # the linear selector's, by name


def prepare(flags: Flags, experiment: Experiment, scratch: Path | None = None) -> tuple[Job, InitialWeights]:
    """Resolves the settings and reads the data. With `scratch`, the experiment's folder is not written to."""
    config, resumed, donor = _resolve(flags, experiment)
    source = resumed or donor
    vocab = source.vocab if source else named_vocab(config)

    def load(name: str, pattern: str, summaries: str, config: Config, limit: int = 0) -> Corpus:
        folder, spare = experiment.folder / "cache" / name, scratch / name if scratch else None
        return load_corpus(pattern, summaries, as_cached(config), folder, limit, spare)

    corpus, config = _training_corpus(config, vocab, load)
    rows, held_out = _split(corpus, config)
    unk_shares = None
    if donor and config.new_words:
        vocab, unk_shares = with_new_words(donor.vocab, corpus, held_out, config.new_words)
    vocab = vocab or _built_vocab(corpus, held_out, config.vocab_size)
    if not resumed:
        vocab = vocab.with_tags(corpus.tags)
    elif flags.typed.get("vocab_size", 0) > len(vocab) and not config.vocab_path:
        _refuse_more_words(resumed, _built_vocab(corpus, held_out, flags["vocab_size"]))
    config = with_lengths(config.fitted(vocab_size=len(vocab)), corpus, resumed)
    if donor:
        warn_of_misfits(donor, corpus, config, flags)

    training = Dataset(corpus, vocab, config, rows)
    validation = _validation_set(corpus, held_out, vocab, config, load)
    if resumed:
        _warn_of_unknown_words(training, can_grow=False)
        _log_changes(resumed, config)
        progress = _resumed_progress(resumed, training, validation)
        fine_tunes = progress.best_loss is None and config.data_path != resumed.config.data_path
        initial = InitialWeights(resumed)
    else:
        vectors = _word_vectors(config, vocab)
        solved = fit_linear_selector(training, donor) if has_linear_selector(config) else {}
        initial = InitialWeights(None, donor, vectors, frequency_tables(training), unk_shares, solved)
        _warn_of_unknown_words(training, can_grow=bool(donor))
        progress, fine_tunes = _first_progress(training, donor), bool(donor)
    job = Job(config, vocab, training, validation, progress, resumed.path if resumed else None, fine_tunes)
    return job, initial


def _resolve(flags: Flags, experiment: Experiment) -> tuple[Config, Checkpoint | None, Checkpoint | None]:
    """Returns the settings, and the checkpoint to resume or else the one to start from."""
    vocab_path, init_from = flags["vocab_path"], flags["init_from"]
    resumed, donor = experiment.latest.load(vocab_path, optimizer=True), None
    if resumed:
        config = resumed_config(flags, resumed)
    elif init_from:
        donor = load_checkpoint(init_from, vocab_path)
        fixed = {"vocab_size": len(donor.vocab)} | _own_wiring(flags, donor)
        config = flags.resolve(donor.config.of_model(), fixed)
        config = with_its_vocabulary(config, donor)
    else:
        config = flags.resolve()
        if config.objective == "self_critical":
            raise UserError("--objective=self_critical needs a model that can write already: add --init_from")
        if config.new_words:
            raise UserError("--new_words adds to another model's vocabulary: add --init_from, or drop it")
    search_name(config, config.bidirectional)
    if not config.data_path:
        raise UserError(NO_DATA)
    for pattern in filter(None, (config.val_path, config.val_target_path)):
        find_files(pattern)  # a slip here should not wait for the pass over the training data
    flags.warn_of_unread(config)
    if source := resumed or donor:
        warn_of_assumed(source, config, "train")
    return config, resumed, donor


def resumed_config(flags: Flags, checkpoint: Checkpoint) -> Config:
    """Returns the settings for going on from `checkpoint`, and refuses those of another model."""
    stored = checkpoint.config.stored()
    if flags["new_words"]:  # these two then describe the vocabulary that it grew from
        flags = flags.replace(vocab_path="", vocab_size=len(checkpoint.vocab))
    if flags["data_path"] not in ("", stored["data_path"]):
        # How the earlier files were read says nothing about these.
        for name in [*checkpoint.config.values(ReadConfig), "target_path"]:
            del stored[name]
    # A preset that has since gained this part still resumes what it began without it.
    fixed = {"linear_selector": stored["linear_selector"]} | _own_wiring(flags, checkpoint)
    return agreeing(flags.resolve(stored, fixed), checkpoint)


def _own_wiring(flags: Flags, checkpoint: Checkpoint) -> dict[str, str]:
    """`rev` and `crossed` are two readings of the paper's Rev, so its presets go on with either."""
    return {"wiring": "rev"} if (checkpoint.config.wiring, flags["wiring"]) == ("rev", "crossed") else {}


def _built_vocab(corpus: Corpus, held_out: np.ndarray, size: int) -> Vocab:
    return Vocab.most_frequent(corpus.word_counts(held_out), size)


def _refuse_more_words(resumed: Checkpoint, asked: Vocab) -> None:
    """Refuses a larger --vocab_size on resuming, unless the data has no more words to give."""
    if len(asked) > len(resumed.vocab):
        raise UserError(
            f"{resumed.path}: has {len(resumed.vocab):,} words, and a vocabulary cannot grow: "
            "drop --vocab_size, or start a new experiment"
        )


def _training_corpus(config: Config, vocab: Vocab | None, load: Load) -> tuple[Corpus, Config]:
    """Returns the corpus, and the settings with the tokenizer decided."""
    undecided = config.tokenizer == "auto"
    if undecided:
        config = config.fitted(tokenizer=guess_style(vocab.words if vocab else ()))
    corpus = load("train", config.data_path, config.target_path, config)
    # Raw text among tokenized text has been split by now, and must be split the same way on resuming.
    if undecided and not corpus.tokenizer:
        config = config.fitted(tokenizer=corpus.style())
    return corpus, config


def _validation_set(
    corpus: Corpus, held_out: np.ndarray, vocab: Vocab, config: Config, load: Load
) -> Dataset | None:
    if config.val_path:
        own = load("val", config.val_path, config.val_target_path, config, config.val_examples)
        return Dataset(own, vocab, config)
    return Dataset(corpus, vocab, config, held_out[: config.val_examples or None]) if len(held_out) else None


def _word_vectors(config: Config, vocab: Vocab) -> dict[int, np.ndarray]:
    if not config.word_vectors:
        return {}
    return read_word_vectors(Path(config.word_vectors).expanduser(), vocab, config.emb_dim)


def _warn_of_unknown_words(training: Dataset, can_grow: bool) -> None:
    if (unknown := training.unknown_share()) > 0.25:
        cure = "raise --new_words, or check" if can_grow else "check --vocab_path, --vocab_size and"
        log.warning(
            f"{unknown:.0%} of the articles' words are not in the vocabulary, so expect [UNK]s: "
            f"{cure} --tokenized"
        )


def _log_changes(resumed: Checkpoint, config: Config) -> None:
    log.info("Resuming from %s, the latest", resumed.path)
    before, now = resumed.config.stored(), config.stored()
    changes = [f"--{name} {before[name]!r} -> {now[name]!r}" for name in now if now[name] != before[name]]
    if changes:
        log.info("Changed since then: %s", ", ".join(changes))


def _split(corpus: Corpus, config: Config) -> tuple[np.ndarray, np.ndarray]:
    """Returns training and validation rows. No seed moves them, so that runs can be compared."""
    if not config.val_fraction:
        return np.arange(len(corpus)), np.arange(0)
    if len(corpus) < 2:
        raise UserError(f"{config.data_path}: one example cannot be split: drop --val_fraction, or add data")
    rows = np.random.default_rng(0).permutation(len(corpus))
    count = max(1, round(len(corpus) * config.val_fraction))
    return np.sort(rows[count:]), rows[:count]


def _first_progress(training: Dataset, donor: Checkpoint | None) -> Progress:
    config = training.config
    learned_coverage = donor and donor.progress.coverage_since is not None
    at_once = config.coverage and (learned_coverage or not config.two_phases)
    return Progress(coverage_since=0 if at_once else None, examples=len(training))


def _resumed_progress(resumed: Checkpoint, training: Dataset, validation: Dataset | None) -> Progress:
    progress = resumed.progress
    if progress.examples in (0, len(training)):
        # The same share of an epoch, whatever the batch size now is.
        batches_before = -(-len(training) // resumed.config.batch_size)
        position = progress.position * training.batches_per_epoch // batches_before
    else:
        log.info("The number of training examples has changed, so epochs are counted from here")
        position = 0
    progress = replace(progress, position=position, examples=len(training))
    coverage = progress.coverage_since is not None
    comparable = validation and progress.best_basis == basis_of(validation, coverage)
    return progress if comparable else with_fresh_patience(progress)
