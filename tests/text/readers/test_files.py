"""Finding files, and decoding their lines."""

from pathlib import Path

import pytest

from pgbidir.config import ReadConfig
from pgbidir.errors import UserError
from pgbidir.text.readers import find_files, read_corpus, read_lines, read_summaries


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


def test_windows_1252_is_read_with_one_warning(write, caplog):
    path = Path(write("a.txt", "café\n“hi”\n".encode("cp1252")))
    assert list(read_lines(path)) == ["café", "“hi”"]
    assert len(caplog.messages) == 1 and "Windows-1252; if 'café' is wrong" in caplog.text


def test_the_advice_names_an_encoding_that_can_work(write, caplog):
    path = Path(write("a.txt", "garçon".encode("mac_roman")))
    with pytest.raises(UserError, match="mac_roman") as error:
        list(read_lines(path))
    assert "1252" not in str(error.value) + caplog.text
    assert list(read_lines(path, "mac_roman")) == ["garçon"]


@pytest.mark.parametrize(("text", "encoding"), [("Привет", "cp1251"), ("今天下雨", "gbk")])
def test_other_encodings_are_not_guessed(write, text, encoding):
    path = Path(write("a.txt", f"a\n{text}\n".encode(encoding)))
    with pytest.raises(UserError, match=r"a.txt:2: .*--encoding"):
        list(read_lines(path))
    assert list(read_lines(path, encoding)) == ["a", text]


@pytest.mark.parametrize("encoding", ["klingon", "hex", "utf-16"])
def test_an_unfit_encoding_is_named(write, encoding):
    with pytest.raises(UserError, match=f"--encoding={encoding}"):
        list(read_lines(Path(write("a.txt", "abcd")), encoding))


def test_the_original_vocabulary(shared):
    lines = list(read_lines(shared / "see2017" / "vocab.gz"))
    assert len(lines) == 200_000
    assert lines[50_000 - 4 - 1].startswith("chaudhary ")
