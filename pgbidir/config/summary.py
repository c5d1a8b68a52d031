"""The settings of summarizing: what a model reads, what a summary may hold, and how it is searched for."""

from dataclasses import dataclass

from pgbidir.config.model import SharedConfig
from pgbidir.config.setting import ALL_MODES, SEARCH_MODES, Section, setting
from pgbidir.errors import UserError

NO_LENGTH = {"sentences": 0, "words": 0, "ratio": 0.0}  # at most one of them is set
_BBS = ("--search=bbs", lambda config: config.search in ("bbs", "auto"))
_USUAL_BEAM = 8
_STEERED = "decode summarize compare"
_WITH_SELECTOR = ("--selector", lambda config: config.selector)


@dataclass(frozen=True, kw_only=True)
class SummaryConfig(Section, modes=SEARCH_MODES):
    """What a summary may hold, and how long it is."""

    faithful: str = setting(
        "free",
        "What a summary is made of: the article's whole sentences, those sentences safely shortened, one "
        "clause as a headline, what the model writes if that is supported, or whatever it writes. default "
        "and news have shortened, and headline has clause.",
        choices=("whole", "shortened", "clause", "checked", "free"),
    )
    sentences: int = setting(0, "Sentences in a summary; 0 leaves its length to the model.", least=0)
    words: int = setting(0, "The most words in a summary, which still ends on a whole sentence.", least=0)
    ratio: float = setting(0.0, "The same limit, as a share of the article's words.", least=0, most=1)
    query: str = setting("", "A question for the summary to answer.", modes=_STEERED)
    together: bool = setting(False, "Give all the documents one summary.", modes="summarize")
    # News highlights stand under a headline, and so often skip the opening, which a summary's reader needs.
    opening_bonus: float = setting(
        0.2,
        "How strongly a selector takes the opening sentence for the point; 0 leaves that to what it learned.",
        least=0,
        most=10**9,
        models="selects",
    )
    selector: str = setting(
        "",
        "Bottom-up attention: a checkpoint, or default, whose selector says which words may be copied. For "
        "hf:NAME, it chooses what is read of a long text.",
        modes=_STEERED,
        models="generates",
    )
    selector_level: str = setting(
        "sentence",
        "Whether it judges whole sentences, or each word if it can.",
        choices=("sentence", "word"),
        modes=_STEERED,
        needs=_WITH_SELECTOR,
    )
    selector_threshold: float = setting(
        0.25,
        "What may be copied has at least this share of the article's highest probability.",
        least=0,
        most=1,
        modes=_STEERED,
        needs=_WITH_SELECTOR,
    )

    @property
    def extracts(self) -> bool:
        """Whether a summary is chosen from the article's sentences, and not written by a decoder."""
        return self.faithful in ("whole", "shortened")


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
    grounded: bool = setting(
        False, "Write only the article's words and --novel_words, and copy each amount or negation whole."
    )
    novel_words: str = setting(
        "",
        "The words, between spaces, that a summary may have though its article does not.",
        needs=("--grounded", lambda config: config.grounded),
    )
    skip_title: bool = setting(
        False, "A decoder reads neither the title and short lines that open a text, nor what it quotes."
    )
    length_penalty: float = setting(
        0.0, "alpha in the divisor ((5 + n) / 6)^alpha; 0 takes the mean.", least=0, most=50
    )
    coverage_penalty: float = setting(
        0.0, "beta in the penalty beta * (sum max(1, coverage) - S).", least=0, most=10**9
    )
    decode_batch_size: int = setting(
        32, "Articles decoded together; fewer with a beam wider than 8.", least=1, models=""
    )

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
    def beam_width(self) -> int:
        """Hypotheses that the search keeps for an article."""
        return 1 if self.search == "greedy" else self.beam_size

    @property
    def search_batch_size(self) -> int:
        """Articles that are searched together. Memory goes by their hypotheses, so a wide beam takes few."""
        return max(1, self.decode_batch_size * _USUAL_BEAM // max(self.beam_width, _USUAL_BEAM))

    @property
    def forward_share(self) -> float:
        """The gamma that a search uses."""
        return self.gamma if self.search_gamma < 0 else self.search_gamma
