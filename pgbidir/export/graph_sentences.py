"""The twin of `text.sentences.sentence_numbers`, in stock TensorFlow ops."""

import tensorflow as tf

from pgbidir.text.sentences import CLOSERS, STOP_MARK


def sentence_numbers(tokens: tf.Tensor) -> tf.Tensor:
    """tokens [B, S] -> each one's sentence [B, S]. All articles go through the positions together."""
    tokens = tf.transpose(tokens)  # [S, B]
    previous = tf.concat([tf.zeros_like(tokens[:1]), tokens[:-1]], axis=0)
    kinds = (
        tf.strings.regex_full_match(tokens, STOP_MARK.pattern),
        tf.reduce_any(tokens[..., None] == sorted(CLOSERS), axis=-1),
        tokens == '"',
        tokens == "'",
        tokens == "`",
        tf.strings.regex_full_match(previous, r"\C*s"),
    )

    def advance(state: tuple, kind: tuple) -> tuple:
        number, stopped, in_double, in_single = state
        stop, closer, double, single, opener, after_s = kind
        closes = closer | (double & in_double) | (single & in_single)
        begins = stopped & ~stop & ~closes
        return (
            number + tf.cast(begins, tf.int32),
            stop | (stopped & closes),
            in_double ^ double,
            opener | tf.where(single, ~in_single & ~after_s, in_single),
        )

    no = tf.zeros_like(tokens[0], tf.bool)
    return tf.transpose(tf.scan(advance, kinds, (tf.cast(no, tf.int32), no, no, no))[0])
