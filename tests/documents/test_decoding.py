"""Bytes become text. The texts are model-written."""

import gzip
import io
import sys
from pathlib import Path
from unittest.mock import Mock

import chardet
import pytest

from pgbidir.documents import read_lines
from pgbidir.documents.sources import HEAD_SIZE
from pgbidir.errors import UserError

PLAIN = "The mill at Harby opened again on Friday."
WESTERN = ["£5", "it’s", "“yes”", "café", "½", "¥300", "Škoda", "Tromsø", "a\xa0b", "è in città", "à la fois"]


@pytest.fixture
def lines(write):
    return lambda content, encoding="": list(read_lines(Path(write("a.txt", content)), encoding))


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_one_western_word_reads_in_a_text_of_any_length(lines, encoding):
    for word in WESTERN:
        for text in ([word, PLAIN], [PLAIN, f"It says {word}"], [PLAIN] * 200 + [word]):
            assert lines("\n".join(text).encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("before", [HEAD_SIZE - 2, HEAD_SIZE - 1, HEAD_SIZE, 5 * HEAD_SIZE - 1])
def test_the_first_byte_that_is_not_ascii_may_come_late(read, lines, monkeypatch, encoding, before):
    text = "a" * before + "’s mill\nIt cost £5."
    assert lines(text.encode(encoding)) == lines(gzip.compress(text.encode(encoding))) == text.split("\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode(encoding))))
    assert read("-", need_summary=False) == [(text,)]


@pytest.mark.parametrize(
    "text", ["a\x1b[1mb", "a ~{bc~} +AGE- d", "a\0b and more words", "é\0b and more", "BMW é"]
)
def test_utf8_with_odd_characters_is_not_taken_for_anything_else(lines, caplog, text):
    assert lines(text) == [text] and not caplog.messages


def test_windows_1252_is_read_with_one_warning(lines, caplog):
    assert lines("café\n“hi”\n".encode("cp1252")) == ["café", "“hi”"]
    assert len(caplog.messages) == 1 and "cp1252; if 'café' is wrong" in caplog.text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("The garçon left.", "mac_roman"),
        ("The café’s door", "mac_roman"),
        ("Łódź lies west.", "cp1250"),
        ("Привет", "cp1251"),
        ("今天下雨", "gbk"),
        ("雨が降る", "shift_jis"),
    ],
)
def test_another_code_page_gets_advice_that_works(lines, caplog, text, encoding):
    try:
        lines(f"a\n{text}\n".encode(encoding))
        advice = caplog.text
    except UserError as error:
        advice = str(error)
    assert encoding in advice.partition("--encoding, such as")[2]
    caplog.clear()
    assert lines(f"a\n{text}\n".encode(encoding), encoding) == ["a", text] and not caplog.messages


def test_a_byte_that_the_encoding_lacks_is_named(lines):
    with pytest.raises(UserError, match=r"a.txt:2: byte 0x83 .*--encoding"):
        lines("a\nÉcole".encode("mac_roman"), "windows-1250")
    with pytest.raises(UserError, match=r"a.txt:1: byte 0x8D .*such as cp1250, cp1251, mac_roman"):
        lines("Besançon has a new park.".encode("mac_roman"))


@pytest.mark.parametrize(("encoding", "calls"), [("ascii", 0), ("cp1252", 1), ("utf-8", 1), ("utf-16", 1)])
def test_the_library_is_asked_once_for_a_file(lines, monkeypatch, encoding, calls):
    monkeypatch.setattr(chardet, "detect", detect := Mock(wraps=chardet.detect))
    lines(("The café opened.\n" * 20_000).encode(encoding, "ignore"))
    assert detect.call_count == calls


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("end", ["\n", " "])
def test_a_character_may_lie_across_two_blocks(lines, encoding, end):
    for start in range(4):
        text = "a" * start + f"The mill 😀 opened.{end}" * 8000 + "End."
        assert lines(text.encode(encoding)) == text.split("\n")


def test_a_byte_order_mark_overrules_the_flag(lines):
    assert lines("café".encode("utf-16"), "cp1250") == lines("café".encode("utf-8-sig"), "cp1250") == ["café"]


@pytest.mark.parametrize("encoding", ["klingon", "hex", "utf-16"])
def test_an_unfit_encoding_is_named(lines, encoding):
    with pytest.raises(UserError, match=f"--encoding={encoding}"):
        lines("abcd", encoding)
