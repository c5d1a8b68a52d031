"""One small corpus, in every format and as every kind of program saves it."""

import csv
import gzip
import io
import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.config import ReadConfig
from pgbidir.documents import read_corpus
from pgbidir.errors import UserError

PAIRS = [
    ('The café opened, at last; "good," they said.\nTea is 2\xa01/2 €.', "Café opens.\nIt is dear."),
    ("", "Nothing to see."),
    ("The mill’s <s> wheel\tturned.", "Wheel turns."),
]


def objects(pairs=PAIRS):
    return [{"article": article, "summary": summary} for article, summary in pairs]


def json_lines(pairs=PAIRS):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in objects(pairs))


def table(delimiter, pairs=PAIRS):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([("article", "summary"), *pairs])
    return file.getvalue()


FILES = {
    "lines.jsonl": json_lines(),
    "lines.json": json_lines(),
    "lines.txt": json_lines(),
    "lines": json_lines(),
    "array.json": json.dumps(objects(), ensure_ascii=False, indent=2),
    "array.jsonl": json.dumps(objects(), ensure_ascii=False),
    "wrapped.json": json.dumps({"version": 1, "data": objects()}, ensure_ascii=False, indent=2),
    "joined.json": "\n".join(json.dumps(item, ensure_ascii=False, indent=2) for item in objects()),
    "commas.CSV": table(","),
    "commas": table(","),
    "semicolons.csv": table(";"),
    "tabs.tsv": table("\t"),
    "title.csv": "Summary,\nExported on Monday\n\n" + table(","),
    "excel.csv": "sep=;\n" + table(";").replace("article;summary\n", " Article ;SUMMARY\n;\n\n") + ";\n",
    "joined.csv": table(",", PAIRS[:1]) + table(",", PAIRS[1:]),
}
SAVED_AS = {
    "utf-8": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-no-bom": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "cp1252": lambda text: text.encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode(), mtime=0),
}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", FILES)
def test_every_spelling_gives_the_clean_result(read, write, name, saved_as):
    assert read(write(name, SAVED_AS[saved_as](FILES[name]))) == PAIRS


@pytest.mark.parametrize("name", ["lines", "array.json", "commas"])
def test_stdin_is_told_by_content(read, monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(FILES[name].encode()))))
    assert read("-") == PAIRS


def test_a_record_on_stdin_is_served_before_the_next_is_written(monkeypatch):
    class OneLineSoFar(io.BytesIO):
        def read1(self, size):
            assert self.tell() == 0, "this read would wait for the writer"
            return super().read1(size)

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(OneLineSoFar(json_lines(PAIRS[:1]).encode())))
    assert next(read_corpus("-", ReadConfig())).article == PAIRS[0][0]


@pytest.mark.parametrize("name", ["data.parquet", "data", "data.parquet.gz"])
def test_parquet(read, tmp_path, name):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    path = tmp_path / name
    rows = [{"Document": article, "summary": summary.split("\n")} for article, summary in PAIRS * 50]
    parquet.write_table(pyarrow.Table.from_pylist(rows), path, row_group_size=40)
    data = path.read_bytes()
    pack = gzip.compress if name.endswith(".gz") else bytes
    path.write_bytes(pack(data))
    assert read(path) == PAIRS * 50
    path.write_bytes(pack(data[:-20]))
    with pytest.raises(UserError, match="cut off, damaged or not Parquet"):
        read(path)


def test_parquet_without_pyarrow_says_what_to_install(read, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(UserError, match="pip install pyarrow"):
        read(write("data.parquet", b"PAR1"))


def test_a_tsv_without_quoting_keeps_its_quotation_marks(read, write):
    pairs = [('"Go," she said.', "One."), ('" never closed', "Two."), ("Plain.", "Three.")]
    text = "article\tsummary\n" + "".join("\t".join(pair) + "\n" for pair in pairs)
    assert read(write("raw.tsv", text)) == pairs


def test_one_column_keeps_an_empty_article_but_not_a_blank_line(read, write):
    path = write("one.csv", 'text\nfirst\n""\n\nlast\n')
    assert read(path, need_summary=False) == [("first",), ("",), ("last",)]


def test_an_array_reads_the_same_wherever_the_buffer_ends(read, write):
    tail = json.dumps([{"article": "😀 a", "summary": "b", "n": [True, None, -1.5e10]}] * 2)[1:]
    for padding in range(2**16 - len(tail), 2**16):
        assert read(write("a.json", "[" + " " * padding + tail)) == [("😀 a", "b")] * 2


# With line separators that only Unicode knows: none of them may split or be stripped.
WORDS = st.text("ab,;\"'\\{[é語😀\xa0\x85\u2028\x1c", min_size=1, max_size=5)
LINE = st.lists(WORDS, min_size=1, max_size=4).map(" ".join)
TEXT = st.lists(LINE, min_size=1, max_size=3).map("\n".join)


@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4))
def test_any_text_comes_back(read, tmp_path_factory, pairs):
    files = {"a.jsonl": json_lines(pairs), "a.json": json.dumps(objects(pairs))}
    for name, text in (files | {"a.csv": table(",", pairs), "a.tsv": table("\t", pairs)}).items():
        path = tmp_path_factory.getbasetemp() / name
        path.write_bytes(text.encode())
        assert read(path) == pairs


@given(st.data())
def test_any_damage_gives_usable_text_or_a_one_line_error(read, tmp_path_factory, data):
    name = data.draw(st.sampled_from(sorted(FILES)))
    for save in SAVED_AS.values():
        content = bytearray(save(FILES[name]))
        start = data.draw(st.integers(0, len(content)))
        content[start : start + data.draw(st.integers(0, 300))] = data.draw(st.binary(max_size=3))
        path = tmp_path_factory.getbasetemp() / name
        path.write_bytes(content)
        try:
            text = "".join(text for record in read(path) for text in record)
        except UserError as error:
            assert str(error).startswith(str(path)) and "\n" not in str(error)
        else:
            assert b"\0" not in text.encode()
