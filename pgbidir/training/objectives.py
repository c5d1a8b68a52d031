"""What training lowers: the model's own loss, or the self-critical loss of Rennie et al. and Paulus et al."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.examples import Batch
from pgbidir.layers.attention import Memory
from pgbidir.layers.decoder import BaseDecoder, DecoderOutputs, Readout
from pgbidir.layers.encoder import Directions
from pgbidir.layers.packing import weighted_sum
from pgbidir.layers.projection import Words
from pgbidir.layers.rows import after_start, is_possible, rows_of
from pgbidir.models import Model
from pgbidir.models.likelihood import decoder_shares, word_loss
from pgbidir.training.rewards import Reward
from pgbidir.training.rollouts import Written, sample_and_greedy, starts_of, with_own_words

Tensors = dict[str, tf.Tensor]
Differentiated = tuple[Tensors, Tensors]  # the figures, and the gradient of their `total` by weight

_OWN_WORDS, _SAMPLES = range(2)  # two streams of random numbers
_RUN_IN_HALVES = ("pointer_generator", "intra_attention")


class Likelihood:
    """The model's own loss. `gradients(batch, coverage)` is a graph, and adds up over a batch's parts.

    Args:
        weights: those that are trained, by name.
    """

    def __init__(self, model: Model, weights: Mapping[str, tf.Variable], config: Config) -> None:
        self.model, self.weights, self.config = model, dict(weights), config
        self._step = tf.Variable(0, trainable=False, dtype=tf.int64)
        self._likelihood = model.as_graph(self._likelihood_gradients)
        if model.kernels.cudnn and config.cell == "lstm" and config.model in _RUN_IN_HALVES:
            self._second_half = model.as_graph(self._gradients_after_encoder)
            self._likelihood = tf.function(self._gradients_around_cudnn, autograph=False)
        self.gradients = self._likelihood
        if config.own_words:
            self._with_own_words = model.as_graph(lambda batch, is_own: with_own_words(model, batch, is_own))
            self.gradients = tf.function(self._gradients_with_own_words, autograph=False)

    def seed(self, step: int) -> None:
        """Makes the next random draws a function of the seed and `step`, so that resuming repeats them."""
        self.model.seed_dropout(step)
        self._step.assign(step)

    def _gradients_with_own_words(self, batch: Batch, coverage: bool) -> Differentiated:
        is_own = self._uniforms(batch, batch.targets.shape[1:], _OWN_WORDS) < self.config.own_words
        return self._likelihood(batch, coverage, self._with_own_words(batch, is_own))

    def _likelihood_gradients(
        self, batch: Batch, coverage: bool, fed: tf.Tensor | None = None
    ) -> Differentiated:
        return self._differentiate(lambda: self.model.figures(batch, True, coverage, fed))

    def _gradients_around_cudnn(
        self, batch: Batch, coverage: bool, fed: tf.Tensor | None = None
    ) -> Differentiated:
        """Runs the encoder and its gradient outside XLA, and all that lies between them inside."""
        with tf.GradientTape() as tape:
            encoded = self.model(batch, training=True, encode_only=True)
        figures, gradients, d_encoded = self._second_half(batch, coverage, fed, encoded)
        more = _dense(tape.gradient(encoded, self.weights, d_encoded))
        return figures, gradients | {name: gradients.get(name, 0.0) + d for name, d in more.items()}

    def _gradients_after_encoder(
        self, batch: Batch, coverage: bool, fed: tf.Tensor | None, encoded: Directions
    ) -> tuple[Tensors, Tensors, Directions]:
        with tf.GradientTape() as tape:
            tape.watch(encoded)
            figures = self.model.figures(batch, True, coverage, fed, encoded=encoded)
        gradients, d_encoded = tape.gradient(figures["total"], (self.weights, encoded))
        # A wiring of one decoder leaves one direction unread.
        filled = tf.nest.map_structure(
            lambda d, like: tf.zeros_like(like) if d is None else d, d_encoded, encoded
        )
        return figures, _dense(gradients), filled

    def _differentiate(self, figures_of: Callable[[], Tensors]) -> Differentiated:
        with tf.GradientTape() as tape:
            figures = figures_of()
        return figures, _dense(tape.gradient(figures["total"], self.weights))

    def _uniforms(self, batch: Batch, shape: tuple[int, ...], stream: int) -> tf.Tensor:
        """Draws [B, *shape]. Each row's are seeded by its words, so splitting a batch changes none."""
        places = tf.range(1, batch.source.shape[1] + 1, dtype=tf.int64)
        is_word = tf.sequence_mask(batch.source_lengths, places.shape[0], tf.int64)
        rows = tf.reduce_sum(tf.cast(batch.source, tf.int64) * is_word * places**2, axis=1)
        key = (self.config.seed % 2**30 * 2 + stream) * 2**32 + self._step
        return tf.map_fn(
            lambda row: tf.random.stateless_uniform(shape, tf.stack([key, row])),
            rows,
            fn_output_signature=tf.float32,
        )


def _dense(gradients: Mapping[str, Any]) -> Tensors:
    """Made dense, the embedding's gradient adds up a word's repeats, and so the norm is the true one."""
    return {name: tf.convert_to_tensor(d) for name, d in gradients.items() if d is not None}


class SelfCritical(Likelihood):
    """Makes a sample likelier if its reward beats the greedy summary's, and less likely if it loses.

    With several `samples`, each must beat the mean of the article's other summaries.

    Below an `rl_weight` of 1, the model's own loss has the rest. That is a mean over words, and is multiplied
    by the batch's mean length to be a sum, like this one.
    """

    def __init__(self, model: Model, weights: Mapping[str, tf.Variable], config: Config) -> None:
        super().__init__(model, weights, config)
        assert model.vocab, "a reward needs the words behind the ids"
        self._reward, self._own_loss = Reward(model.vocab, config.reward), self.gradients
        self._write = model.as_graph(partial(sample_and_greedy, model, temperature=config.sample_temperature))
        self._policy = model.as_graph(self._policy_gradients)
        # XLA cannot compile the rewards. Between compiled parts, they run while the likelihood does.
        self.gradients = tf.function(self._mixed_gradients, autograph=False)

    def _mixed_gradients(self, batch: Batch, coverage: bool) -> Differentiated:
        shape = len(self.model.decoders), self.config.max_dec_steps, self.config.samples
        written = self._write(batch, self._uniforms(batch, shape, _SAMPLES))
        arrays = [*written, batch.targets, batch.target_lengths]
        # Were it stateful, TensorFlow would keep it in line with the ops that come after it.
        rewards = tf.numpy_function(self._reward, arrays, tf.float32, stateful=False)
        rewards.set_shape(written.lengths.shape)
        share = self.config.rl_weight
        own, own_gradients = self._own_loss(batch, coverage) if share < 1 else ({"total": 0.0}, {})
        figures, gradients = self._policy(batch, coverage, written, rewards)

        rest = (1 - share) * batch.tokens / batch.examples
        total = share * figures["total"] + rest * own["total"]
        mixed = {name: share * gradient for name, gradient in gradients.items()}
        mixed |= {name: mixed.get(name, 0.0) + rest * gradient for name, gradient in own_gradients.items()}
        return {"loss": total} | own | figures | {"total": total}, mixed

    def _policy_gradients(
        self, batch: Batch, coverage: bool, written: Written, rewards: tf.Tensor
    ) -> Differentiated:
        samples = Written(written.ids[:, :, :-1], written.lengths[:, :, :-1])
        sampled, greedy = tf.reduce_mean(rewards[..., :-1], axis=-1), rewards[..., -1]
        shares = tf.constant(decoder_shares(self.config), tf.float32)
        temperature = self.config.sample_temperature

        def mean(values: tf.Tensor) -> tf.Tensor:
            return tf.reduce_sum(shares * tf.cast(values, tf.float32)) / batch.examples

        def figures() -> Tensors:
            loss = policy_loss(self.model, batch, samples, advantages_of(rewards), coverage, temperature)
            means = {"sample_reward": mean(sampled), "reward": mean(greedy)}
            return {
                "total": loss,
                "self_critical_loss": loss,
                **means,
                "length": mean(written.lengths[..., -1]),
            }

        return self._differentiate(figures)


def advantages_of(rewards: tf.Tensor) -> tf.Tensor:
    """Returns each sample's reward [..., K] less the mean of the other K in `rewards` [..., K + 1].

    The last is the greedy summary's. A baseline that left a sample's own reward in would shrink the gradient.
    """
    gaps = rewards[..., :-1, None] - rewards[..., None, :]
    return tf.reduce_sum(gaps, axis=-1) / (rewards.shape[-1] - 1)


def policy_loss(
    model: Model,
    batch: Batch,
    samples: Written,
    advantages: tf.Tensor,
    coverage: bool,
    temperature: float = 1.0,
) -> tf.Tensor:
    """Returns the mean of -advantage [B, D, K] * log P(sample [B, D, K, T]), with the decoders weighted."""
    articles, _, count, limit = samples.ids.shape
    weights = tf.sequence_mask(samples.lengths, limit, tf.float32) * advantages[..., None]
    weights /= batch.examples * count
    shares, losses = decoder_shares(model.config), []
    for i, start in enumerate(starts_of(model, batch)):
        state, memory = rows_of(start, tf.repeat(tf.range(articles), count)) if count > 1 else start
        ids, own_weights = (tf.reshape(values[:, i], [-1, limit]) for values in (samples.ids, weights))
        decoder, longest = model.decoders[i], tf.reduce_max(samples.lengths[:, i])
        steps = decoder.teacher_force(model.embed(after_start(ids)), longest, state, memory, coverage)
        read = batch._replace(source=memory.source, shortlist=tf.zeros([0], tf.int32))
        loss = word_loss if temperature == 1 else partial(_tempered_word_loss, temperature=temperature)
        losses.append(shares[i] * loss(decoder, steps, read, ids, own_weights))
    return tf.add_n(losses)


def _tempered_word_loss(
    decoder: BaseDecoder,
    steps: DecoderOutputs,
    batch: Batch,
    targets: tf.Tensor,
    weights: tf.Tensor,
    temperature: float,
) -> tf.Tensor:
    """Gives `word_loss` under softmax(log P / temperature), for which it needs every word's probability."""

    def term(words: Words, targets: tf.Tensor, output: tf.Tensor, *pointing: tf.Tensor) -> tf.Tensor:
        switch, attention, source = pointing or (None, None, None)
        memory = Memory((), (), (), source, words=words)
        log_probs = decoder.distribution(Readout(output, switch, attention), memory)
        log_prob = tf.gather(tf.nn.log_softmax(log_probs / temperature), targets, batch_dims=1)
        return -tf.where(is_possible(log_prob), log_prob, 0.0)  # [PAD]'s weight of 0, times -inf, is NaN

    per_token = [targets, steps.output]
    if decoder.pointer:
        sources = tf.broadcast_to(batch.source[:, None], steps.log_attention.shape)
        per_token += [steps.switch, tf.exp(steps.log_attention), sources]
    return weighted_sum(term, decoder.projection.words(), per_token, weights, decoder.projection.kernels)


OBJECTIVES = {"likelihood": Likelihood, "self_critical": SelfCritical}
