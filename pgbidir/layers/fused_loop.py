"""The tuned twin of `Decoder.teacher_force`'s loop, for an LSTM with additive or bilinear attention.

Its gradient is written out. The backward loop then carries only what the step before needs, and the
gradients of the weights and the encoder's outputs are each one product after it.

D decoders run as one, with their weights stacked.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from pgbidir.layers.attention import Attention, BilinearAttention, Memory
from pgbidir.layers.cells import LSTM, LSTMState, lstm_backward, lstm_forward
from pgbidir.layers.kernels import computed_once, score_tuned
from pgbidir.layers.rows import masked_log_softmax
from pgbidir.layers.scanning import scan


class Carry(NamedTuple):
    """What a step hands to the next."""

    c: tf.Tensor  # [D, B, H]
    h: tf.Tensor  # [D, B, H]
    context: tf.Tensor  # [D, B, A]
    coverage: tf.Tensor  # [D, B, S]


class Inputs(NamedTuple):
    from_words: tf.Tensor  # [T, D, B, 4H] the gates' share from the words that are fed
    to_gates: tf.Tensor  # [D, A + H, 4H] reads [context, h]
    to_query: tf.Tensor  # [D, 2H, A] reads [c, h]
    query_bias: tf.Tensor  # [D, 1, A]
    first: Carry
    # The arrays [B, S, A] are too large to stack, and so these have an item for each decoder.
    values: list[tf.Tensor]
    scoring: list[list[tf.Tensor]]  # the score's arguments, after the query and the coverage


def can_fuse(cell: Any, attention: Attention, memory: Memory) -> bool:
    """A subclass of either part may compute anything, and so takes the plain loop."""
    is_known = type(cell) is LSTM and type(attention) in (Attention, BilinearAttention)
    return is_known and attention.kernels.tuned and memory.values.shape.is_fully_defined()


def fused_loop(
    decoders: Sequence[Any], embedded: Sequence[tf.Tensor], steps: tf.Tensor, starts: Sequence, coverage: bool
) -> list[tuple[LSTMState, tf.Tensor, tf.Tensor, tf.Tensor]]:
    """Returns each decoder's states, contexts, cell inputs and log attention, all [B, T, ...].

    `embedded` [B, T, E] and `starts`, its first state and memory, have an item for each decoder.
    """
    each = [_inputs(*own, coverage) for own in zip(decoders, embedded, starts, strict=True)]
    from_words, *small, values, scoring = zip(*each, strict=True)
    stacked = (tf.nest.map_structure(lambda *parts: tf.stack(parts), *group) for group in small)
    inputs = Inputs._make([tf.stack(from_words, axis=1), *stacked, list(values), list(scoring)])
    is_bilinear = isinstance(decoders[0].attention, BilinearAttention)
    outputs = _loop(inputs, steps, starts[0][1].mask, _bilinear if is_bilinear else _additive)

    results = []
    for i, (decoder, (state, _)) in enumerate(zip(decoders, starts, strict=True)):
        c, h, context, log_attention = (tf.transpose(output[:, i], [1, 0, 2]) for output in outputs)
        before = tf.concat([state.context[:, None], context[:, :-1]], axis=1)
        x = decoder.to_input(tf.concat([embedded[i], before], axis=-1))
        results.append((LSTMState(c, h), context, x, log_attention))
    return results


def _inputs(decoder: Any, embedded: tf.Tensor, start: tuple, coverage: bool) -> tuple:
    """Returns one decoder's share of `Inputs`."""
    (state, memory), attention, E = start, decoder.attention, embedded.shape[-1]

    def read(weight: Any) -> tf.Tensor:
        return tf.cast(weight, embedded.dtype)

    # x = lin([word, context]) is linear, and so folds into the cell's kernel.
    word_to_x, context_to_x = tf.split(read(decoder.to_input.kernel), [E, -1])
    from_x, from_h = tf.split(read(decoder.cell.kernel), [E, -1])
    x = tf.tensordot(tf.transpose(embedded, [1, 0, 2]), word_to_x, 1) + read(decoder.to_input.bias)
    from_words = tf.tensordot(x, from_x, 1) + read(decoder.cell.bias)
    to_gates = tf.concat([context_to_x @ from_x, from_h], axis=0)

    to_query, w_c = read(attention.query.kernel), [read(attention.w_c)] if coverage else []
    if isinstance(attention, BilinearAttention):  # its query reads h alone
        to_query, bias = tf.concat([tf.zeros_like(to_query), to_query], axis=0), tf.zeros_like(to_query[0])
        scoring = [memory.values, *w_c]
    else:
        bias, scoring = read(attention.query.bias), [memory.features, read(attention.v), *w_c]
    first = Carry(state.cell.c, state.cell.h, state.context, state.attention["coverage"])
    return from_words, to_gates, to_query, bias[None], first, memory.values, scoring


def _additive(
    query: tf.Tensor, coverage: tf.Tensor, features: tf.Tensor, v: tf.Tensor, *w_c: Any
) -> tf.Tensor:
    """Scores query [B, K, A] under coverage [B, K, S] -> [B, K, S]."""
    return score_tuned(features, query, v, *([coverage, *w_c] if w_c else []))


def _bilinear(query: tf.Tensor, coverage: tf.Tensor, values: tf.Tensor, *w_c: Any) -> tf.Tensor:
    scores = tf.matmul(query, values, transpose_b=True)
    return scores + coverage * (query @ w_c[0][:, None]) if w_c else scores


def _loop(inputs: Inputs, steps: tf.Tensor, mask: tf.Tensor, score: Callable) -> tuple[tf.Tensor, ...]:
    """Returns every step's c, h, context and log attention [T, D, B, ...], with zeros after `steps`."""

    @tf.custom_gradient
    def run(*flat: tf.Tensor) -> tuple[tuple[tf.Tensor, ...], Callable]:
        own = tf.nest.pack_sequence_as(inputs, flat)
        taken = _forward(own, steps, mask, score)

        def gradient(*d_outputs: tf.Tensor) -> list[tf.Tensor]:
            return tf.nest.flatten(_backward(own, taken, d_outputs, steps, mask, score))

        return (*taken.after[:3], taken.log_attention), gradient

    return run(*tf.nest.flatten(inputs))


class Taken(NamedTuple):
    """What the steps computed, each [T, D, B, ...]."""

    after: Carry
    gates: tf.Tensor  # after their activations
    query: tf.Tensor
    log_attention: tf.Tensor


def _forward(inputs: Inputs, steps: tf.Tensor, mask: tf.Tensor, score: Callable) -> Taken:
    def step(t: tf.Tensor, carry: Carry) -> tuple[Carry, Taken]:
        read = tf.concat([carry.context, carry.h], axis=-1)
        gates, c, h = lstm_forward(inputs.from_words[t] + read @ inputs.to_gates, carry.c)
        query = computed_once(tf.concat([c, h], axis=-1) @ inputs.to_query + inputs.query_bias)
        scores = [score(*own) for own in _score_arguments(inputs, query, carry.coverage)]
        log_attention = masked_log_softmax(tf.stack(scores)[:, :, 0], mask)
        attention = tf.cast(tf.exp(log_attention), h.dtype)
        context = tf.stack([attention[i, :, None] @ values for i, values in enumerate(inputs.values)])
        after = Carry(c, h, context[:, :, 0], carry.coverage + attention)
        return after, Taken(after, gates, query, log_attention)

    first = inputs.first
    like = Taken(first, inputs.from_words[0], first.context, tf.cast(first.coverage, tf.float32))
    return scan(step, first, like, inputs.from_words.shape[0], steps)[1]


def _backward(
    inputs: Inputs, taken: Taken, d_outputs: tuple, steps: tf.Tensor, mask: tf.Tensor, score: Callable
) -> Inputs:
    d_cs, d_hs, d_contexts, d_log_attention = d_outputs
    dtype, first, decoders = d_hs.dtype, inputs.first, range(len(inputs.values))
    before = tf.nest.map_structure(lambda one, rest: tf.concat([one[None], rest[:-1]], 0), first, taken.after)
    attention = tf.exp(taken.log_attention)
    from_gates, from_query = map(tf.linalg.matrix_transpose, (inputs.to_gates, inputs.to_query))
    # An additive score's gradient cannot wait, since all the steps' tanh [B, T, S, A] would not fit.
    can_wait = score is _bilinear

    def step(t: tf.Tensor, carried: tuple) -> tuple[tuple, tuple]:
        d, d_scoring = carried
        d_context = d.context + d_contexts[t]
        d_attention = [tf.matmul(d_context[i, :, None], inputs.values[i], transpose_b=True) for i in decoders]
        d_attention = tf.cast(tf.stack(d_attention)[:, :, 0] + d.coverage, tf.float32)
        d_log = d_log_attention[t] + attention[t] * d_attention
        d_scores = tf.where(mask, d_log - attention[t] * tf.reduce_sum(d_log, axis=-1, keepdims=True), 0.0)
        d_scores = computed_once(tf.cast(d_scores, dtype))

        arguments = _score_arguments(inputs, computed_once(taken.query[t]), computed_once(before.coverage[t]))
        d_arguments = [_pulled_back(score, arguments[i], d_scores[i, :, None]) for i in decoders]
        d_query, d_coverage = (tf.stack([own[k][:, 0] for own in d_arguments]) for k in range(2))
        if not can_wait:
            d_scoring = tf.nest.map_structure(tf.add, d_scoring, [own[2:] for own in d_arguments])

        more_c, more_h = tf.split(d_query @ from_query, 2, axis=-1)
        d_c, d_h = d.c + d_cs[t] + more_c, d.h + d_hs[t] + more_h
        d_gates, d_c = lstm_backward(taken.gates[t], before.c[t], taken.after.c[t], d_c, d_h)
        d_read, d_h = tf.split(d_gates @ from_gates, [-1, d_h.shape[-1]], axis=-1)
        earlier = Carry(d_c, d_h, d_read, d.coverage + d_coverage)
        return (earlier, d_scoring), (d_gates, d_query, d_context, d_scores)

    zeros = tf.nest.map_structure(tf.zeros_like, (first, [] if can_wait else inputs.scoring))
    like = taken.gates[0], first.context, first.context, first.coverage
    (d_first, d_scoring), (d_gates, d_query, d_context, d_scores) = scan(
        step, zeros, like, d_hs.shape[0], steps, reverse=True
    )

    def of(i: int, by_step: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.transpose(by_step[:, i], [1, 0, 2]), dtype)  # [B, T, ...]

    def of_kernel(read: list[tf.Tensor], d_product: tf.Tensor) -> tf.Tensor:
        return tf.einsum("tdbi,tdbo->dio", tf.concat(read, axis=-1), d_product)

    for i in decoders if can_wait else ():
        arguments = [of(i, taken.query), of(i, before.coverage), *inputs.scoring[i]]
        d_scoring = [*d_scoring, _pulled_back(score, arguments, of(i, d_scores))[2:]]
    return Inputs(
        d_gates,
        of_kernel([before.context, before.h], d_gates),
        of_kernel([taken.after.c, taken.after.h], d_query),
        tf.reduce_sum(d_query, axis=[0, 2])[:, None],
        d_first,
        [tf.matmul(of(i, attention), of(i, d_context), transpose_a=True) for i in decoders],
        d_scoring,
    )


def _score_arguments(inputs: Inputs, query: tf.Tensor, coverage: tf.Tensor) -> list[list[tf.Tensor]]:
    return [[query[i, :, None], coverage[i, :, None], *own] for i, own in enumerate(inputs.scoring)]


def _pulled_back(function: Callable, arguments: list[tf.Tensor], d_result: tf.Tensor) -> list[tf.Tensor]:
    """Returns the gradient of each argument. XLA drops the result itself, since nothing reads it."""
    with tf.GradientTape() as tape:
        tape.watch(arguments)
        result = function(*arguments)
    return tape.gradient(result, arguments, d_result, unconnected_gradients="zero")
