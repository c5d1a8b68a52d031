"""The settings of a model: its architecture, and how it is computed."""

from dataclasses import dataclass

from pgbidir.config.setting import MODEL_MODES, Section, setting
from pgbidir.errors import UserError
from pgbidir.registry import ATTENTIONS, CELLS, MODELS, POINTERS
from pgbidir.special import SPECIAL_WORDS

FEATURE_DIMS = {"pos": 15, "ner": 10, "tf": 15, "idf": 15}  # Nallapati et al.'s four add 55 in all
MODEL_SIZES = ("hidden_dim", "emb_dim", "vocab_size", "selector_dim", "encoder_layers", "context_words")
TAG_KINDS = ("pos", "ner")
_FEED_FORWARD = ("abs", "abs_plus")
RECURRENT = ("a recurrent model", lambda config: config.model not in ("selector", *_FEED_FORWARD))
NOT_SELECTOR = ("a model other than --model=selector", lambda config: config.model != "selector")
_INTRA_ATTENTION = ("--model=intra_attention", lambda config: config.model == "intra_attention")


@dataclass(frozen=True, kw_only=True)
class SelectorConfig(Section, models="selects"):
    """The architecture of a model that chooses sentences."""

    selector_dim: int = setting(
        64,
        "Width of a word's state in our own selector; a sentence's is half as wide again.",
        least=2,
        needs=("--model=selector or bottom_up", lambda config: not config.model.startswith("summarunner")),
    )
    structure: bool = setting(
        False,
        "Our selector reads a text as a document: with its title, headings, paragraphs and any query.",
        needs=("--model=selector or bottom_up", lambda config: config.model in ("selector", "bottom_up")),
    )
    linear_selector: bool = setting(
        False,
        "Mix our selector with a linear one, which needs fewer pairs.",
        needs=("--model=selector or bottom_up", lambda config: config.model in ("selector", "bottom_up")),
    )


@dataclass(frozen=True, kw_only=True)
class IntraAttentionConfig(Section, models="generates"):
    """The architecture of `--model=intra_attention`."""

    output_vocab_size: int = setting(
        0,
        "Only so many of the commonest words are generated, and the others can only be copied; 0 is all.",
        least=0,
        needs=_INTRA_ATTENTION,
    )
    normalize_scores: bool = setting(
        False,
        "Give every step the same weight in intra-temporal attention's sum. Summaries then repeat less.",
        needs=(
            "--model=intra_attention and --peak_discount=0",
            lambda config: config.model == "intra_attention" and not config.peak_discount,
        ),
    )
    peak_discount: float = setting(
        0.0,
        "Discount a word by the peaks of its earlier attention, this strongly, in place of intra-temporal "
        "attention's sum. Summaries repeat far less with 200.",
        least=0,
        most=1e6,
        needs=_INTRA_ATTENTION,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.output_vocab_size <= len(SPECIAL_WORDS):
            raise UserError(
                f"--output_vocab_size={self.output_vocab_size} leaves no room for a word: use 5 or more, or 0"
            )
        if (
            self.output_vocab_size
            and vars(self).get("model") == "intra_attention"
            and vars(self).get("new_words")
        ):
            raise UserError("--new_words cannot grow a model that has --output_vocab_size: drop --new_words")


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
    hidden_dim: int = setting(256, "Width of a hidden state.", least=1, needs=NOT_SELECTOR, models="")
    cell: str = setting("lstm", "The recurrent cell.", choices=CELLS, needs=RECURRENT, models="")
    encoder_layers: int = setting(
        1, "Bidirectional layers in the encoder.", least=1, most=16, needs=RECURRENT
    )
    context_words: int = setting(
        5,
        "The last words from which ABS predicts the next.",
        least=1,
        most=100,
        needs=("--model=abs or abs_plus", lambda config: config.model in _FEED_FORWARD),
    )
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
        "The encoder directions that a decoder reads: both, through See et al.'s bridge; its own (norev); "
        "its own, but from the opposite one's final state (crossed); or the opposite one alone (rev).",
        choices=("both", "norev", "crossed", "rev"),
        needs=RECURRENT,
    )
    share_projection: bool = setting(False, "Give both decoders one output projection.")
    tie_embedding: bool = setting(
        False, "Use the embedding as the output projection's matrix.", needs=RECURRENT
    )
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
        if self.model in ("intra_attention", *_FEED_FORWARD):
            flags = [f"--{name}" for name in ("coverage", "attend_first") if getattr(self, name)]
            flags += [f"--attention={self.attention}"] * (self.attention not in ("global", "bilinear"))
            if flags:
                raise UserError(
                    f"--model={self.model} has attentions of its own, so not {flags[0]}: turn it off"
                )
        if self.reads_structure and self.tag_kinds:
            raise UserError(
                "--structure reads no tags: drop pos and ner from --features, or add --nostructure"
            )
        if self.features and self.model in _FEED_FORWARD:
            raise UserError(f"--model={self.model} reads nothing but words: drop --features")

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
        return ["sentence"] * numbered + ["block", "stem"] * self.reads_structure + self.tag_kinds

    @property
    def reads_structure(self) -> bool:
        return self.structure and self.model in ("selector", "bottom_up")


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
