import csv
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgbidir.config import ReadConfig
from pgbidir.documents import Record, read_corpus
from pgbidir.documents.tabular import writers
from pgbidir.documents.tabular.writers import table_writer
from pgbidir.errors import UserError


def write_table(folder, files, output, **flags):
    """Writes the files, and "summarizes" each record as its first word."""
    for name, content in files.items():
        (folder / name).write_bytes(content.encode())
    inputs, path = [str(folder / name) for name in files], folder / output
    with table_writer(path) as table:
        for pattern in inputs:
            for record in read_corpus(pattern, ReadConfig(**flags), need_summary=False):
                table.add(record, record.article.partition(" ")[0])
    return path


def rewritten(folder, files, output="out.csv", **flags):
    path = write_table(folder, files, output, **flags)
    with path.open(encoding="utf-8-sig", newline="") as file:
        if path.suffix == ".jsonl":
            return [json.loads(line) for line in file]
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def copied(folder, files):
    return write_table(folder, files, "out.jsonl").read_text("utf-8")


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


NUMBERS = ["1.10", "1e400", "-0", "-0.0", "1E+2", "1e-400", "12345678901234567890.123", "9" * 5000]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
@pytest.mark.parametrize("value", [*NUMBERS, '[1.0, {"a": -0, "a": 2.50}]'], ids=lambda value: value[:30])
def test_a_json_value_keeps_its_spelling(tmp_path, name, value):
    line = f'{{"text": "Oats grow.", "n": {value}}}'
    files = {name: line if name == "a.jsonl" else f"[{line}]"}
    assert rewritten(tmp_path, files)[1][1] == rewritten(tmp_path, files, "out.tsv")[1][1] == value
    assert copied(tmp_path, files) == line[:-1] + ', "summary": "Oats"}\n'


SPELLINGS = st.recursive(
    st.from_regex(r'-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|true|null|"[aé]*"', fullmatch=True),
    lambda inner: (
        st.lists(inner).map(lambda items: f"[{', '.join(items)}]")
        | st.lists(inner).map(lambda items: "{" + ", ".join(f'"k": {item}' for item in items) + "}")
    ),
    max_leaves=6,
)


@settings(derandomize=True)
@given(SPELLINGS)
def test_any_json_value_comes_out_as_it_went_in(tmp_path_factory, value):
    start = f'{{"text": "Oats", "n": {value}'
    assert (
        copied(tmp_path_factory.getbasetemp(), {"n.jsonl": start + "}"}) == start + ', "summary": "Oats"}\n'
    )


def test_what_json_lacks_is_replaced_at_any_depth(tmp_path):
    files = {"a.jsonl": '{"text": "Oats", "a": NaN, "b": Infinity, "c": [{"d": NaN}, -Infinity]}'}
    assert rewritten(tmp_path, files, "out.jsonl") == [
        {"text": "Oats", "a": None, "b": "Infinity", "c": [{"d": None}, "-Infinity"], "summary": "Oats"}
    ]
    assert rewritten(tmp_path, files)[1] == ["Oats", "", "Infinity", '[{"d": null}, "-Infinity"]', "Oats"]


def test_a_repeated_key_is_a_second_column_with_one_name_in_all_rows(tmp_path):
    files = {"a.jsonl": '{"text": "Oats", "n": 1, "n": 2}\n{"text": "Rye", "n_2": 3}'}
    assert rewritten(tmp_path, files)[:2] == [
        ["text", "n", "n", "n_2", "summary"],
        ["Oats", "1", "2", "", "Oats"],
    ]
    assert rewritten(tmp_path, files, "out.jsonl") == [
        {"text": "Oats", "n": 1, "n_3": 2, "summary": "Oats"},
        {"text": "Rye", "n_2": 3, "summary": "Rye"},
    ]


@pytest.mark.parametrize(
    ("content", "cells"),
    [
        ('text,a,b\n"Oats, ""rye""",  7, \n', ["  7", " "]),
        ("text\ta\tb\nOats\t  7\t \n", ["  7", " "]),
        ('text,a,b\nOats, "7, 8", 9\n', ["7, 8", "9"]),
        ("text, a, b\nOats, 7, 8\n", ["7", "8"]),
    ],
)
def test_a_cell_keeps_its_first_spaces_unless_they_belong_to_the_delimiter(tmp_path, content, cells):
    assert rewritten(tmp_path, {"a.csv": content})[1][1:3] == cells


@pytest.mark.parametrize("title", ["", "Harvest\n"])
def test_a_very_wide_table_keeps_every_column(tmp_path, title):
    names = [*(f"column {number}" for number in range(20_000)), *[""] * 20_000]
    cells = [str(number) for number in range(len(names))]
    files = {"a.csv": f"{title}text,{','.join(names)}\nOats,{','.join(cells)}\n"}
    (row,) = rewritten(tmp_path, files, "out.jsonl")
    assert list(row.values()) == ["Oats", *cells, "Oats"] and row["_20000"] == "39999"


def test_rows_that_share_no_fields_are_refused_only_as_csv(tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "_MANY_CELLS", 100)
    monkeypatch.setattr(writers, "_CELLS_PER_VALUE", 5)
    files = {"a.jsonl": "".join(f'{{"text": "Oats", "k{number}": 1}}\n' for number in range(50))}
    assert len(rewritten(tmp_path, files, "out.jsonl")) == 50
    with pytest.raises(UserError, match=r"a.jsonl:15: .*16 different fields.*name a .jsonl file"):
        rewritten(tmp_path, files)


@pytest.mark.parametrize("cell", ["-$1,234.50", "-1.234,50 €", "-15%", "+1.0E-07"])
def test_a_signed_amount_is_no_formula(tmp_path, cell):
    assert rewritten(tmp_path, {"a.jsonl": json.dumps({"text": "Oats", "n": cell})})[1][1] == cell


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


@pytest.mark.parametrize("output", ["out.csv", "out.jsonl"])
@pytest.mark.parametrize(("rows", "room"), [(1, 0), (1, 500), (40, 500), (40, 20_000), (40, 60_000)])
def test_a_full_disk_is_blamed_on_the_output(tmp_path, output, rows, room):
    """Quotes double in the output, so with the most room it is the last write that fails."""
    resource = pytest.importorskip("resource")
    record = Record("a " + '"' * 1000, (), "a.txt", False)
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        with (
            pytest.raises(UserError, match=f"{output}: cannot be written"),
            table_writer(tmp_path / output) as table,
        ):
            for _ in range(rows):
                table.add(record, "a")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not list(tmp_path.iterdir())


@given(st.lists(st.text('ab ,;"\t\r\n\\é😀\u2028').map("a{}b".format), min_size=1, max_size=4))
def test_a_written_table_reads_back(tmp_path_factory, texts):
    folder, files = tmp_path_factory.getbasetemp(), {"any.json": json.dumps(texts)}
    for output in ("any-out.csv", "any-out.tsv"):
        assert [row[0] for row in rewritten(folder, files, output)[1:]] == texts
        before, after = (
            read_corpus(str(folder / name), ReadConfig(), need_summary=False) for name in (*files, output)
        )
        assert [record.article for record in after] == [record.article for record in before]
