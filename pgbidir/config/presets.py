"""Named models: the absl flag files in flags/."""

from pgbidir.bundled import PRESETS
from pgbidir.errors import UserError


def preset_names() -> list[str]:
    return sorted(path.stem for path in PRESETS.glob("*.flags"))


def read_preset(name: str) -> dict[str, str]:
    """A preset's flags as typed. Its file holds comments and `--name=value` lines only."""
    if name not in preset_names():
        raise UserError(f"--preset={name} does not exist: choose one of {', '.join(preset_names())}")
    lines = (PRESETS / f"{name}.flags").read_text(encoding="utf-8").splitlines()
    return dict(line.removeprefix("--").split("=", 1) for line in lines if line.startswith("--"))
