from itertools import pairwise

import numpy as np
import pytest
import tensorflow as tf

import pgbidir
from pgbidir import Config, UserError
from pgbidir.data.examples import Example, make_batch
from pgbidir.special import START, UNK
from pgbidir.training.tuning import climb
from tests import toys
from tests.models import samples
from tests.models.equations import softmax
from tests.models.samples import T, V
from tests.models.test_intra_attention import network

C = 3


def equations(weights, decoder, source, fed):
    """Yields log P and ABS+'s features [V, 4] at each step, as the paper writes them."""
    weights = {name.removeprefix(f"{decoder}/"): value.astype(float) for name, value in weights.items()}
    E, G, F = (weights[f"{name}/embeddings"] for name in ("embedding", "query_words", "source"))
    x = F[source]
    smoothed = np.array([x[max(0, i - 2) : i + 3].sum(axis=0) / 5 for i in range(len(x))])
    read, y = source[::-1] if decoder == "backward" else source, [START] * C
    for id in fed:
        y.append(id)
        h = np.tanh(E[y[-C:]].ravel() @ weights["hidden/kernel"] + weights["hidden/bias"])
        enc = softmax(x @ (G[y[-C:]].ravel() @ weights["attention/query/kernel"])) @ smoothed
        to_h, to_enc = np.split(weights["projection/kernel"], 2, axis=1)
        words = [None if word == UNK else word for word in read]
        features = [
            [
                w in words,
                (y[-1], w) in pairwise(words),
                (y[-2], y[-1], w) in zip(words, words[1:], words[2:], strict=False),
                any(word == w and y[-1] in words[j + 1 :] for j, word in enumerate(words)),
            ]
            for w in range(V)
        ]
        yield np.log(softmax(to_h @ h + to_enc @ enc + weights["projection/bias"])), np.array(features)


@pytest.mark.parametrize("name", ["abs", "abs_plus"])
def test_search_steps_and_the_loss_follow_the_equations(name):
    model = network(model=name, pointer="none", context_words=C, bidirectional=True)
    examples = [*samples.examples(4, pointer=False), Example([5, 6, 7, UNK, 8, 6, 9], [5, 6, 7, UNK, 8])]
    batch = tf.nest.map_structure(tf.constant, make_batch(examples, 5, 12, T))
    figures, weights = model.figures(batch, False, False), model.values()
    starts = model.encode_for_search(batch.source, batch.source_lengths)
    for i, (decoder, (state, memory)) in enumerate(zip(model.decoders, starts, strict=True)):
        targets, steps, losses, seen = batch.targets[:, i].numpy(), [], [], np.zeros(4)
        fed = np.pad(targets[:, :-1], [(0, 0), (1, 0)], constant_values=START)
        for t in range(T):
            log_probs, state, _ = decoder.step(model.embed(tf.constant(fed[:, t])), state, memory)
            steps.append(log_probs.numpy())
        overlap = weights[f"{decoder.name}/overlap"] if name == "abs_plus" else np.zeros(4)
        for row, example in enumerate(examples):
            length = int(batch.target_lengths[row])
            for t, (log_p, features) in enumerate(
                equations(weights, decoder.name, example.source, fed[row, :length])
            ):
                expected = log_p + features @ overlap - np.maximum(overlap, 0).sum()
                np.testing.assert_allclose(steps[t][row], expected, atol=1e-4)
                losses.append(-log_p[targets[row, t]])
                seen += features.sum(axis=0)
        assert float(figures[f"{decoder.name}_loss"]) == pytest.approx(np.mean(losses), rel=1e-4)
        assert seen.all()


@pytest.mark.parametrize("flag", [{"coverage": True}, {"attention": "local"}, {"features": "tf"}])
def test_parts_that_it_has_no_place_for_are_refused(flag):
    with pytest.raises(UserError, match=f"--{next(iter(flag))}"):
        Config.create(preset="abs", **flag)


def test_the_climb_finds_a_peak_and_ends_on_a_slope():
    peak = np.array([2.25, -0.5, 0.0])
    assert climb(lambda point: -np.abs(point - peak).sum(), (0.0,) * 3) == tuple(peak)
    assert climb(lambda point: point[0], (0.0,)) == (8.0,)


def test_tuning_raises_rouge_leaves_the_network_alone_and_is_exported(tmp_path):
    words = [f"{a}{b}" for a in "bdfgk" for b in ("an", "or", "ul")]
    random = np.random.default_rng(0)
    articles = [" ".join(random.choice(words, 4, replace=False)) for _ in range(24)]
    pairs = list(zip(articles, articles, strict=True))
    settings = toys.TINY | {
        "log_root": tmp_path,
        "max_dec_steps": 6,
        "min_dec_steps": 4,
        "beam_size": 2,
        "tuned": False,
    }
    pgbidir.train(settings | {"preset": "abs", "exp_name": "abs", "max_steps": 1}, pairs)
    settings |= {"preset": "abs_plus", "exp_name": "plus", "init_from": tmp_path / "abs", "max_steps": 0}
    result = pgbidir.train(settings, pairs, pairs[:8])

    plain, tuned = (pgbidir.Summarizer.load(tmp_path / name, tuned=False) for name in ("abs", "plus"))
    weights = tuned.model.values()
    assert weights.pop("forward/overlap").tolist() == result["search_weights"]
    np.testing.assert_equal(weights, plain.model.values())
    before, after = (
        np.mean(
            [
                len({*ours.lower().split()} & {*text.split()})
                for ours, text in zip(summaries, articles[8:], strict=True)
            ]
        )
        for summaries in (plain.summarize(articles[8:]), tuned.summarize(articles[8:]))
    )
    assert after > before + 1
    served = tf.saved_model.load(str(pgbidir.export_model(tmp_path / "plus", tmp_path / "served"))).signatures
    found = served["serving_default"](article=tf.constant(articles[:4]))["summary"].numpy()
    assert [summary.decode() for summary in found] == tuned.summarize(articles[:4])
