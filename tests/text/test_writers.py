import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.config import ReadConfig
from pgbidir.errors import UserError
from pgbidir.text.readers import read_corpus
from pgbidir.text.writers import table_writer


def rewritten(folder, files, output="out.csv", **flags):
    """Writes the files, "summarizes" each record as its first word, and reads the table back."""
    for name, content in files.items():
        (folder / name).write_bytes(content.encode())
    inputs, path = [str(folder / name) for name in files], folder / output
    with table_writer(path) as table:
        for pattern in inputs:
            for record in read_corpus(pattern, ReadConfig(**flags), need_summary=False):
                table.add(record, record.article.partition(" ")[0])
    with path.open(encoding="utf-8-sig", newline="") as file:
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in file]
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("output", ["out.csv", "out.tsv"])
def test_every_column_keeps_its_name_order_and_value(tmp_path, output):
    files = {"a.csv": ',Note,Article Text,Note\n007,é,"Mills grind,\nslowly.",-1.50\n'}
    assert rewritten(tmp_path, files, output) == [
        ["", "Note", "Article Text", "Note", "summary"],
        ["007", "é", "Mills grind,\nslowly.", "-1.50", "Mills"],
    ]
    assert (tmp_path / output).read_bytes().startswith(b"\xef\xbb\xbf")


def test_json_lines_keep_values_and_repeated_columns(tmp_path):
    row = {"Text": "=Mills \ud83d", "tags": [1, {"a": None}], "ok": True}
    files = {"a.jsonl": json.dumps(row), "b.csv": "n,text,n,n_2\n1,Oats grow,2,3\n"}
    assert rewritten(tmp_path, files, "out.jsonl") == [
        row | {"summary": "=Mills"},
        {"n": "1", "text": "Oats grow", "n_3": "2", "n_2": "3", "summary": "Oats"},
    ]


def test_inputs_with_other_columns_share_one_table_and_a_summary_column_stays(tmp_path):
    files = {"a.txt": "Oats grow.", "b.jsonl": '{"text": "Mills grind.", "Summary": "Old", "n": [1]}'}
    assert rewritten(tmp_path, files) == [
        ["name", "text", "Summary", "n", "generated_summary"],
        [str(tmp_path / "a.txt"), "Oats grow.", "", "", "Oats"],
        ["", "Mills grind.", "Old", "[1]", "Mills"],
    ]


@pytest.mark.parametrize("cell", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1", "\t=1"])
def test_no_cell_runs_as_a_formula(tmp_path, caplog, cell):
    header, row = rewritten(tmp_path, {"a.jsonl": json.dumps({"text": "=A1 b", cell: cell})})
    assert (header[1], row) == ("'" + cell, ["'=A1 b", "'" + cell, "'=A1"])
    assert "4 cell(s)" in caplog.text


@pytest.mark.parametrize("filling", ["ab ", "😀 "])
def test_an_overlong_cell_goes_on_in_further_columns(tmp_path, filling):
    text = filling * 12_000
    header, row = rewritten(tmp_path, {"a.jsonl": json.dumps({"text": text})})
    assert header == ["text", "summary", "text (part 2)"] and row[0] + row[2] == text
    assert max(len(cell.encode("utf-16-le")) for cell in row) <= 2 * 32_767


def test_a_skipped_record_keeps_its_row_and_says_why(tmp_path):
    files = {"a.jsonl": '{"id": 1, "text": "Oats grow."}\n{"id": 2, "text": 5}\n{"id": 3, "te\n'}
    header, good, number, broken = rewritten(tmp_path, files, skip_bad_records=True)
    assert (header, good) == (["id", "text", "summary", "error"], ["1", "Oats grow.", "Oats", ""])
    assert number[:3] == ["2", "5", ""] and "a.jsonl:2: field 'text' holds a number" in number[3]
    assert "a.jsonl:3: not valid JSON" in broken[3]


@pytest.mark.parametrize(
    ("name", "message"), [("out.xlsx", "must name a .csv"), ("old.csv/out.csv", "cannot be written")]
)
def test_a_bad_destination_is_refused_before_any_work(tmp_path, name, message):
    (tmp_path / "old.csv").write_text("text\na\n")
    with pytest.raises(UserError, match=message), table_writer(tmp_path / name):
        pytest.fail("the work began")


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(UserError, match="not valid JSON"):
        rewritten(tmp_path, {"a.jsonl": '{"text": "a"}\n{'})
    assert (tmp_path / "out.csv").read_text() == "old" and len(list(tmp_path.iterdir())) == 2


@given(st.lists(st.text('ab ,;"\t\r\n\\é😀\u2028').map("a{}b".format), min_size=1, max_size=4))
def test_a_written_table_reads_back(tmp_path_factory, texts):
    folder, files = tmp_path_factory.getbasetemp(), {"any.json": json.dumps(texts)}
    for output in ("any-out.csv", "any-out.tsv"):
        assert [row[0] for row in rewritten(folder, files, output)[1:]] == texts
        before, after = (
            read_corpus(str(folder / name), ReadConfig(), need_summary=False) for name in (*files, output)
        )
        assert [record.article for record in after] == [record.article for record in before]
