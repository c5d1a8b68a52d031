import random
import sys
import unicodedata

import pytest
import tensorflow as tf

from pgbidir.export.graph_unicode import normalize
from pgbidir.layers.arrays import character_class

CHARACTERS = [
    one for one in map(chr, range(sys.maxunicode + 1)) if unicodedata.category(one) not in ("Cs", "Cn")
]


def assert_normalizes(text):
    found, expected = normalize(tf.constant(text)).numpy().decode(), unicodedata.normalize("NFC", text)
    assert found.split(" ") == expected.split(" ")


@pytest.mark.parametrize("text", ["", "café", "\u0301", "\u0301\u0323e", "ê\u0323", "\u1100\u0301\u1161"])
def test_a_short_text_is_normalized(text):
    assert_normalizes(text)


@pytest.mark.parametrize(
    "form", [str, lambda text: unicodedata.normalize("NFD", text)], ids=["whole", "split"]
)
def test_every_character_is_normalized(form):
    assert_normalizes(form(" ".join(CHARACTERS)))


def test_marks_are_normalized_in_any_order():
    draw = random.Random(0)
    split = [parts for one in CHARACTERS if (parts := unicodedata.normalize("NFD", one)) != one]
    strays = [*filter(unicodedata.combining, CHARACTERS), *"\u0301\u0308\u0323\u1161\u11a8" * 200]
    words = [[*parts, *draw.choices(strays, k=draw.randrange(3))] for parts in split * 4]
    assert_normalizes(" ".join(first + "".join(draw.sample(rest, len(rest))) for first, *rest in words))


@pytest.mark.parametrize("test", [str.isalnum, str.isspace])
def test_a_class_holds_what_passes_its_test(test):
    text = "".join(CHARACTERS) + "\U00031350"  # a letter since Unicode 15, which Python 3.11 does not know
    kept = tf.strings.regex_replace(text, f"[^{character_class(test)}]", "").numpy().decode()
    assert list(kept) == list(filter(test, text))
