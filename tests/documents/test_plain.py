"""Text files, stories, parallel files, and summaries on their own."""

import io
import sys

import pytest

from pgbidir.config import ReadConfig
from pgbidir.documents import read_corpus, read_summaries
from pgbidir.errors import UserError


def summaries(pattern, field=""):
    return list(read_summaries(str(pattern), ReadConfig(), field))


def test_text_is_one_article_or_one_a_line(read, write, monkeypatch):
    text = "[STOP] one.\n\nTwo.\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    path = write("a.txt", text)
    assert read(path, need_summary=False) == read("-", need_summary=False) == [("[STOP] one.\n\nTwo.",)]
    assert read(path, need_summary=False, line_per_article=True) == [("[STOP] one.",), ("",), ("Two.",)]


def test_a_story_gets_its_missing_full_stops(write, tmp_path):
    story = 'A caption\n\n"Yes," he said, "go."\xa0\nHe left (late)'
    write("abc.story", story + "\n\n@highlight\n\nHe goes\n\n@highlight\n\nWhy?")
    (record,) = read_corpus(str(tmp_path), ReadConfig())
    assert record.article == 'A caption .\n"Yes," he said, "go."\nHe left (late) .'
    assert (record.references, record.name) == (("He goes .\nWhy?",), "abc")


def test_a_tokenized_story_follows_the_2017_rule_to_the_letter(read, write):
    path = write("story", "`` go ''\n-lrb- a -rrb-\n( b )\n@highlight\nc")
    assert read(path, tokenized=True) == [("`` go ''\n-lrb- a -rrb- .\n( b )", "c .")]


def test_several_targets_of_one_source_are_references(read, write, tmp_path):
    write("ref0.txt", "x\ny\n<t> z </t> <t> w </t>\n\n\n")
    write("ref1.txt", "p\n\nr")
    found = read(write("source.txt", "a\n\nc\n"), tmp_path / "ref*")
    assert found == [("a", "x", "p"), ("", "y"), ("c", "z\nw", "r")]


def test_shards_pair_up(read, write, tmp_path):
    for name, text in {"a/0": "a\nb", "a/1": "c", "s/0": "x\ny", "s/1": "z"}.items():
        write(name, text)
    expected = [("a", "x"), ("b", "y"), ("c", "z")]
    assert read(tmp_path / "a/*", tmp_path / "s/*") == expected
    assert read(tmp_path / "a", tmp_path / "s", line_per_article=True) == expected
    write("s/2", "w")
    with pytest.raises(UserError, match="3 summary files for 2 article files"):
        read(tmp_path / "a/*", tmp_path / "s/*")


def test_folders_hold_one_text_a_file(read, write, tmp_path):
    for name, text in {"a/1.txt": "a\nb", "a/2.txt": "c", "s/1.txt": "x\ny", "s/2.txt": "z"}.items():
        write(name, text)
    assert read(tmp_path / "a", tmp_path / "s") == [("a\nb", "x\ny"), ("c", "z")]
    assert read(tmp_path / "a", write("lines.txt", "p\nq\n")) == [("a\nb", "p"), ("c", "q")]
    (tmp_path / "s/1.txt").rename(tmp_path / "s/3.txt")
    with pytest.raises(UserError, match="'1' has no summary file"):
        read(tmp_path / "a", tmp_path / "s")


def test_parallel_files_of_unequal_length_are_refused(read, write):
    with pytest.raises(UserError, match=r"s.txt: ends after 1 texts, but .*a.txt goes on"):
        read(write("a.txt", "a\nb\n"), write("s.txt", "x\n"))


def test_a_skipped_line_shifts_no_pair(read, write):
    articles, targets = write("a.txt", "a\nb\nc"), write("s.txt", "é\n".encode() + b"\xff\nz")
    assert read(articles, targets, skip_bad_records=True) == [("a", "é"), ("",), ("c", "z")]


def test_duc_has_four_references(shared, read):
    records = read(shared / "headlines/duc2004.article.txt", shared / "headlines/duc2004.ref*.txt")
    assert [len(record) for record in records] == [5] * 500


def test_summaries_on_lines(write):
    first, second = write("1.txt", "<s> a </s> <s> b </s>\n\nc\n"), write("2.txt", "x\ny\nz\n")
    assert summaries(first) == [("a\nb",), ("",), ("c",)]
    assert summaries(f"{first},{second}") == [("a\nb", "x"), ("y",), ("c", "z")]


def test_summaries_in_a_decode_folder(write, tmp_path):
    write("000001_decoded.txt", "")
    write("000000_decoded.txt", "a .\nb .")
    assert summaries(tmp_path) == summaries(tmp_path / "*.txt") == [("a .\nb .",), ("",)]


@pytest.mark.parametrize(
    ("name", "content", "field"),
    [
        ("a.jsonl", '{"summary": "x", "tokens": ["y"], "score": 1}', ""),
        ("a.jsonl", '{"id": "7", "mine": "x", "score": 1}', ""),
        ("a.jsonl", '{"reference": "y", "mine": "x"}', "mine"),
        ("a.json", '["x"]', ""),
        ("a.csv", ",prediction\n0,x", ""),
        ("a.tsv", "mine\nx", "mine"),
    ],
)
def test_summaries_in_fields(write, name, content, field):
    path = write(name, content)
    assert summaries(path, field) == [("x",)]
    assert summaries(f"{path},{write('more' + name, content)}", field) == [("x",), ("x",)]


def test_a_prediction_beside_a_reference_is_not_guessed(write):
    with pytest.raises(UserError, match=r"'prediction', 'reference'.*name the field"):
        summaries(write("a.jsonl", '{"prediction": "x", "reference": "y"}'))
