"""Excel workbooks. The texts are model-written."""

import csv
import gzip
import io
import json
import re
import sys
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook

from pgbidir.config import ReadConfig
from pgbidir.documents import read_corpus, read_summaries
from pgbidir.documents.tabular import sheets
from pgbidir.documents.tabular.writers import table_writer
from pgbidir.errors import UserError

A = "The mill at Harby opened again on Friday after ten years of standing idle by the river."
B = 'Twelve bakers were hired in the spring.\n"All will start before the harvest," the owner said.'
NEWS = [["Article", "Summary"], [A, "Mill opens"], [B, "Bakers hired"]]
PAIRS = [(A, "Mill opens"), (B, "Bakers hired")]


def workbook(**named_sheets):
    book, file = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in named_sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def edited(data, pattern, replacement):
    """Changes a workbook's XML into what other programs write."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
        assert re.search(pattern, old.read("xl/worksheets/sheet1.xml"))
        for name in old.namelist():
            new.writestr(name, re.sub(pattern, replacement, old.read(name)))
    return file.getvalue()


def test_a_workbook_reads_under_any_name_and_from_stdin(read, write, monkeypatch):
    data = workbook(News=NEWS)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    paths = [write("a.xlsx", data), write("a.xls", data), write("a.xlsx.gz", gzip.compress(data)), "-"]
    assert [read(path) for path in paths] == [PAIRS] * 4
    assert list(read_summaries(paths[0], ReadConfig())) == [("Mill opens",), ("Bakers hired",)]


def test_titles_margins_and_blank_rows_are_passed_over(write):
    rows = [["Mill news"], ["Source", "AP"], [], *([None, *row] for row in [*NEWS[:2], [], NEWS[2]])]
    path = write("a.xlsx", workbook(News=rows))
    found = [(record.article, record.place) for record in read_corpus(path, ReadConfig())]
    assert found == [(A, f"{path}: sheet 'News', row 5"), (B, f"{path}: sheet 'News', row 7")]


def test_each_kind_of_cell_becomes_text(write):
    header = ["Text", "Id", "Share", "Day", "Time", "Note", "Summary"]
    rows = [header, [A, 17, 0.25, date(2024, 1, 5), datetime(2024, 1, 5, 10, 30)], [1984], [None, 19]]
    first, number, empty = read_corpus(write("a.xlsx", workbook(News=rows)), ReadConfig())
    assert [cell for _, cell in first.row] == [A, "17", "0.25", "2024-01-05", "2024-01-05 10:30:00", "", ""]
    assert (first.name, number.article, empty.article) == ("17", "1984", "")


def formatted(value, number_format, title="Value", iso_dates=False, epoch=datetime(1899, 12, 30)):
    book, file = Workbook(iso_dates=iso_dates), io.BytesIO()
    book.epoch = epoch
    for row in (["Text", title], [A, value]):
        book.active.append(row)
    book.active["B2"].number_format = number_format
    book.save(file)
    return file.getvalue()


def built_in(value, number):
    return edited(
        formatted(value, "0%"), rb'<c r="B2"|(?<=<xf numFmtId=")9', lambda m: m[0].replace(b"9", number)
    )


@pytest.mark.parametrize(
    ("content", "shown", "exact"),
    [
        (formatted(2134, "00000"), "02134", "02134"),
        (formatted(3.14159, "0.00"), "3.14", "3.14159"),
        (formatted(7, ";;;"), "", "7"),
        (formatted(True, "General"), "TRUE", "TRUE"),
        (formatted("7b", '"No. "@'), "No. 7b", "No. 7b"),
        (formatted(20240105, "d-mmm-yy"), "20240105", "20240105"),
        (formatted(date(2024, 1, 5), "d-mmm-yy", epoch=datetime(1904, 1, 1)), "5-Jan-24", "2024-01-05"),
        (formatted(date(2024, 1, 5), "d-mmm-yy", iso_dates=True), "5-Jan-24", "2024-01-05"),
        (formatted(date(2024, 1, 5), "General", iso_dates=True), "2024-01-05", "2024-01-05"),
        (built_in(45296, b"14"), "2024-01-05", "2024-01-05"),
        (built_in(45296, b"31"), "2024-01-05", "2024-01-05"),
        (built_in(-1234.5, b"44"), "$(1,234.50)", "$(1,234.50)"),
        (edited(formatted(5, "0%"), b' s="1"', b' s="99"'), "5", "5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_csv_gets_what_a_cell_shows_and_json_lines_all_that_it_holds(write, tmp_path, content, shown, exact):
    (record,) = read_corpus(write("a.xlsx", content), ReadConfig(), need_summary=False)
    for name in ("out.csv", "out.jsonl"):
        with table_writer(tmp_path / name) as table:
            table.add(record, "")
    assert next(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))["Value"] == shown
    assert json.loads((tmp_path / "out.jsonl").read_bytes())["Value"] == exact


def test_a_column_of_dates_is_no_summary_however_they_are_shown(read, write):
    with pytest.raises(UserError, match="column 'target' holds 'Friday 5 January', which is no summary"):
        read(write("a.xlsx", formatted(45296, "dddd d mmmm", "Target")))


def test_empty_cells_with_a_style_add_no_columns(write):
    data = edited(workbook(News=NEWS), rb'(<c r="B1".*?</c>)', rb'\1<c r="XFD1" s="0"/>')
    assert [len(record.row) for record in read_corpus(write("a.xlsx", data), ReadConfig())] == [2, 2]


def test_sheets_with_the_same_column_are_read_and_the_rest_are_named(read, write, caplog):
    notes, more = [["Source", "AP"], ["Pages", 2]], [["Summary", "Article"], ["Again", A]]
    other = [["Report"], [B]]
    path = write("a.xlsx", workbook(Notes=notes, May=NEWS, Empty=[], June=more, Hidden=NEWS, Other=other))
    assert read(path) == [*PAIRS, (A, "Again")]
    assert "reading the sheet(s) 'May', 'June', not 'Notes', 'Empty', 'Hidden', 'Other'" in caplog.text
    assert read(path, need_summary=False, source_field="report") == [(B,)]


@pytest.mark.parametrize("value", ["Mill opens", ""])
def test_a_formula_gives_its_saved_value(read, write, value):
    data = workbook(News=[NEWS[0], [A, "=C2"]])
    saved = edited(data, rb'<c r="B2">.*?</c>', f'<c r="B2" t="str"><f>C2</f><v>{value}</v></c>'.encode())
    assert read(write("a.xlsx", saved)) == [(A, value) if value else (A,)]


@pytest.mark.parametrize("cell", ["=C2&D2", "#N/A"])
def test_a_cell_with_no_value_is_a_bad_record_only_where_it_is_read(read, write, cell):
    path = write("a.xlsx", workbook(News=[NEWS[0], [cell, "None"], [*NEWS[1], cell]]))
    with pytest.raises(UserError, match=f"sheet 'News', row 2: column 'article' holds '{cell}'"):
        read(path)
    assert read(path, skip_bad_records=True) == [("",), PAIRS[0]]


def test_a_wrong_size_cuts_no_row_off(read, write):
    data = edited(workbook(News=NEWS), rb'<dimension ref="\w+:\w+"', b'<dimension ref="A1:A2"')
    assert read(write("a.xlsx", data)) == PAIRS


def test_an_escaped_line_end_is_a_line_end(read, write):
    assert read(write("a.xlsx", workbook(News=[NEWS[0], ["One._x000D_\nTwo.", "x"]]))) == [
        ("One.\nTwo.", "x")
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", workbook(News=NEWS)[:-40], "damaged .*save it again"),
        ("a.xlsx", edited(workbook(News=NEWS), rb"</sheetData>", b""), "damaged .*save it again"),
        ("a.xlsx", workbook(News=[["Day", "Report"], [1, A]]), "no header .* in 'News'.*--source_field"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0\xa1\xb1", "a password"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as .xlsx"),
        ("a.ods", b"PK\x03\x04\x14\0\0\0", "save it as .xlsx"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_workbook_that_cannot_be_read_is_named_with_its_cure(read, write, name, content, message):
    with pytest.raises(UserError, match=f"{name}: .*{message}"):
        read(write(name, content), skip_bad_records=True)


def test_a_workbook_over_the_limit_is_not_unpacked(read, write, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_DOCUMENT", 100_000)
    with pytest.raises(UserError, match="unpacks to over 100,000 bytes"):
        read(write("a.xlsx", edited(workbook(News=NEWS), b"<sheetData>", b"<sheetData>" + b" " * 100_000)))


def test_without_the_extra_its_name_is_given(read, write, monkeypatch):
    path = write("a.xlsx", workbook(News=NEWS))
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(UserError, match=r"pip install 'pgbidir\[excel\]'$"):
        read(path)
