"""The settings that Paulus et al. add: a smaller output vocabulary, and training on the model's own words."""

from dataclasses import dataclass

from pgbidir.config.setting import Section, setting
from pgbidir.errors import UserError
from pgbidir.special import SPECIAL_WORDS


@dataclass(frozen=True, kw_only=True)
class IntraAttentionConfig(Section, models="generates"):
    """The architecture of `--model=intra_attention`."""

    output_vocab_size: int = setting(
        0,
        "Only so many of the commonest words are generated, and the others can only be copied; 0 is all.",
        least=0,
        needs=("--model=intra_attention", lambda config: config.model == "intra_attention"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.output_vocab_size <= len(SPECIAL_WORDS):
            raise UserError(
                f"--output_vocab_size={self.output_vocab_size} leaves no room for a word: use 5 or more, or 0"
            )
        given = vars(self)
        if given.get("model") != "intra_attention":
            return
        flags = [f"--{name}" for name in ("coverage", "attend_first") if given[name]]
        if given["attention"] not in ("global", "bilinear"):
            flags.append(f"--attention={given['attention']}")
        if flags:
            raise UserError(
                f"--model=intra_attention has attentions of its own, so not {flags[0]}: turn it off"
            )
        if self.output_vocab_size and given.get("new_words"):
            raise UserError("--new_words cannot grow a model that has --output_vocab_size: drop --new_words")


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
        needs=("--objective=self_critical", lambda config: config.objective == "self_critical"),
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
        "What validation goes by: the loss, or 1 less greedy summaries' reward. auto follows --objective.",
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
