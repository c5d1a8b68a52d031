"""From BART or T5 in Hugging Face's format to what `writer.py` runs: 8-bit weights for CTranslate2."""

import json
from pathlib import Path
from typing import Any

from pgbidir.errors import UserError
from pgbidir.pretrained.store import cause, quiet_transformers

SETTINGS_FILE, TOKENIZER_FILE = "settings.json", "tokenizer.json"
WEIGHTS = "int8"
# For a model that does not say how it is to be searched.
_USUAL = {
    "num_beams": 4,
    "min_length": 30,
    "max_length": 142,
    "no_repeat_ngram_size": 3,
    "length_penalty": 1.0,
}


def ctranslate2_int8(source: Path, folder: Path) -> None:
    """Makes `folder`. Only the classes that transformers ships are used, so none of the model's code runs."""
    try:
        published = _published(source)
        if published.get("model_type") not in ("bart", "t5") or "quantization_config" in published:
            raise UserError(
                f"{source}: is no plain BART or T5 model: name one, such as hf:facebook/bart-large-cnn"
            )
        with quiet_transformers():
            tokenizer = _convert(source, folder, published["model_type"])
    except (UserError, MemoryError):
        raise
    except Exception as error:  # each library has its own for a file that is missing or damaged
        if isinstance(error, OSError) and error.errno and not isinstance(error, FileNotFoundError):
            raise  # the cache cannot be written
        cure = "it needs config.json, the weights and the tokenizer's files, as save_pretrained writes them"
        raise UserError(f"{source}: cannot be converted ({cause(error)}): {cure}") from error
    forced = published.get("forced_bos_token_id")
    settings = {name: published.get(name, usual) for name, usual in _USUAL.items()} | {
        "prefix": published.get("prefix", "summarize: " * (published["model_type"] == "t5")),
        "positions": published.get("max_position_embeddings", published.get("n_positions", 512)),
        "first_tokens": [] if forced is None else [tokenizer.id_to_token(forced)],
    }
    (folder / SETTINGS_FILE).write_text(json.dumps(settings), encoding="utf-8")
    (folder / TOKENIZER_FILE).write_text(tokenizer.to_str(), encoding="utf-8")


def _published(source: Path) -> dict[str, Any]:
    """Returns the model's settings. Those for summarizing beat those for generating, which beat the rest."""
    config, generating = source / "config.json", source / "generation_config.json"
    layers: list[dict[str, Any]] = [
        json.loads(config.read_bytes()),
        json.loads(generating.read_bytes()) if generating.exists() else {},
    ]
    layers.append((layers[0].get("task_specific_params") or {}).get("summarization", {}))
    return {name: value for layer in layers for name, value in layer.items() if value is not None}


def _convert(source: Path, folder: Path, kind: str) -> Any:
    """Writes the weights, and returns the model's `tokenizers.Tokenizer`."""
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)

    class Converter(TransformersConverter):
        def load_model(self, model_class: Any, path: str, **options: Any) -> Any:
            # A model's config could otherwise name an attention kernel, which is code on the hub.
            options |= {"attn_implementation": "eager", "trust_remote_code": False, "dtype": "float32"}
            model, notes = model_class.from_pretrained(path, output_loading_info=True, **options)
            if missing := set(notes["missing_keys"]) - {"final_logits_bias"}:  # they would be random
                raise ValueError(f"its weights lack {min(missing)}")
            if len(tokenizer) < model.config.vocab_size / 2:  # without its files, one is made of no words
                raise ValueError("its tokenizer lacks most of its words")
            if kind == "bart":
                model.config.normalize_before = False  # the converter asks, and newer configs do not say
            return model

        def load_tokenizer(self, *_: Any, **__: Any) -> Any:
            return tokenizer

    Converter(str(source)).convert(str(folder), quantization=WEIGHTS)
    return tokenizer.backend_tokenizer
