import numpy as np
import pytest
import tensorflow as tf

from pgbidir import Config, UserError
from pgbidir.checkpoint.restore import new_model
from pgbidir.data.examples import Example, make_batch
from pgbidir.special import START, UNK
from pgbidir.training.step import Step
from tests.models import samples
from tests.models.equations import sigmoid, softmax
from tests.models.samples import T, V

GENERATED = 20
DISCOUNTS = pytest.mark.parametrize(
    "discount", [{}, {"normalize_scores": True}, {"peak_discount": 200}], ids=["sum", "normalized", "peaks"]
)


def network(**settings):
    model = new_model(
        Config.create(
            **{"vocab_size": V, "emb_dim": 5, "hidden_dim": 3, "max_dec_steps": T, "tuned": False} | settings
        )
    )
    random = np.random.default_rng(0)
    model.assign({name: random.normal(0, 0.7, one.shape) for name, one in model.named_weights().items()})
    return model


def lstm(weights, name, x, c, h):
    i, j, f, o = np.split(np.concatenate([x, h]) @ weights[f"{name}/kernel"] + weights[f"{name}/bias"], 4)
    c = sigmoid(f + 1) * c + sigmoid(i) * np.tanh(j)
    return c, sigmoid(o) * np.tanh(c)


def equations(weights, decoder, source, fed, normalize_scores=False, peak_discount=0):
    """Yields P over V + S words at each step, as the paper writes it, in float64."""
    weights = {name.removeprefix(f"{decoder}/"): value.astype(float) for name, value in weights.items()}
    table = weights["embedding/embeddings"]

    def read(name, ids):
        states = [(np.zeros(3), np.zeros(3))]
        for id in ids:
            states.append(lstm(weights, f"encoder/{name}", table[id if id < V else UNK], *states[-1]))
        return np.array(states[1:])

    forward, backward = read("forward", source), read("backward", source[::-1])
    memory, (c, h) = np.hstack([forward[:, 1], backward[::-1, 1]]), np.hstack([forward[-1], backward[-1]])
    odds, attentions, outputs = [], [], []
    for id in fed:
        c, h = lstm(weights, "cell", table[id if id < V else UNK], c, h)
        odds.append(np.exp(h @ weights["attention/query/kernel"] @ memory.T))
        odds[-1] /= odds[-1].sum() if normalize_scores else 1
        temporal = odds[-1] / sum(odds[:-1]) if outputs else odds[-1]
        if peak_discount:
            temporal = odds[-1] / np.prod([1 + peak_discount * one**2 for one in attentions], axis=0)
        attention, past = temporal / temporal.sum(), np.array(outputs)
        own = softmax(h @ weights["intra_query/kernel"] @ past.T) @ past if outputs else 0 * h
        joined = np.concatenate([h, attention @ memory, own])
        matrix = np.tanh(table[:GENERATED] @ weights["projection/w_proj"])
        p_gen, p = sigmoid(joined @ weights["pointer/kernel"] + weights["pointer/bias"]), np.zeros(V + 12)
        p[:GENERATED] = p_gen * softmax(matrix @ joined + weights["projection/bias"])
        np.add.at(p, source, (1 - p_gen) * attention)
        attentions.append(attention)
        outputs.append(h)
        yield p


def test_the_preset_has_the_papers_size():
    assert new_model(Config.create(preset="paulus_ml")).count_params() == pytest.approx(16.9e6, rel=0.02)


@DISCOUNTS
def test_search_steps_and_the_loss_follow_the_equations(discount):
    model = network(model="intra_attention", output_vocab_size=GENERATED, bidirectional=True, **discount)
    examples = [*samples.examples(4), Example([5, 25, V], [25, 26, V])]
    batch = tf.nest.map_structure(tf.constant, make_batch(examples, 5, 12, T))
    figures, starts = model.figures(batch, False, False), model.encode_for_search(*batch[:3])
    for i, (decoder, (state, memory)) in enumerate(zip(model.decoders, starts, strict=True)):
        targets = batch.targets.numpy()[:, i]
        fed = np.pad(targets[:, :-1], [(0, 0), (1, 0)], constant_values=START)
        wanted = np.array(
            [
                list(equations(model.values(), decoder.name, one.source, ids, **discount))
                for one, ids in zip(examples, fed, strict=True)
            ]
        )
        state = tf.nest.map_structure(lambda part: tf.repeat(part, 2, axis=0), state)  # two hypotheses each
        for t in range(T):
            log_probs, state, _ = decoder.step(model.embed(tf.repeat(fed[:, t], 2)), state, memory)
            np.testing.assert_allclose(np.exp(log_probs), np.repeat(wanted[:, t], 2, axis=0), rtol=1e-3)
        # A word past the output vocabulary that the article lacks is learned as [UNK].
        assert any(GENERATED <= id < V and id not in one.source for one in examples for id in one.target)
        losses = [
            np.mean([-np.log(p[id] or p[UNK]) for p, id in zip(steps[:length], ids, strict=False)])
            for steps, ids, length in zip(wanted, targets, batch.target_lengths, strict=True)
        ]
        assert float(figures[f"{decoder.name}_loss"]) == pytest.approx(np.mean(losses), rel=1e-5)


@DISCOUNTS
def test_scores_too_large_for_exp_leave_the_attention_and_its_gradient_finite(discount):
    model = network(model="intra_attention", **discount)
    model.assign({"forward/attention/query/kernel": 1e4 * model.values()["forward/attention/query/kernel"]})
    with tf.GradientTape() as tape:
        loss = model.figures(
            tf.nest.map_structure(tf.constant, make_batch(samples.examples(4), 5, 12, T)), True, False
        )["total"]
    assert np.isfinite(
        tf.linalg.global_norm([loss, *tape.gradient(loss, [one.value for one in model.weights])])
    )


@DISCOUNTS
def test_search_steps_under_mixed_precision_come_close_to_float32s(discount):
    def probabilities(model):
        ((state, memory),) = model.encode_for_search(tf.constant([[5, 6, 7]]), tf.constant([3]))
        for word in (START, 5, 6):
            log_probs, state, _ = model.decoders[0].step(model.embed(tf.constant([word])), state, memory)
        assert state.attention["log_sum"].dtype == tf.float32
        return np.exp(log_probs)

    exact, rough = (
        network(model="intra_attention", precision=one, **discount) for one in ("float32", "mixed_bfloat16")
    )
    np.testing.assert_allclose(probabilities(rough), probabilities(exact), atol=0.02)


def test_bilinear_attention_follows_its_equation():
    model = network(attention="bilinear", coverage=True)
    weights, examples = model.values(), samples.examples(3)
    [(state, memory)] = model.encode_for_search(*samples.padded(examples, 12))
    coverage = np.zeros((3, 12, 1))
    for id in (START, 5, 6):
        _, state, readout = model.decoders[0].step(model.embed(tf.fill([3], id)), state, memory)
        query = state.cell.h.numpy() @ weights["forward/attention/query/kernel"]
        scores = np.einsum("ba,bsa->bs", query, memory.values + coverage * weights["forward/attention/w_c"])
        attention = np.apply_along_axis(softmax, 1, np.where(memory.mask, scores, -np.inf))
        np.testing.assert_allclose(readout.attention, attention, rtol=1e-4)
        coverage += attention[..., None]


def test_bilinear_attentions_tuned_gradient_is_the_plain_one():
    batch = tf.nest.map_structure(tf.constant, make_batch(samples.examples(4), 5, 12, T + 4))
    plain, tuned = (
        Step(model, model.config).gradients(batch, True)[1]
        for model in (network(attention="bilinear", coverage=True, tuned=tuned) for tuned in (False, True))
    )
    assert np.abs(plain["encoder/forward/kernel"]).max() > 0.01
    for name in plain:
        np.testing.assert_allclose(tuned[name], plain[name], rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"coverage": True}, "so not --coverage"),
        ({"attention": "local"}, "so not --attention=local"),
        ({"output_vocab_size": 4}, "leaves no room for a word"),
        ({"new_words": 5}, "drop --new_words"),
    ],
)
def test_what_the_model_cannot_do_is_refused(typed, message):
    with pytest.raises(UserError, match=message):
        Config.create(preset="paulus_ml", **typed)
