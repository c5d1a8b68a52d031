import pytest

from pgbidir.config import ReadConfig
from pgbidir.text.readers import read_corpus


@pytest.fixture
def write(tmp_path):
    """Writes text (as UTF-8) or bytes to a new file, and gives its path as a pattern."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@pytest.fixture(scope="session")
def read():
    """Reads a corpus to a list of (article, *references)."""

    def read(pattern, summaries="", need_summary=True, **flags):
        config = ReadConfig(**flags)
        records = read_corpus(str(pattern), config, summaries=str(summaries), need_summary=need_summary)
        return [(record.article, *record.references) for record in records]

    return read
