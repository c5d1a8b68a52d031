"""Finding files, and reading their lines."""

from pathlib import Path

import pytest

from pgbidir.config import ReadConfig
from pgbidir.documents import find_files, read_corpus, read_lines, read_summaries
from pgbidir.errors import UserError


def names(pattern):
    return [path.name for path in find_files(str(pattern))]


def test_patterns(write, tmp_path):
    for name in ("b.bin", "a.bin", "c[1],2.txt", ".hidden", "README.md", "vocab", "deep/d.txt"):
        write(name, "")
    assert names(tmp_path) == ["a.bin", "b.bin", "c[1],2.txt"]
    assert names(tmp_path / "*.bin") == ["a.bin", "b.bin"]
    assert names(tmp_path / "c[1],2.txt") == ["c[1],2.txt"]
    assert names(f"{tmp_path}/deep,{tmp_path}/*.bin") == ["d.txt", "a.bin", "b.bin"]
    assert names(tmp_path / "**" / "d.*") == ["d.txt"]


@pytest.mark.parametrize(
    "name", ["missing.jsonl", "train_*", "x" * 5000, "empty"], ids=lambda name: name[:20]
)
@pytest.mark.parametrize("reader", [read_corpus, read_summaries])
def test_nothing_to_read_is_an_error_at_the_call(tmp_path, reader, name):
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match=r"no such file|no data files"):
        reader(str(tmp_path / name), ReadConfig())


def test_missing_parallel_summaries_are_an_error_at_the_call(write):
    with pytest.raises(UserError, match="nowhere: no such file"):
        read_corpus(write("a.txt", "a"), ReadConfig(), summaries="nowhere")


def test_only_line_feeds_end_lines(write):
    lines = ["a\xa0b 1", "c\x85d\u2028e\x0cf\x1cg\rh 2", "", " i "]
    assert list(read_lines(Path(write("vocab", "\r\n".join(lines))))) == lines


def test_the_original_vocabulary(shared):
    lines = list(read_lines(shared / "see2017" / "vocab.gz"))
    assert len(lines) == 200_000
    assert lines[50_000 - 4 - 1].startswith("chaudhary ")
