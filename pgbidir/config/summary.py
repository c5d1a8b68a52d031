"""The settings that say what a summary may hold, and how long it is."""

from dataclasses import dataclass

from pgbidir.config.setting import SEARCH_MODES, Section, setting

_STEERED = "decode summarize compare"
_WITH_SELECTOR = ("--selector", lambda config: config.selector)


@dataclass(frozen=True, kw_only=True)
class SummaryConfig(Section, modes=SEARCH_MODES):
    """What a summary may hold, and how long it is."""

    faithful: str = setting(
        "free",
        "What a summary is made of: the article's whole sentences, those sentences safely shortened, or "
        "whatever the model writes. The model that ships has shortened.",
        choices=("whole", "shortened", "free"),
    )
    sentences: int = setting(0, "Sentences in a summary; 0 leaves its length to the model.", least=0)
    words: int = setting(0, "The most words in a summary, which still ends on a whole sentence.", least=0)
    ratio: float = setting(0.0, "The same limit, as a share of the article's words.", least=0, most=1)
    selector: str = setting(
        "",
        "Bottom-up attention: a checkpoint, or default, whose selector says which words may be copied.",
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
