"""What a model's decoders write for an article, and what they make of a summary that is given to them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pgbidir.config import Config
from pgbidir.data.examples import number_source
from pgbidir.data.passages import Passage, passage_batches
from pgbidir.data.vocab import TagCheck
from pgbidir.documents import Record
from pgbidir.generating.bottom_up import CopyMasks
from pgbidir.generating.grounding import free_words, grounded
from pgbidir.generating.networks import Networks
from pgbidir.generating.numpy_model import masked
from pgbidir.search import Direction, Hypothesis, Problem, search
from pgbidir.special import START, STOP
from pgbidir.summary import Summary
from pgbidir.text.detokenizer import detokenize
from pgbidir.text.tokenizer import window

_LIKELIEST = 5  # words that are kept of each forced step


class Forced(NamedTuple):
    """The forward decoder's steps through a given summary: one for each token, and one for [STOP]."""

    log_probs: np.ndarray  # [steps]
    attention: np.ndarray  # [steps, S]
    p_gen: np.ndarray  # [steps]
    likeliest: list[list[tuple[str, float]]]  # each step's best words, with their probabilities


class _Source(NamedTuple):
    """An article as the decoders read it."""

    tokens: tuple[str, ...]
    ids: list[int]
    own_ids: dict[str, int]  # the temporary ones, of its unknown words
    copy_mask: np.ndarray | None


class Generator:
    """Takes records to a model's searches, and the results back to words."""

    def __init__(self, networks: Networks) -> None:
        self._networks, self._vocab = networks, networks.vocab
        self._tag_check, self._copy_masks = TagCheck(self._vocab), CopyMasks()

    def write(self, records: Iterable[Record], config: Config) -> Iterator[tuple[Record, Summary]]:
        """Searches for each record's summary, `search_batch_size` at a time."""
        for batch in passage_batches(records, config, config.search_batch_size):
            found = iter(self._search([pair for pair in batch if pair[1].tokens], config))
            for record, passage in batch:
                yield record, next(found) if passage.tokens else Summary()

    def force(self, record: Record, tokens: Sequence[str], config: Config) -> Forced:
        """Feeds `tokens` to the forward decoder, as if it had written them for this record."""
        batch = next(passage_batches([record], config, 1))
        (source,), (direction, *_) = self._encode(batch, config, 1)
        words = (*self._vocab.words, *source.own_ids)
        copyable = source.own_ids if config.pointer_gen else {}
        ids = [copyable.get(token, id) for token, id in zip(tokens, self._vocab.ids(tokens), strict=True)]
        state, steps, likeliest = direction.start, [], []
        for last, id in zip([START, *ids], [*ids, STOP], strict=True):
            table, state, trace = direction.step(np.array([[last]], np.int32), state)
            log_probs = np.maximum(table[0, 0, : len(words)], np.log(np.finfo(np.float32).tiny))
            steps.append((log_probs[id], _copy_attention(trace.attention[0, 0], source), trace.p_gen[0, 0]))
            best = sorted(
                np.argpartition(log_probs, -_LIKELIEST)[-_LIKELIEST:], key=lambda id: -log_probs[id]
            )
            likeliest.append([(words[id], float(np.exp(log_probs[id]))) for id in best])
        log_probs, attention, p_gen = map(np.array, zip(*steps, strict=True))
        return Forced(log_probs.astype(np.float64), attention, p_gen, likeliest)

    def _search(self, batch: Sequence[tuple[Record, Passage]], config: Config) -> list[Summary]:
        if not batch:
            return []
        sources, directions = self._encode(batch, config, config.beam_width)
        if config.grounded:
            read = (
                [one.ids for one in sources],
                [one.tokens for one in sources],
                free_words(self._vocab, config),
            )
            directions = [grounded(one, *read, backward=i == 1) for i, one in enumerate(directions)]
        forward, *backward = directions
        minimums = np.array([_minimum_length(passage, config) for _, passage in batch])
        problem = Problem(forward, next(iter(backward), None), minimums, self._vocab.full_stop)
        summaries = []
        for (record, passage), source, found in zip(batch, sources, search(problem, config), strict=True):
            # Very long tokens can fill the tokenizer's window before the limit is reached.
            cut = passage.cut or (
                not record.tokenized and len(record.article) > window(config.max_enc_steps + 1)
            )
            best, *others = (replace(self._in_words(one, source, record, config), cut=cut) for one in found)
            summaries.append(replace(best, alternatives=tuple(others)))
        return summaries

    def _encode(
        self, batch: Sequence[tuple[Record, Passage]], config: Config, beam_size: int
    ) -> tuple[list[_Source], list[Direction]]:
        sources = [
            _Source(
                tuple(passage.tokens),
                *number_source(passage.tokens, self._vocab.ids(passage.tokens), len(self._vocab)),
                self._copy_masks.of(record, passage.tokens, config),
            )
            for record, passage in batch
        ]
        return sources, self._networks.stepper(len(sources), config.max_enc_steps, beam_size).directions(
            [source.ids for source in sources],
            [self._source_features(passage, config) for _, passage in batch],
            [source.copy_mask for source in sources if source.copy_mask is not None],
        )

    def _source_features(self, passage: Passage, config: Config) -> np.ndarray | None:
        unread = [0] * len(passage.tokens)  # a decoder has no use for its selector's structure
        columns = {name: passage.source_features.get(name, unread) for name in config.source_features}
        for kind in config.tag_kinds:
            columns[kind] = self._vocab.tag_ids(kind, columns[kind])
            self._tag_check.add(kind, columns[kind])
        return np.transpose(list(columns.values())) if columns else None

    def _in_words(self, hypothesis: Hypothesis, source: _Source, record: Record, config: Config) -> Summary:
        known, own = self._vocab.words, tuple(source.own_ids)

        def words(ids: Sequence[int]) -> tuple[str, ...]:
            return tuple(known[id] if id < len(known) else own[id - len(known)] for id in ids)

        tokens = words(hypothesis.ids)
        return Summary(
            summary=readable(tokens, record, config),
            tokens=tokens,
            score=hypothesis.score,
            source=source.tokens,
            log_probs=hypothesis.log_probs,
            attention=_copy_attention(hypothesis.attention, source),
            p_gen=hypothesis.p_gen,
            draft=None if hypothesis.draft is None else words(hypothesis.draft),
            switched=config.pointer == "switch",
        )


def readable(tokens: Sequence[str], record: Record, config: Config) -> str:
    """Joins a summary's tokens, with the case and spacing of the record's article."""
    if record.tokenized:
        return " ".join(tokens)
    return detokenize(tokens, record.article, config.tokenizer, config.max_enc_steps)


def _copy_attention(attention: np.ndarray, source: _Source) -> np.ndarray:
    """Returns the attention [..., S] that copying went by, without its padding."""
    attention = attention[..., : len(source.ids)]
    return attention if source.copy_mask is None else masked(attention, source.copy_mask)


def _minimum_length(passage: Passage, config: Config) -> int:
    relaxed = config.relax_min_dec_steps and not passage.cut
    return min(config.min_dec_steps, len(passage.tokens) // 2) if relaxed else config.min_dec_steps
