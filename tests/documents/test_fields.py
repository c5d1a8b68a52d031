import json

import pytest

from pgbidir.config import ReadConfig
from pgbidir.documents import Record, read_corpus
from pgbidir.errors import UserError


@pytest.mark.parametrize(
    ("record", "flags", "expected"),
    [
        ({"article": "a", "highlights": "b"}, {}, ("a", "b")),
        ({"Document": "a", "SUMMARY": "b"}, {}, ("a", "b")),
        ({"source": "The Gazette", "text": "a", "summary": "b"}, {}, ("a", "b")),
        ({"source": ["a.", "b."], "target": ["c.", "d."]}, {}, ("a.\nb.", "c.", "d.")),
        ({"article": "a", "summary": ["c.", "d."]}, {}, ("a", "c.\nd.")),
        ({"article": "a", "summary": [["c.", "d."], ["e."]]}, {}, ("a", "c.\nd.", "e.")),
        ({"src": [["a", "."], ["b"]], "tgt": [["c", "."], ["d"]]}, {}, ("a .\nb", "c .\nd")),
        ({"text": "a", "target": ["c.", "d."]}, {"target_field": "target:sentences"}, ("a", "c.\nd.")),
        ({"text": "a", "gold": ["c.", "d."]}, {"target_field": "gold:references"}, ("a", "c.", "d.")),
        ({"text": "a", "r0": "c", "r1": "d"}, {"target_field": "r0,r1"}, ("a", "c", "d")),
        ({"abstract": "a", "tldr": "b"}, {"source_field": "Abstract"}, ("a", "b")),
        ({"article": "<s> a </s>", "abstract": "<s> b </s> <s> c </s>"}, {}, ("<s> a </s>", "b\nc")),
        ({"article": "a", "summary": "<t> b </t><t> c </t>"}, {}, ("a", "b\nc")),
        ({"article": "a", "summary": "the <s> tag"}, {}, ("a", "the <s> tag")),
        ({"article": None, "summary": float("nan")}, {}, ("",)),
        ({"article": "a\ud83d b\0c", "summary": "d\r\n\r\ne"}, {}, ("a\ufffd b c", "d\ne")),
        ({"article": "a", "target": 1}, {"need_summary": False}, ("a",)),
    ],
)
def test_what_a_record_means(read, write, record, flags, expected):
    assert read(write("a.jsonl", json.dumps(record)), **flags) == [expected]


def test_a_record_knows_its_place_and_name(write):
    path = write("a.jsonl", '\n{"id": 7, "article": "a", "summary": "b"}\n')
    assert list(read_corpus(path, ReadConfig(tokenized=True))) == [
        Record("a", ("b",), f"{path}:2", True, "7")
    ]


def test_a_later_record_is_not_read_from_another_field(read, write):
    path = write("a.jsonl", '{"article": "a", "summary": "b"}\n{"source": "The Gazette", "summary": "b"}\n')
    with pytest.raises(UserError, match=r"a.jsonl:2: no field 'article' .*'source', 'summary'"):
        read(path)


def test_scitldr_has_sentences_and_several_references(shared, read):
    records = read(shared / "scitldr" / "test.jsonl.gz")
    assert len(records) == 618
    assert (records[0][0].count("\n") + 1, len(records[0][1:])) == (9, 2)
