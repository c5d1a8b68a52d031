"""Reads and writes the 2017 `.bin` format: an 8-byte length and a tf.train.Example, repeated."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from pgbidir.documents.decoding import clean
from pgbidir.documents.records import MAX_RECORD, BadRecord, Row, too_large
from pgbidir.documents.sources import Source
from pgbidir.errors import UserError
from pgbidir.files import replacing

_LENGTH = struct.Struct("<Q")
_SENTENCE_TAG = re.compile("<(/?s)>")

# tf.train.Example's wire format, so that reading it needs no TensorFlow. There, a map is a list of entries.
_SCHEMA = """
name: "example.proto"
message_type { name: "BytesList" field { number: 1 name: "value" type: TYPE_BYTES label: LABEL_REPEATED } }
message_type {
  name: "Feature"
  field { number: 1 name: "bytes_list" type_name: "BytesList" }
  field [{ number: 2 name: "floats" type: TYPE_BYTES }, { number: 3 name: "ints" type: TYPE_BYTES }]
}
message_type {
  name: "Entry"
  field [{ number: 1 name: "key" type: TYPE_BYTES }, { number: 2 name: "value" type_name: "Feature" }]
}
message_type { name: "Features" field { number: 1 name: "feature" type_name: "Entry" label: LABEL_REPEATED } }
message_type { name: "Example" field { number: 1 name: "features" type_name: "Features" } }
"""


@cache
def _example_class() -> Any:
    from google.protobuf import descriptor_pb2, message_factory, text_format

    file = text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto())
    return message_factory.GetMessages([file])["Example"]


def bin_rows(source: Source) -> Iterator[Row | BadRecord]:
    for number in count(1):
        place = f"{source.name}: record {number}"
        prefix = source.stream.read(_LENGTH.size)
        if not prefix:
            return
        length = _LENGTH.unpack(prefix)[0] if len(prefix) == _LENGTH.size else None
        if length is not None and not 0 < length <= MAX_RECORD:
            raise UserError(
                f"{place}: its length reads as {length:,} bytes, not 1 to {MAX_RECORD:,}: the file is "
                "damaged or is no .bin file; copy or prepare it again"
            )
        data = _read_up_to(source, length or 0)
        if len(data) != length:
            yield BadRecord(place, "the file is cut off inside this record: copy or prepare it again")
            return
        yield _parse(data, place)


def _read_up_to(source: Source, length: int) -> bytes:
    """Reads in pieces, because `read(n)` allocates n bytes however few the file holds."""
    pieces = []
    while length and (piece := source.stream.read(min(length, 1 << 16))):
        pieces.append(piece)
        length -= len(piece)
    return b"".join(pieces)


def _parse(data: bytes, place: str) -> Row | BadRecord:
    from google.protobuf.message import DecodeError

    damaged = BadRecord(place, "not a sound tf.train.Example: the file is damaged; copy or prepare it again")
    try:
        example = _example_class().FromString(data)
        # Protobuf passes over bytes that it does not know, and a damaged inner length turns text into such.
        example.DiscardUnknownFields()
        if example.ByteSize() != len(data):
            return damaged
        return Row(place, map(_text_feature, example.features.feature))
    except (DecodeError, UnicodeDecodeError):
        return damaged


def _text_feature(entry: Any) -> tuple[str, object]:
    """Decodes a feature. One that is not text stays as bytes, to be refused only if it is asked for."""
    name = entry.key.decode()
    if entry.value.HasField("bytes_list"):
        with suppress(UnicodeDecodeError):
            texts = [value.decode() for value in entry.value.bytes_list.value]
            return name, texts[0] if len(texts) == 1 else texts
    return name, entry.value.SerializeToString()


def write_bin(path: Path, pairs: Iterable[tuple[str, Sequence[str]]]) -> int:
    """Writes (article, abstract sentences) pairs for the 2017 code to read, and counts them."""
    written = 0
    with replacing(path) as file:  # a .bin has no end mark, so a half-written one would pass for whole
        for written, (article, sentences) in enumerate(pairs, 1):
            file.write(_serialize(article, sentences, f"{path}: record {written}"))
    return written


def _serialize(article: str, sentences: Sequence[str], place: str) -> bytes:
    # The format cannot escape a tag that is part of a sentence, so it is spaced out.
    abstract = " ".join("<s> " + _SENTENCE_TAG.sub(r"< \1 >", sentence) + " </s>" for sentence in sentences)
    example = _example_class()()
    for key, text in ((b"article", article), (b"abstract", abstract)):
        example.features.feature.add(key=key).value.bytes_list.value.append(clean(text).encode())
    data = example.SerializeToString()
    if len(data) > MAX_RECORD:
        raise too_large(place)
    return _LENGTH.pack(len(data)) + data
