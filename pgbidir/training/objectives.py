"""What training lowers: the model's own loss, or the self-critical loss of Rennie et al. and Paulus et al."""

from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import TypeVar

import tensorflow as tf

from pgbidir.config import Config
from pgbidir.data.examples import Batch
from pgbidir.layers.encoder import Directions
from pgbidir.models import Model
from pgbidir.models.likelihood import decoder_shares
from pgbidir.training.halves import Differentiated, FirstHalf, Tensors, added, differentiate, has_halves
from pgbidir.training.policy import advantages_of, policy_loss
from pgbidir.training.rewards import Reward
from pgbidir.training.rollouts import Written, sample_and_greedy, with_own_words

T = TypeVar("T")

_OWN_WORDS, _SAMPLES = range(2)  # two streams of random numbers


class Likelihood:
    """The model's own loss. `gradients(batch, coverage)` is a graph, and adds up over a batch's parts.

    Args:
        weights: those that are trained, by name.
    """

    def __init__(self, model: Model, weights: Mapping[str, tf.Variable], config: Config) -> None:
        self.model, self.weights, self.config = model, dict(weights), config
        self._step = tf.Variable(0, trainable=False, dtype=tf.int64)
        self._likelihood = model.as_graph(self._likelihood_gradients)
        self._with_own_words = model.as_graph(partial(with_own_words, model))
        self._first_half = FirstHalf(model, self.weights)
        self._has_cudnn = model.kernels.cudnn and has_halves(config)
        is_in_parts = config.own_words or self._has_cudnn
        self.gradients = tf.function(self._own_loss, autograph=False) if is_in_parts else self._likelihood

    def seed(self, step: int) -> None:
        """Makes the next random draws a function of the seed and `step`, so that resuming repeats them."""
        self.model.seed_dropout(step)
        self._step.assign(step)

    def _own_loss(self, batch: Batch, coverage: bool, encoded: Directions | None = None) -> Differentiated:
        fed = None
        if self.config.own_words:
            is_own = self._uniforms(batch, batch.targets.shape[1:], _OWN_WORDS) < self.config.own_words
            fed = self._with_own_words(batch, is_own, encoded)
        likelihood = partial(self._likelihood, batch, coverage, fed)
        if self._has_cudnn and not encoded:
            return self._first_half.around(batch, likelihood)
        return likelihood(encoded)

    def _likelihood_gradients(
        self, batch: Batch, coverage: bool, fed: tf.Tensor | None = None, encoded: Directions | None = None
    ) -> Differentiated:
        given = {"encoded": encoded} if encoded else {}
        figures = partial(self.model.figures, batch, True, coverage, fed, **given)
        return differentiate(figures, self.weights, encoded)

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


class SelfCritical(Likelihood):
    """Makes a sample likelier if its reward beats the greedy summary's, and less likely if it loses.

    With several `samples`, each must beat the mean of the article's other summaries.

    Below an `rl_weight` of 1, the model's own loss has the rest. That is a mean over words, and is multiplied
    by the batch's mean length to be a sum, like this one.
    """

    def __init__(self, model: Model, weights: Mapping[str, tf.Variable], config: Config) -> None:
        super().__init__(model, weights, config)
        assert model.vocab, "a reward needs the words behind the ids"
        self._reward = Reward(model.vocab, config.reward)
        self._write = model.as_graph(partial(sample_and_greedy, model))
        self._policy = model.as_graph(self._policy_gradients)
        # XLA cannot compile the rewards. Between compiled parts, they run while the likelihood does.
        self.gradients = tf.function(self._gradients, autograph=False)

    def _gradients(self, batch: Batch, coverage: bool) -> Differentiated:
        mixed = partial(self._mixed_gradients, batch, coverage)
        # The likelihood's encoder has dropout, and the samples' has none.
        is_shared = has_halves(self.config) and not self.config.dropout
        return self._first_half.around(batch, mixed) if is_shared else mixed(None)

    def _mixed_gradients(self, batch: Batch, coverage: bool, encoded: Directions | None) -> Differentiated:
        written = self._written(batch, encoded)
        arrays = [*written, batch.targets, batch.target_lengths]
        # Were it stateful, TensorFlow would keep it in line with the ops that come after it.
        rewards = tf.numpy_function(self._reward, arrays, tf.float32, stateful=False)
        rewards.set_shape(written.lengths.shape)
        own, own_gradients = {"total": tf.constant(0.0)}, Tensors()
        if (share := self.config.rl_weight) < 1:
            # Begun any sooner, the likelihood would hold up the writing, and be over before the rewards.
            with tf.control_dependencies(written):
                own, own_gradients = self._own_loss(batch, coverage, encoded)
        figures, gradients = self._learn_from(batch, coverage, written, rewards, encoded)

        rest = (1 - share) * batch.tokens / batch.examples
        total = share * figures["total"] + rest * own["total"]
        mixed = added(
            {name: share * gradient for name, gradient in gradients.items()},
            {name: rest * gradient for name, gradient in own_gradients.items()},
        )
        return {"loss": total} | own | figures | {"total": total}, mixed

    def _by_decoder(self, run: Callable[[tuple[int, ...]], T], encoded: Directions | None) -> list[T]:
        """Calls a compiled function for each decoder, so that they run at the same time.

        A loop's ops are too small to keep two cores busy. But without `encoded` each call would encode again,
        and so then one call has all the decoders.
        """
        decoders = tuple(range(len(self.model.decoders)))
        return [run((i,)) for i in decoders] if encoded else [run(decoders)]

    def _written(self, batch: Batch, encoded: Directions | None) -> Written:
        """Returns each decoder's samples and greedy summary [B, D, K + 1, T]."""
        shape = len(self.model.decoders), self.config.max_dec_steps, self.config.samples
        uniforms = self._uniforms(batch, shape, _SAMPLES)
        write = partial(self._write, batch, uniforms, self.config.sample_temperature, encoded)
        return tf.nest.map_structure(lambda *own: tf.concat(own, axis=1), *self._by_decoder(write, encoded))

    def _learn_from(
        self, batch: Batch, coverage: bool, written: Written, rewards: tf.Tensor, encoded: Directions | None
    ) -> Differentiated:
        """Returns the self-critical loss, the mean rewards and length, and that loss's gradient."""
        samples = Written(written.ids[:, :, :-1], written.lengths[:, :, :-1])
        learn = partial(self._policy, batch, coverage, samples, advantages_of(rewards), encoded)
        parts = self._by_decoder(learn, encoded)
        loss = tf.add_n([figures["total"] for figures, _ in parts])
        shares = tf.constant(decoder_shares(self.config), tf.float32)

        def mean(values: tf.Tensor) -> tf.Tensor:
            return tf.reduce_sum(shares * tf.cast(values, tf.float32)) / batch.examples

        return {
            "total": loss,
            "self_critical_loss": loss,
            "sample_reward": mean(tf.reduce_mean(rewards[..., :-1], axis=-1)),
            "reward": mean(rewards[..., -1]),
            "length": mean(written.lengths[..., -1]),
        }, reduce(added, (gradients for _, gradients in parts))

    def _policy_gradients(
        self,
        batch: Batch,
        coverage: bool,
        samples: Written,
        advantages: tf.Tensor,
        encoded: Directions | None,
        decoders: tuple[int, ...],
    ) -> Differentiated:
        loss = partial(policy_loss, self.model, batch, samples, advantages, coverage)
        temperature = self.config.sample_temperature
        return differentiate(lambda: {"total": loss(temperature, encoded, decoders)}, self.weights, encoded)


OBJECTIVES = {"likelihood": Likelihood, "self_critical": SelfCritical}
