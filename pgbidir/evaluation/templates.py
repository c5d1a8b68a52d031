"""The HTML pages beside this file, each of which draws itself from embedded JSON."""

import json
from importlib import resources
from typing import Any


def filled(template: str, data: dict[str, Any]) -> str:
    # Without a "<", no text can end the script element that holds it.
    embedded = json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    page = resources.files("pgbidir.evaluation").joinpath(template).read_text(encoding="utf-8")
    return page.replace("{{data}}", embedded)
