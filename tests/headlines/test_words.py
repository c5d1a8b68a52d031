import random

import pytest
import tensorflow as tf

from pgbidir.headlines import words
from pgbidir.layers import arrays as tensors
from pgbidir.selecting import arrays
from pgbidir.text.rewrites import GLUE

PARTS = ["OTLEY", "Ada", "ran", "U.S.", "1,400", "n't", "’s", "(AP)", "é", *" " * 9, *"\"'“”(),.:;-—?", "--"]


def split(text):
    return words.split(arrays, arrays.texts([text])).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Orrin's mill won't pay $1,400, he said.", "Orrin +'s mill wo +n't pay $1,400 +, he said"),
        ("It left the U.S.", "It left the U.S."),
        ('She said "no."', 'She said " +no +"'),
        ("Orrin Corp ( ORR.N ) rose.", "Orrin Corp rose"),
        ("OTLEY, Yorks. (AP) — A wall fell.", "A wall fell"),
        # None of these opens with a dateline.
        ("NASA: Mars is wet.", "NASA +: Mars is wet"),
        ("NASA — America's agency — left.", "NASA — America +'s agency — left"),
        ("Advanced Placement (AP) Exams end.", "Advanced Placement ( +AP +) Exams end"),
    ],
)
def test_words_and_marks(text, expected):
    assert " ".join(split(text)).replace(GLUE, "+") == expected


def test_the_graph_splits_alike_and_nothing_is_respelled():
    draw = random.Random(0)
    for _ in range(300):
        text = " ".join("".join(draw.choices(PARTS, k=draw.randint(1, 16))).split())
        found = split(text)
        assert [one.decode() for one in words.split(tensors, tf.constant([text])).numpy()] == found
        left = iter(text)
        assert all(letter in left for letter in "".join(found).replace(GLUE, ""))
