"""Where the files are that ship beside the code."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def _folder(name: str) -> Path:
    """Finds a folder, which setup.py installs inside the package. In a checkout it lies beside it."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name


PRESETS = _folder("flags")
ARTICLE = _folder("examples") / "article.txt"
MODEL = _folder("checkpoints") / "default.pgb"
POINTERS = MODEL.with_name("pointers.npz")
CLAUSES = MODEL.with_name("clauses.npz")
MODEL_NAME = "default"  # wherever a checkpoint is named
MODELS = {name: MODEL.with_stem(name) for name in (MODEL_NAME, "news", "headline")}
NEWS = MODELS["news"]  # has no file of its own: it is the default's generator, without the selector
NEWS_WORDS = 10_000  # the first of the default's words, which are the commonest in news


def ships(checkpoint: Path) -> bool:
    return checkpoint.resolve() in map(Path.resolve, MODELS.values())
