"""The models, parts and metrics that flags can name, and how to add your own.

Ours are listed by import path, so that flags are checked without starting TensorFlow.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, TypeVar

T = TypeVar("T", bound=Callable[..., Any])


@dataclass(frozen=True)
class Entry:
    """A class or function, or its import path, and what must be known of it before it is imported."""

    target: Callable[..., Any] | str | None
    reads_sentences: bool = False  # it is given the number of each source word's sentence
    generates: bool = True  # of a model: it has decoders for a search
    selects: bool = False  # of a model: it scores sentences


class Registry:
    """The choices of one flag."""

    def __init__(self, flag: str, entries: dict[str, Entry]) -> None:
        self._flag, self._entries = flag, entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __getitem__(self, name: str) -> Entry:
        return self._entries[name]

    def load(self, name: str) -> Any:
        """Returns the class of that name, and imports it if need be."""
        target = self[name].target
        return resolve_name(target) if isinstance(target, str) else target

    def register(self, name: str, **facts: bool) -> Callable[[T], T]:
        """Returns a decorator that makes `name` a choice of this flag. `facts` are `Entry`'s fields.

        A class of yours may take its name again, as when a notebook's cell is rerun. Ours are never replaced,
        because checkpoints depend on them.
        """
        if name in self._entries and not callable(self[name].target):
            raise ValueError(f"--{self._flag}={name} is built in: register yours under another name")

        def add(target: T) -> T:
            self._entries[name] = Entry(target, **facts)
            return target

        return add


_EXTRACTIVE = {"reads_sentences": True, "generates": False, "selects": True}
MODELS = Registry(
    "model",
    {
        "pointer_generator": Entry("pgbidir.models.pointer_generator:PointerGenerator"),
        "intra_attention": Entry("pgbidir.models.intra_attention:IntraAttention"),
        "abs": Entry("pgbidir.models.abs:ABS"),
        "abs_plus": Entry("pgbidir.models.abs:ABSPlus"),
        "bottom_up": Entry("pgbidir.models.bottom_up:BottomUp", reads_sentences=True, selects=True),
        "selector": Entry("pgbidir.models.selector:SentenceSelector", **_EXTRACTIVE),
        "summarunner": Entry("pgbidir.models.summarunner:SummaRuNNer", **_EXTRACTIVE),
        "summarunner_abs": Entry("pgbidir.models.summarunner:AbstractiveSummaRuNNer", **_EXTRACTIVE),
    },
)
CELLS = Registry(
    "cell", {"lstm": Entry("pgbidir.layers.cells:LSTM"), "gru": Entry("pgbidir.layers.cells:GRU")}
)
ATTENTIONS = Registry(
    "attention",
    {
        "global": Entry("pgbidir.layers.attention:Attention"),
        "bilinear": Entry("pgbidir.layers.attention:BilinearAttention"),
        "local": Entry("pgbidir.layers.attention:LocalAttention"),
        "hierarchical": Entry("pgbidir.layers.attention:HierarchicalAttention", reads_sentences=True),
        "none": Entry("pgbidir.layers.attention:NoAttention"),
    },
)
POINTERS = Registry(
    "pointer",
    {
        "auto": Entry(None),
        "soft": Entry("pgbidir.layers.pointer:SoftPointer"),
        "switch": Entry("pgbidir.layers.pointer:SwitchingPointer"),
        "none": Entry(None),
    },
)
# A metric is a function of summaries, each one's references, and articles, which gives a number for each.
# ROUGE, which has precision and recall too, is given whenever there are references.
METRICS = Registry("metrics", {"rouge": Entry(None), "support": Entry("pgbidir.pretrained.support:support")})

register_metric = METRICS.register
register_model = MODELS.register
register_cell = CELLS.register
register_attention = ATTENTIONS.register
register_pointer = POINTERS.register
