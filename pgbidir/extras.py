"""The check for the `pretrained` extra, which several flags need."""

from importlib.util import find_spec

from pgbidir.errors import UserError


def require_extra(feature: str) -> None:
    if not all(map(find_spec, ("ctranslate2", "huggingface_hub", "tokenizers", "torch", "transformers"))):
        raise UserError(f"{feature} needs an extra: in pgbidir's clone, run pip install '.[pretrained]'")
