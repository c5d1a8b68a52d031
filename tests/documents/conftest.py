import pytest

import pgbidir
from pgbidir.config import ReadConfig
from pgbidir.documents import read_corpus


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


@pytest.fixture
def spelled(tmp_path):
    """Writes text (as UTF-8) or bytes to a file, and gives the spelling of its one document."""

    def spelled(name, content, **flags):
        (path := tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        (document,) = pgbidir.read(path, **flags)
        return str(document)

    return spelled
