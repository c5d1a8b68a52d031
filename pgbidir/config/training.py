"""The settings of a run: its objective, optimizer and schedule, and where its data and folders are."""

import math
from dataclasses import dataclass

from pgbidir.config.model import NOT_SELECTOR, RECURRENT, SharedConfig
from pgbidir.config.setting import DATA_MODES, MODEL_MODES, Section, setting
from pgbidir.errors import UserError

USUAL_LR = {"adagrad": 0.15, "adam": 0.001, "adadelta": 1.0}
DEFAULT_EPOCHS = 33  # as many as See et al. trained their slowest model for

_EXPERIMENT_MODES = "train eval decode summarize convert export"
_RUNNING_MODES = "train eval decode summarize compare"
_SELF_CRITICAL = ("--objective=self_critical", lambda config: config.objective == "self_critical")
_TAGS = ("pos or ner among --features", lambda config: config.tag_kinds)
_VALIDATION = ("--val_path or --val_fraction", lambda config: config.val_path or config.val_fraction)


@dataclass(frozen=True, kw_only=True)
class ObjectiveConfig(Section, modes="train", models="generates"):
    """What training lowers, and what picks its best checkpoint."""

    objective: str = setting(
        "likelihood",
        "What is trained: the reference's likelihood, or the reward of the model's own samples.",
        choices=("likelihood", "self_critical"),
    )
    rl_weight: float = setting(
        0.9984,
        "The self-critical loss's share; the summed likelihood loss has the rest.",
        above=0,
        most=1,
        needs=_SELF_CRITICAL,
    )
    samples: int = setting(
        1,
        "Self-critical samples of each article. Each is compared with the others and the greedy summary.",
        least=1,
        most=64,
        needs=_SELF_CRITICAL,
    )
    sample_temperature: float = setting(
        1.0,
        "Below 1, the self-critical samples keep closer to the greedy summary. Try 0.4.",
        least=0.01,
        most=100,
        needs=_SELF_CRITICAL,
    )
    reward: str = setting(
        "rougeL",
        "The ROUGE F1 that is the reward, or the mean of all three.",
        choices=("rouge1", "rouge2", "rougeL", "mean"),
        modes="train eval",
        needs=(
            "--objective=self_critical or --val_metric=reward",
            lambda config: config.objective == "self_critical" or config.validates_by_reward,
        ),
    )
    val_metric: str = setting(
        "auto",
        "What validation goes by: the loss, or greedy summaries' reward. auto follows --objective, "
        "and leaves out the loss of a generator that --faithful does not use.",
        choices=("auto", "loss", "reward"),
        modes="train eval",
    )
    own_words: float = setting(
        0.0,
        "The share of the words fed to a decoder that are its own likeliest, in place of the reference's.",
        least=0,
        most=1,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.objective == "self_critical" and vars(self).get("freeze_generator"):
            raise UserError("--objective=self_critical trains the generator: drop --freeze_generator")

    @property
    def validates_by_reward(self) -> bool:
        return self.objective == "self_critical" if self.val_metric == "auto" else self.val_metric == "reward"


@dataclass(frozen=True, kw_only=True)
class ReadConfig(Section, modes=DATA_MODES):
    """How to read the files at hand."""

    source_field: str = setting("", "The field that holds the article, if it has no usual name.")
    target_field: str = setting("", "The field that holds the summary, if it has no usual name.")
    query_field: str = setting("", "The field that holds each row's own --query.")
    pos_field: str = setting(
        "", "The field that holds part-of-speech tags, if it has no usual name.", needs=_TAGS
    )
    ner_field: str = setting("", "The field that holds entity tags, if it has no usual name.", needs=_TAGS)
    tokenized: bool = setting(
        False, "The text is already split into tokens. A .bin file always is.", modes=f"{DATA_MODES} export"
    )
    encoding: str = setting("", "The files' text encoding, if it cannot be told from their bytes.")
    line_per_article: bool = setting(False, "Each line of a plain text file or of stdin is an article.")
    skip_bad_records: bool = setting(False, "Report a record that cannot be read and go on, not stop.")


@dataclass(frozen=True, kw_only=True)
class TrainConfig(SharedConfig, ObjectiveConfig, modes="train"):
    """How the weights are learned."""

    batch_size: int = setting(16, "Examples in a step.", least=1, modes="train eval")
    accumulate: int = setting(
        1, "Take a step's batch in this many parts, to save memory.", least=1, modes="train eval"
    )
    optimizer: str = setting("adagrad", "The optimizer.", choices=tuple(USUAL_LR))
    lr: float = setting(
        USUAL_LR["adagrad"],
        "The learning rate; by default {adam} with Adam and {adadelta} with Adadelta.".format(**USUAL_LR),
        above=0,
    )
    lr_half_life: int = setting(0, "Steps in which the rate halves; 0 keeps it constant.", least=0)
    warmup_steps: int = setting(0, "Steps over which the rate first rises from zero.", least=0)
    weight_decay: float = setting(0.0, "Each step shrinks the matrices by this times the rate.", least=0)
    dropout: float = setting(0.0, "The share of activations dropped in training.", least=0, most=0.9)
    label_smoothing: float = setting(
        0.0,
        "The share of each target that is spread over the vocabulary in training.",
        least=0,
        most=0.9,
        models="generates",
    )
    adagrad_init_acc: float = setting(
        0.1,
        "First value of Adagrad's accumulators.",
        above=0,
        needs=("--optimizer=adagrad", lambda config: config.optimizer == "adagrad"),
    )
    adadelta_epsilon: float = setting(
        1e-7,
        "Adadelta's epsilon. 0 is 1e-6 / lr^2, up to 1e-7, which keeps the steps of a high rate small.",
        least=0,
        needs=("--optimizer=adadelta", lambda config: config.optimizer == "adadelta"),
    )
    max_grad_norm: float = setting(2.0, "Gradients are clipped to this global norm.", above=0)
    rand_unif_init_mag: float = setting(
        0.02, "Recurrent kernels start uniform within this.", least=0, needs=RECURRENT
    )
    trunc_norm_init_std: float = setting(
        1e-4, "The embedding, bridge and projection start with this deviation.", least=0, needs=NOT_SELECTOR
    )
    cov_loss_wt: float = setting(
        1.0,
        "Weight of the coverage loss.",
        least=0,
        models="generates",
        modes="train eval",
        needs=("--coverage", lambda config: config.coverage),
    )
    seed: int = setting(
        111,
        "Seeds the first weights, dropout and the order of the examples.",
        least=0,
        most=math.inf,
        modes="train prepare",
    )

    @property
    def epsilon(self) -> float:
        """The epsilon that Adadelta uses."""
        return self.adadelta_epsilon or min(1e-7, 1e-6 / self.lr / self.lr)


@dataclass(frozen=True, kw_only=True)
class ScheduleConfig(Section, modes="train"):
    """When training validates, saves, turns coverage on and stops. 0 turns off any but max_steps."""

    max_steps: int = setting(-1, "The step number to stop at, over both phases; -1 is no limit.", least=-1)
    max_epochs: int = setting(0, f"Passes over the data; {DEFAULT_EPOCHS} if no limit is given.", least=0)
    max_minutes: float = setting(0.0, "Minutes after which this command takes no further step.", least=0)
    val_every_steps: int = setting(1000, "Steps between validations.", least=0, needs=_VALIDATION)
    patience: int = setting(
        5, "Validations in a row with no new best that end a phase.", least=0, needs=_VALIDATION
    )
    coverage_steps: int = setting(
        0, "Train coverage as a second phase of this many steps.", least=0, models="generates"
    )
    stop_coverage_loss: float = setting(
        0.0, "Train coverage as a second phase, until its loss falls to this.", least=0, models="generates"
    )
    save_every_steps: int = setting(0, "Steps between checkpoints.", least=0)
    save_every_minutes: float = setting(5.0, "Minutes between checkpoints.", least=0)
    # It is here so that a resumed run keeps it, and one that starts from this model's weights does not.
    freeze_generator: bool = setting(
        False,
        "Train only the selector of a model that has both.",
        needs=("--model=bottom_up", lambda config: config.model == "bottom_up"),
    )
    keep_checkpoints: int = setting(3, "Checkpoints kept, apart from the best.", least=1)

    @property
    def two_phases(self) -> bool:
        return self.coverage_steps > 0 or self.stop_coverage_loss > 0


@dataclass(frozen=True, kw_only=True)
class CorpusConfig(ReadConfig, modes="train"):
    """Where the examples are."""

    data_path: str = setting(
        "", "The data: a file, a folder, a glob, or several joined by commas.", modes=DATA_MODES
    )
    target_path: str = setting(
        "",
        "The summaries, if they are in a parallel text file.",
        modes="train eval decode prepare score compare",
    )
    val_path: str = setting("", "Validation data.", modes="train prepare")
    val_target_path: str = setting(
        "",
        "Its summaries, if they are in a parallel text file.",
        modes="train prepare",
        needs=("--val_path", lambda config: config.val_path),
    )
    val_fraction: float = setting(
        0.0, "Hold out this share of the data for validation.", least=0, most=0.5, modes="train prepare"
    )
    val_examples: int = setting(
        0, "Validate on the first so many examples; 0 is all.", least=0, needs=_VALIDATION
    )
    fit_lengths: bool = setting(
        False, "Take --min_dec_steps and --max_dec_steps from the data, unless typed."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.val_path and self.val_fraction:
            raise UserError("--val_path and --val_fraction both name the validation data: give only one")


@dataclass(frozen=True, kw_only=True)
class LocalConfig(Section, modes="train"):
    """What holds for one command only, and so is never stored in a checkpoint."""

    log_root: str = setting("", "The folder that holds experiments.", modes=_EXPERIMENT_MODES)
    exp_name: str = setting("", "This experiment's folder in it.", modes=_EXPERIMENT_MODES)
    vocab_path: str = setting(
        "", "A vocabulary file. Without one, the checkpoint's or a new one is used.", modes=MODEL_MODES
    )
    init_from: str = setting("", "Start a new experiment from this checkpoint's weights, or from default's.")
    new_words: int = setting(0, "Add up to so many of the data's frequent words to --init_from's.", least=0)
    word_vectors: str = setting("", "Start the embedding from this GloVe or word2vec text file.")
    tagger: str = setting(
        "en_core_web_sm",
        "The spaCy pipeline, or its folder, that tags untagged text and parses for topiary.",
        modes=f"{_RUNNING_MODES} score",
        needs=_TAGS,
    )
    tuned: bool = setting(
        True, "Use the tuned code path; off, its plain twin gives the same results.", modes=_RUNNING_MODES
    )
    workers: int = setting(
        0,
        "Processes that share a large batch; 0 is one for each core.",
        least=0,
        modes="summarize decode compare prepare",
    )
    debug: bool = setting(False, "Stop at the first tensor that is not finite, and name it.")
