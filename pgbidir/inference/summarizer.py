"""`pgbidir.Summarizer`: text in, summaries out."""

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from pgbidir import bundled
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.checkpoint.settings import config_for_use
from pgbidir.config import Config
from pgbidir.data.examples import number_source
from pgbidir.data.vocab import TagCheck
from pgbidir.inference.networks import Networks
from pgbidir.inference.tally import Tally
from pgbidir.search import Hypothesis, Problem, search, search_name
from pgbidir.summary import Summary
from pgbidir.text.detokenizer import detokenize
from pgbidir.text.passages import Passage, passage_batches
from pgbidir.text.readers import Record, clean
from pgbidir.text.tokenizer import window

if TYPE_CHECKING:
    import keras


class Summarizer:
    """A loaded model. Its public methods are `load`, `summarize` and `stream`."""

    def __init__(self, checkpoint: Checkpoint, config: Config) -> None:
        """Use `load`."""
        self.config = config.replace(search=search_name(config, config.bidirectional))
        self.vocab = checkpoint.vocab
        self._tag_check = TagCheck(self.vocab)
        self._networks = Networks(checkpoint, config)

    @property
    def model(self) -> "keras.Model":
        """The Keras model. For the models that ship, asking for it is what starts TensorFlow."""
        return self._networks.model

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None, **settings: Any) -> Self:
        """From an experiment folder, a checkpoint or a TF1 prefix; with no path, the model that ships.

        `settings` are flags, such as `beam_size=8`.
        """
        path = bundled.MODEL if path is None else Path(path)
        checkpoint = load_checkpoint(path, os.fspath(settings.get("vocab_path", "")))
        return cls(checkpoint, config_for_use(checkpoint, settings))

    @overload
    def summarize(self, texts: str) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def summarize(self, texts: Iterable[str]) -> list[str]: ...
    def summarize(self, texts: str | Iterable[str]) -> str | list[str]:
        """The summary of one article, or of each of several. An empty article gets an empty summary."""
        summaries = [result.summary for result in self.stream(texts)]
        return summaries[0] if isinstance(texts, str) else summaries

    def stream(self, texts: str | Iterable[str]) -> Iterator[Summary]:
        """Each article's summary with its details, in order, reading `decode_batch_size` articles ahead."""
        articles = [texts] if isinstance(texts, str | bytes) else texts
        records = (Record(_cleaned(text), (), "", self.config.tokenized) for text in articles)
        tally = Tally(self.vocab, self.config)
        for _, summary in self.pairs(records):
            tally.add(summary)
            yield summary
        tally.report()

    def searching(self, **settings: Any) -> Self:
        """Internal: this model with other settings of the search itself. Both share what is compiled."""
        other = copy.copy(self)
        other.config = self.config.replace(**settings)
        return other

    def pairs(self, records: Iterable[Record]) -> Iterator[tuple[Record, Summary]]:
        """Internal: `stream` for the command line, whose records each say whether they are tokenized."""
        for batch in passage_batches(records, self.config, self.config.decode_batch_size):
            read, passages = zip(*batch, strict=True)
            yield from zip(read, self._summaries(read, passages), strict=True)

    def _summaries(self, records: Sequence[Record], passages: Sequence[Passage]) -> list[Summary]:
        filled = [i for i, passage in enumerate(passages) if passage.tokens]
        summaries = [Summary()] * len(records)
        for i, found in zip(filled, self._search([passages[i] for i in filled]), strict=True):
            record = records[i]
            # Very long tokens can fill the tokenizer's window before the limit is reached.
            cut = passages[i].cut or (
                not record.tokenized and len(record.article) > window(self.config.max_enc_steps + 1)
            )
            best, *others = (
                replace(one, summary=self._readable(one.tokens, record), cut=cut) for one in found
            )
            summaries[i] = replace(best, alternatives=tuple(others))
        return summaries

    def _search(self, passages: Sequence[Passage]) -> list[list[Summary]]:
        if not passages:
            return []
        config, vocab = self.config, self.vocab
        sources, unknown = zip(
            *(number_source(one.tokens, vocab.ids(one.tokens), len(vocab)) for one in passages), strict=True
        )
        stepper = self._networks.stepper(1 if config.search == "greedy" else config.beam_size)
        forward, *backward = stepper.directions(sources, list(map(self._source_features, passages)))
        minimums = np.array(list(map(self._minimum_length, passages)))
        results = search(Problem(forward, next(iter(backward), None), minimums, vocab.full_stop), config)
        return [
            [self._in_words(hypothesis, tuple(passage.tokens), tuple(own_words)) for hypothesis in found]
            for found, passage, own_words in zip(results, passages, unknown, strict=True)
        ]

    def _source_features(self, passage: Passage) -> np.ndarray | None:
        columns = {name: passage.source_features[name] for name in self.config.source_features}
        for kind in self.config.tag_kinds:
            columns[kind] = self.vocab.tag_ids(kind, columns[kind])
            self._tag_check.add(kind, columns[kind])
        return np.transpose(list(columns.values())) if columns else None

    def _minimum_length(self, passage: Passage) -> int:
        least = self.config.min_dec_steps
        relaxed = self.config.relax_min_dec_steps and not passage.cut
        return min(least, len(passage.tokens) // 2) if relaxed else least

    def _in_words(
        self, hypothesis: Hypothesis, source: tuple[str, ...], own_words: tuple[str, ...]
    ) -> Summary:
        def words(ids: Sequence[int]) -> tuple[str, ...]:
            known = self.vocab.words
            return tuple(known[id] if id < len(known) else own_words[id - len(known)] for id in ids)

        return Summary(
            tokens=words(hypothesis.ids),
            score=hypothesis.score,
            source=source,
            log_probs=hypothesis.log_probs,
            attention=hypothesis.attention[:, : len(source)],
            p_gen=hypothesis.p_gen,
            draft=None if hypothesis.draft is None else words(hypothesis.draft),
            switched=self.config.pointer == "switch",
        )

    def _readable(self, tokens: Sequence[str], record: Record) -> str:
        if record.tokenized:
            return " ".join(tokens)
        return detokenize(tokens, record.article, self.config.tokenizer, self.config.max_enc_steps)


def _cleaned(text: object) -> str:
    if not isinstance(text, str):
        raise TypeError(f"an article must be a str, not {type(text).__name__}")
    return clean(text)
