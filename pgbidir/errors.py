"""The exception that means "the user can mend this", and the check of the texts that a program passes."""

from collections.abc import Iterable, Mapping
from typing import Any


class UserError(ValueError):
    """Bad input or flags. The message is one line: the file, the place, the cause and the cure."""


class NotText(UserError, TypeError):
    """A Python argument of the wrong type."""


def in_order(argument: str, texts: Any) -> Iterable[Any]:
    """Returns one item or several as several. It refuses a dict or a table, whose keys a loop would give."""
    if isinstance(texts, Mapping) or hasattr(texts, "columns"):
        raise NotText(
            f"{argument}: is a {type(texts).__name__}, not text: give the field that holds the text, "
            "or a list of texts"
        )
    return texts if isinstance(texts, Iterable) and not isinstance(texts, str | bytes) else [texts]
