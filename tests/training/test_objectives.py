import itertools
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf

from pgbidir import Config, UserError, train
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.checkpoint.restore import new_model
from pgbidir.data.examples import Example, make_batch
from pgbidir.data.vocab import Vocab
from pgbidir.layers.kernels import PLAIN
from pgbidir.metrics import rouge
from pgbidir.special import PAD, START, STOP, UNK
from pgbidir.training import objectives, rollouts
from pgbidir.training.policy import advantages_of, policy_loss
from pgbidir.training.rewards import Reward
from pgbidir.training.step import Step
from tests import toys
from tests.training.processes import last_arrays

VOCAB = Vocab(["rain", "fell"])
EXAMPLE = Example([4, 6, 5], [6, 5])  # 6 is a temporary id
OTHERS = [Example([5, 4], [4]), Example([6, 7, 4], [7, 4]), Example([4], [4, 4])]
IN_GROUPS = replace(PLAIN, length_groups=3)


def network(kernels=None, **settings):
    sizes = {"vocab_size": 6, "emb_dim": 3, "hidden_dim": 2, "max_dec_steps": 2, "tuned": False}
    model, random = new_model(Config.create(**sizes | settings), VOCAB, kernels), np.random.default_rng(0)
    model.assign({name: random.normal(0, 0.7, one.shape) for name, one in model.named_weights().items()})
    return model


def batch_of(examples, rows=0):
    return tf.nest.map_structure(tf.constant, make_batch(examples, rows or len(examples), 3, 3))


def flat(gradients, weights):
    dense = (
        tf.zeros_like(w) if d is None else tf.convert_to_tensor(d)
        for d, w in zip(gradients, weights, strict=True)
    )
    return np.concatenate([np.ravel(one) for one in dense])


@pytest.mark.parametrize(
    ("settings", "temperature", "each"),
    [
        ({"bidirectional": True, "coverage": True}, 1, 1),
        ({"bidirectional": True, "coverage": True}, 1, 2),
        ({"model": "intra_attention"}, 1, 1),
        ({"model": "intra_attention", "peak_discount": 200}, 1, 1),
        ({"model": "intra_attention", "output_vocab_size": 5}, 0.5, 3),
        ({"pointer": "switch"}, 0.5, 1),
    ],
    ids=str,
)
def test_the_mean_sampled_gradient_is_the_gradient_of_the_expected_reward(settings, temperature, each):
    """The expectation is over all summaries of up to two words, by the searches' `step`."""
    model, reward, side = network(**settings), Reward(VOCAB, "rougeL"), 100
    weights, decoders, one = [w.value for w in model.weights], len(model.decoders), batch_of([EXAMPLE])
    pairs = np.array(list(itertools.product(range(7), repeat=2)), np.int32)
    lengths = np.where(pairs[:, 0] == STOP, 1, 2)  # what follows a [STOP] sums to 1, and is not read
    every = [np.stack([array] * decoders)[None] for array in (pairs, lengths)]
    rewards = reward(*every, one.targets.numpy(), one.target_lengths.numpy())[0]
    with tf.GradientTape() as tape:
        expected = 0
        for i, (state, memory) in enumerate(rollouts.starts_of(model, one)):
            state, log_p = tf.nest.map_structure(lambda part: tf.repeat(part, len(pairs), 0), state), 0
            for last, word in ((np.full(len(pairs), START), pairs[:, 0]), pairs.T):
                log_probs, state, _ = model.decoders[i].step(model.embed(tf.constant(last)), state, memory)
                if temperature != 1:
                    log_probs = tf.nn.log_softmax(log_probs / temperature)
                log_p += tf.gather(log_probs, word, batch_dims=1)
            assert np.exp(log_p).sum() == pytest.approx(1, abs=1e-5)
            expected += ((0.7, 0.3) if decoders == 2 else (1,))[i] * tf.reduce_sum(tf.exp(log_p) * rewards[i])
    exact = flat(tape.gradient(expected, weights), weights)

    # A lattice in place of random numbers brings the mean within a percent. Each sample has its own order.
    count = side**2
    lattice = np.stack([(np.arange(count) + 0.5) / count, np.arange(count) * 0.6180339887 % 1], axis=1)
    lattices = np.stack([np.random.default_rng(k).permutation(lattice) for k in range(each)], axis=-1)
    batch = batch_of([EXAMPLE] * count)
    uniforms = tf.constant(np.stack([lattices] * decoders, 1), tf.float32)
    written = rollouts.sample_and_greedy(model, batch, uniforms, temperature)
    scored = rewards[np.arange(decoders)[:, None], written.ids.numpy() @ [7, 1]]
    samples = rollouts.Written(written.ids[:, :, :-1], written.lengths[:, :, :-1])
    with tf.GradientTape() as tape:
        loss = policy_loss(model, batch, samples, advantages_of(scored), model.config.coverage, temperature)
    sampled = -flat(tape.gradient(loss, weights), weights)
    assert np.linalg.norm(exact) > 0.01
    assert np.linalg.norm(sampled - exact) < 0.01 * np.linalg.norm(exact)


@pytest.mark.parametrize(
    ("settings", "samples"),
    [
        ({"attention": "local", "local_radius": 1, "coverage": True}, 1),
        ({"model": "abs", "pointer_gen": False}, 1),
        ({"model": "abs", "pointer_gen": False}, 2),
    ],
    ids=str,
)
def test_a_temperature_near_one_gives_the_plain_gradient_under_xla(settings, samples):
    batch = batch_of([EXAMPLE, Example([4, 5, 4], [4]), Example([6, 6], [6, 4])], rows=4)

    def gradients(tuned, temperature):
        model = network(tuned=tuned, max_dec_steps=4, **settings)
        config = model.config.replace(
            objective="self_critical", rl_weight=1.0, samples=samples, sample_temperature=temperature
        )
        return Step(model, config).gradients(batch, config.coverage)[1]

    plain, tempered = gradients(False, 1.0), gradients(True, 0.99999)
    assert tf.linalg.global_norm(list(plain.values())) > 0.01
    for name in plain:
        np.testing.assert_allclose(tempered[name], plain[name], atol=1e-4)


def test_padding_that_is_too_unlikely_for_float32_leaves_the_tempered_loss_finite():
    model, batch = network(), batch_of([OTHERS[0]])
    model.assign({"forward/projection/bias": np.where(np.arange(6) == PAD, -200.0, 0.0)})
    samples = rollouts.Written(tf.constant([[[[STOP, PAD]]]]), tf.constant([[[1]]]))
    assert 0 < policy_loss(model, batch, samples, tf.ones([1, 1, 1]), False, temperature=0.4) < 100


def test_a_sample_is_compared_with_the_mean_of_the_others_and_the_greedy_summary():
    assert advantages_of(tf.constant([0.75, 0.25])).numpy().tolist() == [0.5]
    assert advantages_of(tf.constant([1.0, 0.0, 0.5])).numpy().tolist() == [0.75, -0.75]


def test_weights_that_only_a_search_reads_change_no_sample():
    model, batch = network(model="abs_plus", pointer_gen=False, max_dec_steps=6), batch_of([EXAMPLE, *OTHERS])
    uniforms = tf.constant(np.random.default_rng(0).random((4, len(model.decoders), 6, 2)), tf.float32)

    def written(overlap):
        for weight in model.search_weights():
            weight.assign(np.full(4, overlap))
        return rollouts.sample_and_greedy(model, batch, uniforms).ids.numpy().tolist()

    assert written(5.0) == written(0.0)


def test_the_coldest_samples_are_the_greedy_summaries():
    model = network(max_dec_steps=5)
    config = model.config.replace(objective="self_critical", rl_weight=1.0, sample_temperature=0.01)
    figures, _ = Step(model, config).gradients(batch_of([EXAMPLE, *OTHERS]), False)
    assert figures["sample_reward"] == figures["reward"] > 0


@pytest.mark.parametrize(
    "settings", [{"bidirectional": True, "coverage": True}, {"model": "intra_attention"}], ids=str
)
def test_an_article_gets_the_same_summaries_alone_as_among_others_that_stop_sooner(settings):
    model, examples = network(IN_GROUPS, max_dec_steps=12, **settings), [EXAMPLE, *OTHERS] * 2
    shape = len(examples) + 1, len(model.decoders), 12, 2
    uniforms = tf.constant(np.random.default_rng(0).random(shape), tf.float32)
    # The greedy summary must stop too, or no article would be done before the limit.
    model.assign({f"{one.name}/projection/bias": np.eye(6)[STOP] for one in model.decoders})
    together = rollouts.sample_and_greedy(model, batch_of(examples, rows=9), uniforms)
    longest = np.sort(np.max(together.lengths[:, 0], axis=-1))
    assert longest[-1] > longest[-4], "the last three articles must go on alone"
    for row, example in enumerate(examples):
        alone = rollouts.sample_and_greedy(model, batch_of([example]), uniforms[row : row + 1])
        assert together.ids[row].numpy().tolist() == alone.ids[0].numpy().tolist()


@pytest.mark.parametrize("words", [300, 320], ids=["padded", "divided"])
def test_the_greedy_word_is_the_first_of_the_likeliest_in_a_vocabulary_of_many_blocks(words):
    log_probs = np.random.default_rng(0).integers(-200, 0, (50, words)).astype(np.float32)
    assert rollouts._likeliest(tf.constant(log_probs)).numpy().tolist() == log_probs.argmax(1).tolist()


@pytest.mark.parametrize("words", [300, 320], ids=["padded", "divided"])
def test_a_draw_inverts_the_running_sum_and_never_takes_an_impossible_word(words):
    random = np.random.default_rng(0)
    p = random.random(words) * (random.random(words) < 0.3)
    p[:3] = p[250:] = 0
    p /= p.sum()
    possible = np.flatnonzero(p)
    uniforms = [0, *(np.cumsum(p) - p / 2)[possible], 1]
    log_probs = tf.math.log(tf.constant(np.tile(p, (len(uniforms), 1)), tf.float32))
    drawn = rollouts.draw(log_probs, tf.constant(uniforms, tf.float32))
    assert drawn.numpy().tolist() == [possible[0], *possible, possible[-1]]


@pytest.mark.parametrize("metric", [*rouge.METRICS, "mean"])
def test_the_reward_is_the_rouge_of_the_text_in_either_direction(metric):
    vocab = Vocab(["rivers", "river", "rose", "rain", "fell", "."])
    summary = [*vocab.ids(["rain", "fell", ".", "river", "rose"]), 10, UNK]
    reference = [*vocab.ids(["rivers", "rose"]), 10, 11, UNK, *vocab.ids([".", "rain", "fell"])]
    batch = make_batch([Example([4], reference)], 2, 1, 12)
    ids = np.array([[[[*summary, STOP, PAD]], [[*summary[::-1], STOP, PAD]]]] * 2)
    scores = rouge.score("rain fell .\nriver rose Tyne one", ["rivers rose Tyne Wear other .\nrain fell"])
    wanted = np.mean([score.f1 for name, score in scores.items() if metric in (name, "mean")])
    rewards = Reward(vocab, metric)(ids, np.full((2, 2, 1), 8), batch.targets, batch.target_lengths)
    np.testing.assert_allclose(rewards[..., 0], [[wanted, wanted], [0, 0]], rtol=1e-6)


def test_own_words_are_the_likeliest_after_the_mixed_words_before_them():
    model, batch = network(bidirectional=True), batch_of([EXAMPLE, *OTHERS])
    is_own = np.random.default_rng(0).random(batch.targets.shape) < 0.5
    fed = rollouts.with_own_words(model, batch, tf.constant(is_own)).numpy()
    for i, (state, memory) in enumerate(rollouts.starts_of(model, batch)):
        last = np.full(4, START)
        for t in range(3):
            log_probs, state, _ = model.decoders[i].step(model.embed(tf.constant(last)), state, memory)
            last = np.where(is_own[:, i, t], np.argmax(log_probs, axis=1), batch.targets[:, i, t])
            assert fed[:, i, t].tolist() == last.tolist()
    assert model.figures(batch, False, False, fed)["loss"] != model.figures(batch, False, False)["loss"]


@pytest.mark.parametrize("samples", [1, 3])
def test_the_mixed_gradient_is_the_weighted_sum_however_the_batch_is_split(samples):
    model, batch = network(model="intra_attention"), batch_of([EXAMPLE, *OTHERS], rows=6)
    critical = {"objective": "self_critical", "samples": samples}

    def gradients(batch, **settings):
        return Step(model, model.config.replace(**settings)).gradients(batch, False)[1]

    pure, likelihood = gradients(batch, **critical, rl_weight=1.0), gradients(batch)
    step = Step(model, model.config.replace(**critical, rl_weight=0.75))
    halves = [step.gradients(batch.part(index, 2), False)[1] for index in range(2)]
    assert tf.linalg.global_norm(list(pure.values())) > 0.01
    for name in pure:
        wanted = 0.75 * pure[name] + 0.25 * 11 / 4 * likelihood[name]  # 11 tokens in 4 examples
        np.testing.assert_allclose(halves[0][name] + halves[1][name], wanted, atol=1e-5)
    step.objective.seed(1)
    assert not np.allclose(step.gradients(batch.part(0, 2), False)[1][name], halves[0][name])


@pytest.mark.parametrize(
    "settings",
    [
        {"bidirectional": True, "coverage": True, "samples": 2},
        {"wiring": "rev", "own_words": 0.5},
        {"model": "intra_attention", "precision": "mixed_bfloat16"},
        {"dropout": 0.5},
    ],
    ids=str,
)
def test_one_encoder_pass_and_groups_by_length_change_no_gradient(settings, monkeypatch):
    def gradients(kernels):
        model = network(kernels, max_dec_steps=6, objective="self_critical", rl_weight=0.5, **settings)
        model.assign({f"{one.name}/projection/bias": np.eye(6)[STOP] for one in model.decoders})
        objective = Step(model, model.config).objective
        objective.seed(0)
        return objective.gradients(batch_of([EXAMPLE, *OTHERS] * 2, rows=12), model.config.coverage)[1]

    found = gradients(IN_GROUPS)
    monkeypatch.setattr(objectives, "has_halves", lambda config: False)
    wanted = gradients(PLAIN)
    assert np.abs(wanted["encoder/backward/kernel"]).max() > 1e-3
    for name in wanted:
        error = np.abs(found.get(name, 0) - wanted[name]).max()
        assert error <= (0.03 if "precision" in settings else 1e-4) * np.abs(wanted[name]).max(), name


@pytest.mark.parametrize("samples", [1, 2])
def test_self_critical_training_validates_by_reward_and_resumes_bit_for_bit(tmp_path, samples):
    data = toys.write_pairs(tmp_path / "pairs.jsonl", 10)
    flags = toys.TINY | {"data_path": data, "log_root": tmp_path, "exp_name": "run", "save_every_steps": 2}
    flags |= {"tuned": False}
    with pytest.raises(UserError, match="needs a model that can write already: add --init_from"):
        train(flags | {"preset": "paulus_mixed"})
    train(flags | {"preset": "paulus_ml", "output_vocab_size": 12, "exp_name": "first", "max_steps": 0})
    flags |= {"preset": "paulus_mixed", "samples": samples, "init_from": tmp_path / "first"}
    result = train(flags | {"val_path": data, "max_steps": 4})
    progress, unbroken = last_arrays(tmp_path / "run")
    assert 0 <= result["val_reward"] <= 1 < result["val_loss"]
    assert load_checkpoint(tmp_path / "run").validation.basis.endswith("greedy rougeL")

    (tmp_path / "run/train/model.ckpt-4.pgb").unlink()
    train({"log_root": tmp_path, "exp_name": "run", "tuned": False})
    resumed_progress, resumed = last_arrays(tmp_path / "run")
    assert resumed_progress == progress
    assert all(np.array_equal(resumed[name], unbroken[name]) for name in unbroken)
