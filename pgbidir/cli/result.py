"""What a mode prints."""

from typing import Any, NamedTuple


class Result(NamedTuple):
    values: dict[str, Any]  # for --json
    text: str | None = None  # for people; without it they get the values, one a line

    def as_text(self) -> str:
        return listed(self.values) if self.text is None else self.text


def listed(values: dict[str, Any]) -> str:
    def shown(value: Any) -> str:
        return f"{value:.4f}" if isinstance(value, float) else str(value)

    return "\n".join(f"{name}: {shown(value)}" for name, value in values.items() if value is not None)
