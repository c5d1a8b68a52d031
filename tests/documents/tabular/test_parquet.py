"""Parquet's types, from the file to the table that is written."""

import csv
import json
import math
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from pgbidir.config import ReadConfig
from pgbidir.documents import read_corpus, read_summaries
from pgbidir.documents.tabular.writers import table_writer
from pgbidir.errors import UserError

TEXT = "The mill is shut."
NOON = 1_704_456_000  # seconds, on 5 January 2024


def rewritten(folder, column, **options):
    """Gives a column's values as JSON Lines and as CSV have them."""
    path = folder / "a.parquet"
    parquet.write_table(pa.table({"text": [TEXT] * len(column), "value": column}), path, **options)
    for name in ("out.jsonl", "out.csv"):
        with table_writer(folder / name) as table:
            for record in read_corpus(str(path), ReadConfig(), need_summary=False):
                table.add(record, "")
    lines, rows = ((folder / name).read_text("utf-8-sig").splitlines() for name in ("out.jsonl", "out.csv"))
    values = [json.loads(line, parse_constant=pytest.fail)["value"] for line in lines]
    return values, [row["value"] for row in csv.DictReader(rows)]


@pytest.mark.parametrize(
    ("value", "kind", "expected"),
    [
        (NOON * 10**9 + 123456789, pa.timestamp("ns"), "2024-01-05 12:00:00.123456789"),
        (NOON * 10**9 + 1, pa.timestamp("ns", "Asia/Kolkata"), "2024-01-05 17:30:00.000000001+05:30"),
        (NOON * 1000, pa.timestamp("ms", "-03:00"), "2024-01-05 09:00:00-03:00"),
        (NOON * 1000, pa.timestamp("ms", "Mars/Olympus"), "2024-01-05 12:00:00+00:00"),
        (-1, pa.timestamp("us"), "1969-12-31 23:59:59.999999"),
        (253_402_300_800_000, pa.timestamp("ms", "UTC"), "10000-01-01 00:00:00+00:00"),
        (date(2024, 1, 5), pa.date64(), "2024-01-05"),
        (2_932_897, pa.date32(), "10000-01-01"),
        (34_200 * 10**9 + 1, pa.time64("ns"), "09:30:00.000000001"),
        (-93_600 * 10**9 - 1, pa.duration("ns"), "-26:00:00.000000001"),
        (Decimal("12345678901234567890.10"), pa.decimal128(30, 2), "12345678901234567890.10"),
        (Decimal(0), pa.decimal256(50, 8), "0.00000000"),
        (b"\x00\xff", pa.binary(), "AP8="),
        (b"ab", pa.binary(2), "YWI="),
        (b"ab", pa.large_binary(), "YWI="),
        ("é", pa.large_string(), "é"),
        ("é", pa.dictionary(pa.int8(), pa.string()), "é"),
        (0.1, pa.float32(), 0.1),
        (np.float16(0.1), pa.float16(), 0.1),
        (2**64 - 1, pa.uint64(), 2**64 - 1),
        (True, pa.bool_(), True),
        (math.inf, pa.float32(), "Infinity"),
        ([math.nan, -math.inf, None], pa.list_(pa.float64()), [None, "-Infinity", None]),
        ([[0.1], None], pa.large_list(pa.list_(pa.float32())), [[0.1], None]),
        (
            {"at": 1, "raw": None},
            pa.struct({"at": pa.timestamp("ns"), "raw": pa.binary()}),
            {"at": "1970-01-01 00:00:00.000000001", "raw": None},
        ),
        ([(7, Decimal("1.10"))], pa.map_(pa.int8(), pa.decimal128(3, 2)), {"7": "1.10"}),
        ([(b"\xff", 1)], pa.map_(pa.binary(), pa.int8()), {"/w==": 1}),
    ],
    ids=str,
)
def test_a_value_is_written_whole(tmp_path, value, kind, expected):
    values, cells = rewritten(tmp_path, pa.array([value, None, value], kind))
    cell = expected if isinstance(expected, str) else json.dumps(expected)
    assert values == [expected, None, expected]
    assert [text.removeprefix("'") for text in cells] == [cell, "", cell]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([datetime(9999, 12, 31)]), "9999-12-31 00:00:00"),
        (pa.array([[datetime(1, 1, 1)]]), ["0001-01-01 00:00:00"]),
        (pa.array([1], pa.timestamp("ns")), "1970-01-01 00:00:00.000000001"),
    ],
)
def test_sparks_timestamps_keep_their_years_and_their_nanoseconds(tmp_path, column, expected):
    assert rewritten(tmp_path, column, use_deprecated_int96_timestamps=True)[0] == [expected]


@pytest.mark.skipif(not hasattr(pa, "uuid"), reason="pyarrow has UUIDs from version 18")
def test_a_uuid_is_spelled_as_usual(tmp_path):
    column = pa.array([bytes(range(16))], pa.uuid())
    assert rewritten(tmp_path, column)[0] == ["00010203-0405-0607-0809-0a0b0c0d0e0f"]


def test_columns_of_one_name_both_stay(tmp_path):
    parquet.write_table(pa.table([[TEXT], [1], [2]], names=["text", "n", "n"]), tmp_path / "a.parquet")
    (record,) = read_corpus(str(tmp_path / "a.parquet"), ReadConfig(), need_summary=False)
    assert record.row == (("text", TEXT), ("n", 1), ("n", 2))


def test_an_article_may_be_stored_as_bytes(read, tmp_path):
    parquet.write_table(pa.table({"text": [TEXT.encode(), b"\xff"]}), path := tmp_path / "a.parquet")
    assert read(path, need_summary=False, skip_bad_records=True) == [(TEXT,), ("",)]
    with pytest.raises(UserError, match="row 2: field 'text' holds bytes that are not UTF-8"):
        read(path, need_summary=False)


def test_a_date_is_not_taken_for_the_only_text(tmp_path):
    parquet.write_table(pa.table({"day": [date(2024, 1, 5)], "mine": [TEXT]}), path := tmp_path / "a.parquet")
    assert list(read_summaries(str(path), ReadConfig())) == [(TEXT,)]
