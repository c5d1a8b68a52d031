"""Validation: the loss or the reward on a whole data set, and a few summaries to read."""

import html
import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from statistics import fmean
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from pgbidir.checkpoint.contents import Validation
from pgbidir.config import Config
from pgbidir.data.dataset import Dataset
from pgbidir.data.examples import Batch, number_source
from pgbidir.data.texts import as_lines
from pgbidir.data.vocab import Vocab
from pgbidir.evaluation.scoring import LABELS
from pgbidir.generating.stepping import Stepper
from pgbidir.metrics import rouge
from pgbidir.models import Model
from pgbidir.models.base import Figures
from pgbidir.search import Problem, search
from pgbidir.special import SPECIAL_WORDS, UNK
from pgbidir.text.sentences import split_sentences
from pgbidir.training.distribution import ONE_DEVICE, Replicas
from pgbidir.training.rewards import Reward
from pgbidir.training.rollouts import write_greedily
from pgbidir.training.schedule import basis_of, judged_loss

log = logging.getLogger(__name__)

_SAMPLES, _SHOWN = 32, 3  # summaries that are written and scored; those of them that TensorBoard shows


class Validator:
    """Adds up the model's figures over a data set.

    With `--val_metric=reward` it also scores the forward decoder's greedy summaries. `Validation.loss`, of
    which the best checkpoint has the lowest, is then 1 less their mean reward.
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


def described(figures: Mapping[str, float], config: Config, is_best: bool) -> str:
    """Says in words what a validation goes by, and how it came out."""
    verdict = ", the best" if is_best else ""
    if config.validates_by_reward:
        return f"{LABELS.get(config.reward, 'mean ROUGE')} {100 * figures['reward']:.2f}{verdict}"
    if judged_loss(config) == "selector_loss":
        return f"selector loss {figures['selector_loss']:.4f}{verdict}"
    total, of_coverage = figures["total"], config.cov_loss_wt * figures.get("coverage_loss", 0.0)
    if not of_coverage:
        return f"loss {total:.4f}{verdict}"
    terms = f"loss {total - of_coverage:.4f} + coverage term {of_coverage:.4f} = {total:.4f}"
    return terms + (verdict and ", the best with coverage")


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


def mean_rouge(summaries: Iterable[list[str]], references: Iterable[list[str]]) -> dict[str, float]:
    """Returns each metric's mean F1, from 0 to 100, of summaries and references that are lists of tokens."""
    scores = [
        rouge.score(as_lines(split_sentences(ours)), [as_lines(split_sentences(theirs))])
        for ours, theirs in zip(summaries, references, strict=True)
    ]
    return {metric: 100 * fmean(one[metric].f1 for one in scores) for metric in rouge.METRICS}


class Samples(NamedTuple):
    texts: dict[str, str]  # Markdown, by TensorBoard's tag
    figures: dict[str, float]  # their ROUGE, and the share of their words that are [UNK]


class Sampler:
    """Writes greedy summaries of a data set's first articles, and warns once if they are mostly [UNK]."""

    def __init__(self, model: Model, dataset: Dataset, vocab: Vocab) -> None:
        config = model.config.replace(search="greedy", min_dec_steps=0, max_dec_steps=dataset.steps)
        self._writer, self._warned = Writer(model, dataset, vocab, _SAMPLES, config), False

    def __call__(self) -> Samples:
        summaries, texts = list(self._writer()), {}
        for i, (article, reference) in enumerate(self._writer.pairs[:_SHOWN]):
            parts = {"summary": summaries[i], "reference": reference, "article": article}
            shown = (
                f"**{title}:** {html.escape(' '.join(part), quote=False)}" for title, part in parts.items()
            )
            texts[f"samples/{i + 1}"] = "\n\n".join(shown)
        words = [word for summary in summaries for word in summary]
        unknown = words.count(SPECIAL_WORDS[UNK]) / max(len(words), 1)
        if unknown > 0.5 and not self._warned:
            self._warned = True
            log.warning(
                f"{unknown:.0%} of the sample summaries' words are [UNK], as the papers' recipes give for "
                "thousands of steps: train on, or start a new experiment with quick added, as in "
                "--preset=bidir_rev_cov,quick"
            )
        scores = mean_rouge(summaries, (reference for _, reference in self._writer.pairs))
        return Samples(
            texts, {f"samples/{name}": value for name, value in (scores | {"unk": unknown}).items()}
        )
