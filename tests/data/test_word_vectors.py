import gzip
import logging

import pytest

from pgbidir.data.vocab import Vocab
from pgbidir.data.word_vectors import read_word_vectors
from pgbidir.errors import UserError

VOCAB = Vocab(["rain", "paris", "2\xa01/2", "absent"])
GLOVE = "Rain 9 9\nrain 1 2\nParis 3 4e-1\nPARIS 9 9\n. . . 9 9\n2\xa01/2 -5 6\n[STOP] 9 9\n"


def read(tmp_path, content, name="vectors.txt"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    vectors = read_word_vectors(tmp_path / name, VOCAB, 2)
    return {VOCAB.words[id]: vector.tolist() for id, vector in vectors.items()}


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        "7 2\n" + GLOVE.replace("\n", " \n"),
        "\ufeff7 2\r\n\r\n" + GLOVE.replace("\n", "\r\n"),
        gzip.compress(GLOVE.encode(), mtime=0),
    ],
    ids=["glove", "word2vec", "windows", "gzip"],
)
def test_words_get_their_own_vector_or_else_a_capitalized_ones(tmp_path, caplog, content):
    caplog.set_level(logging.INFO, "pgbidir")
    assert read(tmp_path, content) == {"rain": [1, 2], "paris": [3, pytest.approx(0.4)], "2\xa01/2": [-5, 6]}
    assert "3 words, 75.0% of the vocabulary" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("rain 1 2 3\n", ":1: .* use --emb_dim=3"),
        ("9 1\nrain 1\n", ":2: .* use --emb_dim=1"),
        ("rain 1 2\nparis 3", ":2: has 1 numbers"),
        ("rain 1 2\nparis 3 4 5\n", ":2: has 3 numbers"),
        ("rain 1 nan\n", ":1: .* not a finite number"),
        ("rain 1 1e39\n", ":1: .* not a finite number"),
        ("rain 0,1 0,2\n", ":1: .* not a finite number"),
        ("rain,1,2\n", ":1: is not a word and its numbers"),
        ("These are some vectors\n", ":1: is not a word and its numbers"),
        ("snow 1 2\n", "none of the vocabulary's words"),
        ("", "none of the vocabulary's words"),
    ],
)
def test_bad_files(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, content)


def test_the_binary_form_is_named(tmp_path):
    with pytest.raises(UserError, match="text form"):
        read(tmp_path, b"1 2\nrain \0\0\x80?\0\0\0@\n", "vectors.bin")
