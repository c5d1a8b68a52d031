"""A few greedy summaries, to show in TensorBoard what the loss does not."""

import html

import numpy as np

from pgbidir.data.dataset import Dataset
from pgbidir.data.examples import number_source, pad_sources
from pgbidir.data.vocab import Vocab
from pgbidir.models.pointer_generator import PointerGenerator
from pgbidir.special import START, STOP

_ARTICLES = 3


class Sampler:
    """Always the same articles in one batch, so that it compiles once."""

    def __init__(self, network: PointerGenerator, dataset: Dataset, vocab: Vocab) -> None:
        corpus, self._vocab, self._steps = dataset.corpus, vocab, dataset.steps
        self._pairs = [
            [[corpus.words[number] for number in text] for text in corpus.pair(row)]
            for row in dataset.rows[:_ARTICLES]
        ]
        sources, self._unknown = zip(
            *(number_source(article, vocab.ids(article), len(vocab)) for article, _ in self._pairs),
            strict=True,
        )
        shape = len(sources), max(map(len, sources))
        source_features = [dataset.source_features(row) for row in dataset.rows[:_ARTICLES]]
        self._sources = pad_sources(sources, source_features, *shape)
        self._start = network.compiled(lambda *sources: network.encode_for_search(*sources)[0])
        self._step = network.compiled(
            lambda ids, *rest: network.decoders[0].step(network.embed(ids), *rest)[:2]
        )

    def __call__(self) -> dict[str, str]:
        """Markdown, by tag."""
        texts = {}
        for i, ids in enumerate(self._greedy()):
            words = (*self._vocab.words, *self._unknown[i])
            article, reference = self._pairs[i]
            parts = {"summary": [words[id] for id in ids], "reference": reference, "article": article}
            texts[f"samples/{i + 1}"] = "\n\n".join(
                f"**{title}:** {html.escape(' '.join(tokens), quote=False)}"
                for title, tokens in parts.items()
            )
        return texts

    def _greedy(self) -> list[list[int]]:
        state, memory = self._start(*self._sources)
        ids, steps = np.full(len(self._pairs), START, np.int32), []
        for _ in range(self._steps):
            log_probs, state = self._step(ids, state, memory)
            ids = np.where(ids == STOP, STOP, np.argmax(log_probs, axis=1)).astype(np.int32)
            steps.append(ids)
            if (ids == STOP).all():
                break
        return [row[row != STOP].tolist() for row in np.transpose(steps)]
