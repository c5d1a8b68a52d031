"""Validation: the loss or the reward on a whole data set, and a few summaries to read."""

import html
import math
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import tensorflow as tf

from pgbidir.checkpoint.contents import Validation
from pgbidir.config import Config
from pgbidir.data.dataset import Dataset
from pgbidir.data.examples import Batch, number_source
from pgbidir.data.vocab import Vocab
from pgbidir.inference.stepping import Stepper
from pgbidir.models import Model
from pgbidir.models.base import Figures
from pgbidir.search import Problem, search
from pgbidir.training.distribution import ONE_DEVICE, Replicas
from pgbidir.training.rewards import Reward
from pgbidir.training.rollouts import write_greedily
from pgbidir.training.schedule import basis_of, judged_loss

_SAMPLES = 3


class Validator:
    """Adds up the model's figures over a data set.

    With `--val_metric=reward` it also scores the forward decoder's greedy summaries, and the loss that picks
    the best checkpoint is 1 less their mean reward.
    """

    def __init__(
        self, model: Model, dataset: Dataset, config: Config, replicas: Replicas = ONE_DEVICE
    ) -> None:
        self.dataset, self.replicas, self._judged = dataset, replicas, judged_loss(config)
        compiled = model.as_graph(lambda batch, coverage: model.figures(batch, False, coverage))
        self._losses = replicas.over_rows(compiled, config.accumulate)
        self._metric = config.reward if config.validates_by_reward else ""
        if self._metric:
            self._rewards = replicas.over_rows(_greedy_figures(model, self._metric), config.accumulate)

    def __call__(self, coverage: bool) -> tuple[dict[str, float], Validation]:
        totals: dict[str, float] = defaultdict(float)
        for batch in self.dataset.one_pass():
            figures = self._losses(batch, coverage) | (self._rewards(batch, coverage) if self._metric else {})
            for name, value in self.replicas.floats(figures).items():
                totals[name] += value
        # Weights that have diverged still earn a reward.
        judged = 1 - totals["reward"] if self._metric else totals[self._judged]
        loss = judged if math.isfinite(totals["total"]) else totals["total"]
        return dict(totals), Validation(loss, basis_of(self.dataset, coverage))


def _greedy_figures(model: Model, metric: str) -> Callable[[Batch, bool], Figures]:
    """Returns a graph for a batch's share of the mean reward, and of the mean length with [STOP]."""
    assert model.vocab, "a reward needs the words behind the ids"
    reward, write = Reward(model.vocab, metric), model.as_graph(lambda batch: write_greedily(model, batch))

    def figures(batch: Batch, coverage: bool) -> Figures:
        written = write(batch)
        rewards = tf.numpy_function(reward, [*written, batch.targets, batch.target_lengths], tf.float32)
        sums = {"reward": rewards, "length": tf.cast(written.lengths, tf.float32)}
        return {name: tf.reduce_sum(values) / batch.examples for name, values in sums.items()}

    return tf.function(figures, autograph=False)


class Writer:
    """Searches for summaries of a data set's first `count` articles, with the model's present weights."""

    def __init__(self, model: Model, dataset: Dataset, vocab: Vocab, count: int, config: Config) -> None:
        corpus, rows = dataset.corpus, dataset.rows[:count]
        self._vocab, self._features = vocab, [dataset.source_features(row) for row in rows]
        # The tokens of each article and of its reference.
        self.pairs = [
            [[corpus.words[number] for number in text] for text in corpus.pair(row)] for row in rows
        ]
        self._numbered = [number_source(article, vocab.ids(article), len(vocab)) for article, _ in self.pairs]
        self._config, positions = config, max(len(article) for article, _ in self.pairs)
        self._stepper = Stepper(model, positions, config.beam_width)

    def __call__(self) -> Iterator[list[str]]:
        vocab, config = self._vocab, self._config
        for start in range(0, len(self.pairs), config.search_batch_size):
            batch = slice(start, start + config.search_batch_size)
            sources, own_words = zip(*self._numbered[batch], strict=True)
            forward, *backward = self._stepper.directions(sources, self._features[batch])
            minimums = np.full(len(sources), config.min_dec_steps)
            found = search(Problem(forward, next(iter(backward), None), minimums, vocab.full_stop), config)
            for own, (best, *_) in zip(own_words, found, strict=True):
                words = (*vocab.words, *own)
                yield [words[id] for id in best.ids]


class Sampler:
    """Writes greedy summaries of a data set's first articles, for TensorBoard."""

    def __init__(self, model: Model, dataset: Dataset, vocab: Vocab) -> None:
        config = model.config.replace(search="greedy", min_dec_steps=0, max_dec_steps=dataset.steps)
        self._writer = Writer(model, dataset, vocab, _SAMPLES, config)

    def __call__(self) -> dict[str, str]:
        """Returns Markdown, by tag."""
        texts = {}
        for i, (summary, (article, reference)) in enumerate(
            zip(self._writer(), self._writer.pairs, strict=True)
        ):
            parts = {"summary": summary, "reference": reference, "article": article}
            shown = (
                f"**{title}:** {html.escape(' '.join(part), quote=False)}" for title, part in parts.items()
            )
            texts[f"samples/{i + 1}"] = "\n\n".join(shown)
        return texts
