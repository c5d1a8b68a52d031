"""Every setting of a model or a run, with its default."""

from dataclasses import dataclass

from pgbidir.config.reinforcement import IntraAttentionConfig, ObjectiveConfig
from pgbidir.config.selection import SelectorConfig
from pgbidir.config.setting import ALL_MODES, DATA_MODES, MODEL_MODES, SEARCH_MODES, Section, setting
from pgbidir.config.summary import SummaryConfig
from pgbidir.errors import UserError
from pgbidir.registry import ATTENTIONS, CELLS, MODELS, POINTERS

USUAL_LR = {"adagrad": 0.15, "adam": 0.001, "adadelta": 1.0}
DEFAULT_EPOCHS = 33  # as many as See et al. trained their slowest model for
FEATURE_DIMS = {"pos": 15, "ner": 10, "tf": 15, "idf": 15}  # Nallapati et al.'s four add 55 in all
TAG_KINDS = ("pos", "ner")
NO_LENGTH = {"sentences": 0, "words": 0, "ratio": 0.0}  # at most one of them is set

_EXPERIMENT_MODES = "train eval decode summarize convert export"
_RUNNING_MODES = "train eval decode summarize compare"
_BBS = ("--search=bbs", lambda config: config.search in ("bbs", "auto"))
_TAGS = ("pos or ner among --features", lambda config: config.tag_kinds)
_RECURRENT = ("a recurrent model", lambda config: config.model != "selector")
_VALIDATION = ("--val_path or --val_fraction", lambda config: config.val_path or config.val_fraction)


@dataclass(frozen=True, kw_only=True)
class ModelConfig(SelectorConfig, IntraAttentionConfig, models="generates"):
    """The architecture: what the weights' names and shapes follow from."""

    model: str = setting("pointer_generator", "The kind of model.", choices=MODELS, models="")
    vocab_size: int = setting(
        50000,
        "Words in the vocabulary, with the 4 special ones; 0 is all.",
        least=0,
        modes=f"{MODEL_MODES} prepare",
        models="",
    )
    emb_dim: int = setting(128, "Width of a word embedding.", least=1, models="")
    hidden_dim: int = setting(256, "Width of a recurrent state.", least=1, needs=_RECURRENT, models="")
    cell: str = setting("lstm", "The recurrent cell.", choices=CELLS, needs=_RECURRENT, models="")
    encoder_layers: int = setting(1, "Bidirectional layers in the encoder.", least=1, most=16)
    attention: str = setting(
        "global",
        "What a decoder attends to: every word (by an additive or a bilinear score), a window of them, words "
        "weighted by their sentences, or nothing, as in the plain encoder-decoder.",
        choices=ATTENTIONS,
    )
    local_radius: int = setting(
        10,
        "Words on each side of local attention's centre.",
        least=1,
        most=1000,
        needs=(
            "--attention=local",
            lambda config: config.attention not in ("global", "bilinear", "hierarchical", "none"),
        ),
    )
    pointer_gen: bool = setting(True, "Copy words from the article as well as generate them.")
    pointer: str = setting(
        "auto",
        "How words are copied: by See et al.'s soft mix or Nallapati et al.'s switch. It overrides "
        "--pointer_gen, which auto follows.",
        choices=POINTERS,
    )
    features: str = setting("", "What joins each source word's embedding: any of pos,ner,tf,idf.")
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
        asked = set(self.features.replace(",", " ").split())
        if unknown := sorted(asked - FEATURE_DIMS.keys()):
            raise UserError(f"--features has no {unknown[0]}: list some of {','.join(FEATURE_DIMS)}")
        # One spelling for each model, so that two configs can be compared.
        object.__setattr__(self, "features", ",".join(name for name in FEATURE_DIMS if name in asked))
        if self.pointer != "auto":
            object.__setattr__(self, "pointer_gen", self.pointer != "none")
        self._needs_attention(f"--pointer={self.pointer_kind}", self.pointer_gen)
        self._needs_attention("--coverage", self.coverage)
        self._needs_attention("--attend_first", self.attend_first)

    def _needs_attention(self, flag: str, is_on: bool) -> None:
        if is_on and self.attention == "none":
            raise UserError(f"{flag} needs attention, so not --attention=none: drop one of them")

    @property
    def pointer_kind(self) -> str:
        """The pointer in use, whichever flag chose it: soft, switch, none or a registered name."""
        return self.pointer if self.pointer != "auto" else "soft" if self.pointer_gen else "none"

    @property
    def feature_names(self) -> list[str]:
        return self.features.split(",") if self.features else []

    @property
    def tag_kinds(self) -> list[str]:
        return [name for name in self.feature_names if name in TAG_KINDS]

    @property
    def source_features(self) -> list[str]:
        """What the model is told of each source word, beside its id, in the order of the columns."""
        numbered = MODELS[self.model].reads_sentences or ATTENTIONS[self.attention].reads_sentences
        return ["sentence"] * numbered + self.tag_kinds

    marks = source_features  # its released name


@dataclass(frozen=True, kw_only=True)
class ReadConfig(Section, modes=DATA_MODES):
    """How to read the files at hand."""

    source_field: str = setting("", "The field that holds the article, if it has no usual name.")
    target_field: str = setting("", "The field that holds the summary, if it has no usual name.")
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
class TextConfig(Section):
    """The text that a model sees."""

    tokenizer: str = setting(
        "auto",
        "How raw text is split. auto is ptb, or for tokenized training data the style that it shows.",
        choices=("auto", "ptb", "split_hyphens", "whitespace", "characters"),
        modes=ALL_MODES,
    )
    max_enc_steps: int = setting(400, "Articles are cut to this many tokens.", least=1, most=100_000)
    max_enc_sentences: int = setting(0, "Articles are cut to this many sentences too; 0 is all.", least=0)
    max_dec_steps: int = setting(100, "Summaries are cut to this many tokens.", least=1, most=10_000)
    max_select_steps: int = setting(
        0,
        "Tokens of each article that a selector learns from; 0 is --max_enc_steps.",
        least=0,
        most=100_000,
        models="selects",
    )

    @property
    def select_steps(self) -> int:
        return self.max_select_steps or self.max_enc_steps

    @property
    def source_limit(self) -> str:
        """The limit on an article, in words for a message."""
        sentences = f" or {self.max_enc_sentences} sentence(s)" if self.max_enc_sentences else ""
        return f"{self.max_enc_steps} tokens{sentences}"


@dataclass(frozen=True, kw_only=True)
class SharedConfig(Section, models="generates"):
    """What training and searching have in common."""

    gamma: float = setting(
        0.7,
        "The forward decoder's share of the loss.",
        least=0,
        most=1,
        needs=("--bidirectional", lambda config: config.bidirectional),
    )
    shortlist: int = setting(
        0, "Take the softmax over the articles' words, topped up to this many; 0 is all words.", least=0
    )
    precision: str = setting(
        "float32",
        "The arithmetic. tf32 lets a GPU round its products' factors, mixed_bfloat16 is that Keras policy, "
        "and bfloat16 is for the output projection alone.",
        choices=("float32", "tf32", "mixed_bfloat16", "bfloat16"),
        models="",
    )


@dataclass(frozen=True, kw_only=True)
class NetworkConfig(ModelConfig, SharedConfig):
    """The architecture, and how it is computed."""

    @property
    def uses_shortlist(self) -> bool:
        return 0 < self.shortlist < self.vocab_size


@dataclass(frozen=True, kw_only=True)
class SearchConfig(TextConfig, SharedConfig, SummaryConfig, modes=SEARCH_MODES, models="generates"):
    """How summaries are searched for."""

    search: str = setting(
        "beam",
        "The search. auto is bbs with two decoders, else beam.",
        choices=("auto", "greedy", "beam", "backward", "bbs", "rescore", "consensus"),
    )
    beam_size: int = setting(
        4,
        "Hypotheses kept for each article.",
        least=1,
        most=1000,
        needs=("a beam search", lambda config: config.search != "greedy"),
    )
    min_dec_steps: int = setting(35, "Words that a summary has before it may stop.", least=0)
    relax_min_dec_steps: bool = setting(
        True, "Lower that minimum to half of a short article. Off once it is typed, and for TF1 checkpoints."
    )
    search_gamma: float = setting(
        -1.0,
        "The forward decoder's share of a search's score; -1 is --gamma.",
        least=-1,
        most=1,
        needs=(
            "a search with both decoders",
            lambda config: config.search not in ("greedy", "beam", "backward"),
        ),
    )
    bbs_align: str = setting(
        "position",
        "How bbs lines a prefix up with the backward drafts.",
        choices=("position", "content"),
        needs=_BBS,
    )
    bbs_final: str = setting(
        "search",
        "How bbs ranks finished summaries: as the search saw them, or scored afresh by both decoders.",
        choices=("search", "joint"),
        needs=_BBS,
    )
    block_ngram: int = setting(0, "Never repeat a run of this many words; 0 allows repeats.", least=0)
    block_unk: bool = setting(False, "Never write [UNK].")
    length_penalty: float = setting(
        0.0, "alpha in the divisor ((5 + n) / 6)^alpha; 0 takes the mean.", least=0
    )
    coverage_penalty: float = setting(0.0, "beta in the penalty beta * (sum max(1, coverage) - S).", least=0)
    decode_batch_size: int = setting(32, "Articles decoded together.", least=1, models="")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_dec_steps > self.max_dec_steps:
            raise UserError(
                f"--min_dec_steps={self.min_dec_steps} is above --max_dec_steps={self.max_dec_steps}: "
                "lower the first or raise the second"
            )
        if len(lengths := [f"--{name}" for name in NO_LENGTH if getattr(self, name)]) > 1:
            raise UserError(f"{' and '.join(lengths)} each set the summary's length: give only one")
        if -1 < self.search_gamma < 0:
            raise UserError(
                f"--search_gamma={self.search_gamma} is not possible: use 0 to 1, or -1 for --gamma"
            )

    @property
    def forward_share(self) -> float:
        """The gamma that a search uses."""
        return self.gamma if self.search_gamma < 0 else self.search_gamma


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
    max_grad_norm: float = setting(2.0, "Gradients are clipped to this global norm.", above=0)
    rand_unif_init_mag: float = setting(
        0.02, "Recurrent kernels start uniform within this.", least=0, needs=_RECURRENT
    )
    trunc_norm_init_std: float = setting(
        1e-4, "The embedding, bridge and projection start with this deviation.", least=0, needs=_RECURRENT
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
        111, "Seeds the first weights and the order of the examples.", least=0, modes="train prepare"
    )


@dataclass(frozen=True, kw_only=True)
class ScheduleConfig(Section, modes="train"):
    """When training validates, saves, turns coverage on and stops. 0 turns off any but max_steps."""

    max_steps: int = setting(-1, "The step number to stop at, over both phases; -1 is no limit.", least=-1)
    max_epochs: int = setting(0, f"Passes over the data; {DEFAULT_EPOCHS} if no limit is given.", least=0)
    max_minutes: float = setting(0.0, "Minutes after which this command takes no further step.", least=0)
    val_every_steps: int = setting(1000, "Steps between validations.", least=0, needs=_VALIDATION)
    patience: int = setting(
        5, "Validations in a row with no new best loss that end a phase.", least=0, needs=_VALIDATION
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
        "The spaCy pipeline, or its folder, that tags untagged text.",
        modes=_RUNNING_MODES,
        needs=_TAGS,
    )
    tuned: bool = setting(
        True, "Use the tuned code path; off, its plain twin gives the same results.", modes=_RUNNING_MODES
    )
    debug: bool = setting(False, "Stop at the first tensor that is not finite, and name it.")
