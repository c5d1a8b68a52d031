"""Tags and parses from spaCy, which is optional. For tags it is handed our tokens, so that they align."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pgbidir.config import Config
from pgbidir.errors import UserError
from pgbidir.text.styles import BRACKETS

NO_ENTITY = "O"

_ATTRIBUTES = {"pos": "token.tag", "ner": "token.ent_type", "dependency": "token.dep"}


def tag(texts: Iterable[list[str]], config: Config, place: str) -> Iterator[dict[str, list[str]]]:
    """Returns each text's tags by kind. `place` is that of the first record that needs them."""
    kinds = tuple(config.tag_kinds)
    try:
        pipeline = _load(config.tagger, kinds)
    except UserError as error:
        lacking = f"{place}: has no {' and '.join(kinds)} tags" if place else "the model reads tags"
        raise UserError(f"{lacking}, and {error}") from None
    from spacy.tokens import Doc

    documents = (Doc(pipeline.vocab, [BRACKETS.get(word.lower(), word) for word in text]) for text in texts)
    for document in pipeline.pipe(documents):
        tags = {
            "pos": [token.tag_ for token in document],
            "ner": [token.ent_type_ or NO_ENTITY for token in document],
        }
        yield {kind: tags[kind] for kind in kinds}


def load_parser(name: str) -> Any:
    """Returns a spaCy pipeline that gives dependencies as well as both kinds of tag."""
    return _load(name, tuple(_ATTRIBUTES))


@cache
def _load(name: str, kinds: tuple[str, ...]) -> Any:
    try:
        import spacy
    except ImportError:
        raise UserError(
            f"spaCy is not installed: run pip install 'pgbidir[tagger]' and python -m spacy download {name}"
        ) from None
    try:
        # The parser is the slowest part, and neither kind of tag depends on it.
        unused = ["lemmatizer"] if "dependency" in kinds else ["parser", "lemmatizer"]
        pipeline = spacy.load(str(Path(name).expanduser()), exclude=unused)
    except (OSError, ValueError, AttributeError):
        raise UserError(
            f"spaCy cannot load --tagger={name}: run python -m spacy download {name}, or name another"
        ) from None
    made = {field for part in pipeline.pipe_names for field in pipeline.get_pipe_meta(part).assigns}
    if missing := [kind for kind in kinds if _ATTRIBUTES[kind] not in made]:
        raise UserError(f"--tagger={name} makes no {missing[0]} tags: name a pipeline that does")
    return pipeline
