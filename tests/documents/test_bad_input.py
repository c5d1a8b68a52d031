import gzip
import json
import tracemalloc

import pytest

from pgbidir.config import ReadConfig
from pgbidir.documents import read_corpus
from pgbidir.documents.records import MAX_NESTING, MAX_RECORD
from pgbidir.errors import UserError

GOOD = '{"article": "é", "summary": "b"}\n'.encode()


def nested(depth):
    return b'{"article": "a", "summary": "b", "x": ' + b"[" * (depth - 1) + b"]" * (depth - 1) + b"}\n"


BAD_SECOND_RECORDS = [
    ("a.jsonl", GOOD + b'{"article": "a", "summ\n' + GOOD, "a.jsonl:2: not valid JSON"),
    ("a.jsonl", GOOD + b"[1]\n" + GOOD, "a.jsonl:2: not a JSON object"),
    ("a.jsonl", GOOD + b'{"article": "a"}\n' + GOOD, "a.jsonl:2: no field 'summary'"),
    (
        "a.jsonl",
        GOOD + b'{"article": [1], "summary": "b"}\n' + GOOD,
        "a.jsonl:2: field 'article' holds a num",
    ),
    ("a.jsonl", GOOD + GOOD.replace(b"\xa9", b"") + GOOD, "a.jsonl:2: byte 0xC3 .*--encoding"),
    ("a.jsonl", GOOD + nested(MAX_NESTING + 1) + GOOD, "a.jsonl:2: .*nested more than 64"),
    ("a.jsonl", GOOD + nested(100_000) + GOOD, "a.jsonl:2: .*nested more than 64"),
    ("a.jsonl", GOOD + b"9" * 5000 + b"\n" + GOOD, "a.jsonl:2: not a JSON object"),
    ("a.jsonl", GOOD + b'{"Article": "c", ' + GOOD[1:] + GOOD, "a.jsonl:2: two fields are called 'article'"),
    ("a.json", b"[\n" + GOOD + b",\n{}," + GOOD + b"]", "a.json:4: no field 'article'"),
    ("a.csv", 'article,summary\n"é\n",b\nc,d,e\né,b\n'.encode(), "a.csv:4: 3 cells where the header has 2"),
    ("a.csv", 'article,summary\né,b\n"c"d,e\né,b\n'.encode(), "a.csv:3: the quotes do not pair up"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD_SECOND_RECORDS, ids=lambda value: value[:30])
def test_a_bad_record_stops_the_run_or_keeps_its_place(read, write, caplog, name, content, message):
    path = write(name, content)
    with pytest.raises(UserError, match=message + ".*--skip_bad_records"):
        read(path)
    assert read(path, skip_bad_records=True) == [("é", "b"), ("",), ("é", "b")]
    assert len(caplog.messages) == 1 and path in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", b'{"a": "b"}\n' * 2, r"a.jsonl:1: .*the record has 'a'.*--source_field"),
        ("a.json", b"[\n" + GOOD, "a.json:3: .*cut off"),
        ("a.json", b'[\n{"article":\n"a" "b"}]', "a.json:3: not valid JSON"),
        ("a.json", b"[" * 100_000, "nested more than 64"),
        ("a.jsonl", b'["a", "b"]\n["c", "d"]\n', "a.jsonl:2: more follows the JSON array"),
        ("a.csv", b"one,two\nx,y\n", "a.csv:1: no header .*'one,two'.*--source_field"),
        ("a.csv", b"text,Text,summary\nx,y,z\n", "two columns are called 'text'"),
        ("a.jsonl.gz", gzip.compress(GOOD * 9, mtime=0)[:-5], "gzip data is cut off"),
        ("a.txt", b"Only an article.", "--target_path"),
        ("a.bin", GOOD, "no .bin file"),
        ("a.csv", b"PK\x03\x04\x14\0\0\0", "zip archive"),
        ("a", bytes(range(256)), "not text"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_file_is_refused_even_when_skipping(read, write, name, content, message):
    with pytest.raises(UserError, match=message):
        read(write(name, content), skip_bad_records=True)


def test_an_empty_file_gets_a_warning(read, write, caplog):
    assert read(write("a.csv", "article,summary\n")) == []
    assert "a.csv holds no records" in caplog.text


def test_nesting_up_to_the_limit_reads(read, write):
    assert read(write("a.jsonl", nested(MAX_NESTING))) == [("a", "b")]


@pytest.mark.parametrize(
    ("name", "frame"),
    [("a.jsonl", '{"text": "%s"}'), ("a.json", '[{"text": "%s"}]'), ("a.csv", 'text\n"%s"'), ("a.txt", "%s")],
)
def test_a_10_mb_article_reads(read, write, name, frame):
    article = "word " * 2_100_000 + "end"
    assert read(write(name, frame % article), need_summary=False) == [(article,)]


@pytest.mark.parametrize(
    ("name", "start", "filling", "message"),
    [
        ("a.jsonl", b'{"text": "', b"a", "over the limit"),
        ("a.jsonl", GOOD, b"\n", "blank lines in a row"),
        ("a.json", b'[{"text": "', b"a", "over the limit"),
        ("a.json", b"[", b" ", "over the limit"),
        ("a.csv", b'text\n"', b"a" * 99 + b"\n", "over the limit"),
        ("a.txt", b"", b"a\n", "--line_per_article"),
        ("a", b"", b"\0", "its length reads as 0"),
    ],
    ids=lambda value: value[:20],
)
def test_a_gzip_bomb_is_refused_before_its_end(read, write, name, start, filling, message):
    megabyte = gzip.compress(filling * (1_000_000 // len(filling)))
    # A reader that went on would report the damage instead.
    bomb = gzip.compress(start, mtime=0) + megabyte * (MAX_RECORD // 1_000_000 + 2) + b"damage"
    with pytest.raises(UserError, match=message):
        read(write(name + ".gz", bomb), need_summary=False, skip_bad_records=True)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv"])
def test_a_corpus_is_never_held_in_memory(write, name):
    article = "word " * 4000
    line = json.dumps({"text": article})
    contents = {
        "a.jsonl": f"{line}\n" * 500,
        "a.json": "[" + ",".join([line] * 500) + "]",
        "a.csv": "text\n" + f"{article}\n" * 500,
    }
    path = write(name, contents[name])
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_corpus(path, ReadConfig(), need_summary=False)) == 500
        assert tracemalloc.get_traced_memory()[1] < len(contents[name]) / 5
    finally:
        tracemalloc.stop()
