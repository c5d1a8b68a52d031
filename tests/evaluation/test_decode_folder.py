import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.errors import UserError
from pgbidir.evaluation.decode_folder import read_folder, write_results, write_summary
from pgbidir.evaluation.scoring import score_summaries

texts = st.text(st.characters(codec="utf-8", exclude_characters="\r"))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}


def test_the_2017_folder_comes_back_byte_for_byte(folder_2017, tmp_path):
    decoded, references = read_folder(folder_2017)
    for index, pair in enumerate(zip(decoded, references, strict=True)):
        write_summary(tmp_path, index, *pair)
    assert len(decoded) == len(json.loads((folder_2017.parent / "expected.json").read_text())["decoded"])
    assert contents(tmp_path) == contents(folder_2017)


@given(st.lists(st.tuples(texts, st.lists(texts, min_size=1, max_size=3)), min_size=1, max_size=3))
def test_what_is_written_is_read(pairs):
    with tempfile.TemporaryDirectory() as folder:
        for index, pair in enumerate(pairs):
            write_summary(Path(folder), index, *pair)
        assert list(zip(*read_folder(Path(folder)), strict=True)) == pairs


def test_writing_again_leaves_no_old_references(tmp_path):
    write_summary(tmp_path, 0, "a", ["b", "c", "d"])
    write_summary(tmp_path, 0, "e", [])
    assert read_folder(tmp_path) == (["e"], [[""]])


def test_results_file(tmp_path):
    scores = score_summaries(["a"], [["a"]])
    write_results(tmp_path, scores)
    assert (tmp_path / "ROUGE_results.txt").read_text() == scores.as_2017_text()


@pytest.mark.parametrize(
    ("lost", "message"),
    [
        ("*/000001_*", r"000001_decoded.txt is missing \(the files run on to 000002\)"),
        ("decoded/000002_*", r"000002_decoded.txt is missing \(decoding stopped part-way\)"),
        ("reference/*", "000000_reference.txt is missing"),
        ("*/*", "holds no summaries"),
    ],
)
def test_lost_files_are_named(tmp_path, lost, message):
    for index in range(3):
        write_summary(tmp_path, index, "a", ["b"])
    for path in tmp_path.glob(lost):
        path.unlink()
    with pytest.raises(UserError, match=message):
        read_folder(tmp_path)


def test_another_kind_of_folder(tmp_path):
    with pytest.raises(UserError, match="has no decoded/"):
        read_folder(tmp_path)


def test_another_encoding(tmp_path):
    write_summary(tmp_path, 0, "a", ["b"])
    (tmp_path / "decoded" / "000000_decoded.txt").write_bytes("café au lait".encode("latin-1"))
    with pytest.raises(UserError, match=r"000000_decoded\.txt is not UTF-8 at byte 3"):
        read_folder(tmp_path)


def test_a_file_in_place_of_the_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="cannot be written"):
        write_summary(tmp_path / "file", 0, "a", ["b"])
