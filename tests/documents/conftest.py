import pytest

import pgbidir


@pytest.fixture
def spelled(tmp_path):
    """Writes text (as UTF-8) or bytes to a file, and gives the spelling of its one document."""

    def spelled(name, content, **flags):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        (document,) = pgbidir.read(path, **flags)
        return str(document)

    return spelled
