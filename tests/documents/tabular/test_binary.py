import gzip
import struct
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.config import ReadConfig
from pgbidir.documents import read_corpus, write_bin
from pgbidir.errors import UserError

PAIRS = [
    ("a <s> café of 2\xa01/2 floors .", ["one .", "two ."]),
    ("", ["none ."]),
    ("x " * 90 + ".", ["x ."]),
]
EXPECTED = [(article, "\n".join(sentences)) for article, sentences in PAIRS]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("bin") / "a.bin"
    assert write_bin(path, PAIRS) == 3
    return path.read_bytes()


def payloads(data):
    while data:
        (length,) = struct.unpack("q", data[:8])
        yield data[8 : 8 + length]
        data = data[8 + length :]


def test_tensorflow_reads_what_we_write_and_we_read_what_it_writes(data, read, write):
    from tensorflow.core.example.example_pb2 import Example

    example = Example.FromString(next(payloads(data)))
    features = example.features.feature
    assert features["article"].bytes_list.value == [PAIRS[0][0].encode()]
    assert features["abstract"].bytes_list.value == [b"<s> one . </s> <s> two . </s>"]
    features["year"].int64_list.value.append(2017)
    features["picture"].bytes_list.value.append(b"\xff\xd8")
    theirs = example.SerializeToString()
    assert read(write("a.bin", struct.pack("q", len(theirs)) + theirs)) == EXPECTED[:1]


def test_text_that_is_not_utf8_is_refused(data, read, write):
    with pytest.raises(UserError, match="record 1: field 'article' holds bytes that are not UTF-8"):
        read(write("a.bin", data.replace("é".encode(), b"\xe9e")))


def test_the_readers_import_no_tensorflow():
    code = "import sys, pgbidir.documents; sys.exit('tensorflow' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[3])


def test_chunks_need_no_suffix(data, read, write, tmp_path):
    for name, content in {"train_0": data, "train_1": gzip.compress(data), "train_2": b""}.items():
        write(name, content)
    assert read(tmp_path / "train_*") == EXPECTED * 2
    assert all(record.tokenized for record in read_corpus(str(tmp_path), ReadConfig()))


def test_a_first_length_that_spells_gzip_is_still_a_length(read, tmp_path):
    path, wanted = tmp_path / "train_0", 0x088B1F
    write_bin(path, [("a" * wanted, ["b"])])
    article = "a" * (wanted - (path.stat().st_size - 8 - wanted))
    write_bin(path, [(article, ["b"])])
    assert path.read_bytes().startswith(b"\x1f\x8b\x08")
    assert read(path) == [(article, "b")]


def test_a_tag_in_a_sentence_does_not_split_it(read, tmp_path):
    write_bin(tmp_path / "a.bin", [("a", ["the </s> tag"])])
    assert read(tmp_path / "a.bin") == [("a", "the < /s > tag")]


def test_a_failed_write_leaves_the_old_file(data, write, tmp_path):
    def pairs():
        yield PAIRS[0]
        raise UserError("bad input")

    path = Path(write("a.bin", data))
    with pytest.raises(UserError, match="bad input"):
        write_bin(path, pairs())
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == data
    with pytest.raises(UserError, match="cannot be written"):
        write_bin(tmp_path / "a.bin" / "b.bin", [])


def test_every_cut_is_an_error_unless_it_falls_between_records(data, read, write):
    ends = [0]
    for payload in payloads(data):
        ends.append(ends[-1] + 8 + len(payload))
    for cut in range(len(data)):
        path = write("a.bin", data[:cut])
        if cut in ends:
            assert read(path) == EXPECTED[: ends.index(cut)]
        else:
            with pytest.raises(UserError, match=f"record {sum(end < cut for end in ends)}: .*cut off"):
                read(path)


@given(st.integers(1, 255))
def test_a_change_to_any_byte_of_the_frame_is_an_error(data, read, tmp_path_factory, flip):
    """The format has no checksum, so the bytes of the text itself are left out."""
    record = data[: 8 + len(next(payloads(data)))]
    for text in (PAIRS[0][0].encode(), b"<s> one . </s> <s> two . </s>"):
        record = record.replace(text, b"?" * len(text))
    path = tmp_path_factory.getbasetemp() / "train_0"
    for at in (at for at, byte in enumerate(record) if byte != ord("?")):
        path.write_bytes(data[:at] + bytes([data[at] ^ flip]) + data[at + 1 :])
        try:
            found = read(path, need_summary=False)
        except UserError:
            continue
        assert found == EXPECTED, at  # a field name's case is free to change


@pytest.mark.parametrize("length", [31_000_000, 2**40, 2**64 - 1])
def test_a_huge_length_allocates_nothing(data, read, write, length):
    path = write("a.bin", data + struct.pack("<Q", length) + b"\n\0")
    tracemalloc.start()
    try:
        with pytest.raises(UserError, match="record 4"):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_real_records_are_written_back_unchanged(shared, read, tmp_path):
    original = shared / "cnndm" / "sample.bin"
    pairs = read(original)
    assert (
        write_bin(tmp_path / "a.bin", ((article, summary.split("\n")) for article, summary in pairs)) == 200
    )
    assert read(tmp_path / "a.bin") == pairs
    assert (tmp_path / "a.bin").stat().st_size == original.stat().st_size  # a map's order is free
