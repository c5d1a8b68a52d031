import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from pgbidir.export import graph_text
from pgbidir.text.sentences import sentence_numbers

TOKENS = st.sampled_from([".", "?!", "。", "...", '"', "'", "`", "''", ")", "”", "a", "dogs", "és", "s."])
traced = tf.function(
    graph_text.sentence_numbers,
    input_signature=[tf.TensorSpec([None, None], tf.string)],
    autograph=False,
)


@settings(max_examples=300)
@given(st.lists(st.lists(TOKENS, max_size=14), min_size=1, max_size=3))
def test_a_graph_numbers_sentences_as_python_does(articles):
    numbers = traced([tokens + [""] * (15 - len(tokens)) for tokens in articles]).numpy().tolist()
    for row, tokens in zip(numbers, articles, strict=True):
        assert row[: len(tokens)] == sentence_numbers(tokens)
