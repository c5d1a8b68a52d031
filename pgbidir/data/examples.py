"""Ids as the model takes them."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pgbidir.special import PAD, SPECIAL_WORDS, STOP, UNK

Word = TypeVar("Word", bound=Hashable)


class Example(NamedTuple):
    """Ids from V up are temporary: the article's unknown words, in order of first use."""

    source: list[int]
    target: list[int]  # no [STOP]
    source_features: np.ndarray | None = None  # [len(source), F], if the model has any
    labels: np.ndarray | None = None  # [len(source), len(LABELS)], if the model selects


class Batch(NamedTuple):
    """NumPy arrays, or tensors once it has passed through tf.data."""

    source: Any  # [B, S]
    source_lengths: Any  # [B] at least 1
    source_features: Any  # [B, S, F] each word's sentence and tag ids, as the config lists them
    targets: Any  # [B, 2, T] for the forward and the backward decoder
    target_lengths: Any  # [B] 0 in a row that only pads the batch
    labels: Any  # [B, S, len(LABELS)] what a selector learns of each word; 0 wide for other models
    examples: Any  # [] what the losses divide by: real rows, and their target tokens
    tokens: Any  # []
    shortlist: Any  # [L] the words that the softmax runs over, rising and padded with V; [0] for all

    def part(self, index: int, parts: int) -> "Batch":
        """Returns an equal share of the rows, with the whole batch's counts, so that gradients add up."""
        *arrays, examples, tokens, shortlist = self
        return Batch._make([*(array[index::parts] for array in arrays), examples, tokens, shortlist])


def number_source(
    words: Sequence[Word], ids: Sequence[int], vocab_size: int
) -> tuple[list[int], dict[Word, int]]:
    """Gives each [UNK] in `ids` its word's temporary id. Returns the ids, and the temporary ones by word."""
    temporary: dict[Word, int] = {}
    source = [
        temporary.setdefault(word, vocab_size + len(temporary)) if id == UNK else id
        for word, id in zip(words, ids, strict=True)
    ]
    return source, temporary


def pad_sources(
    sources: Sequence[Sequence[int]], source_features: Sequence[np.ndarray | None], rows: int, positions: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns ids [rows, positions], lengths [rows] and source features [rows, positions, F].

    A spare row holds one [PAD], for attention to rest on.
    """
    ids, lengths = np.full((rows, positions), PAD, np.int32), np.ones(rows, np.int32)
    for row, source in enumerate(sources):
        ids[row, : len(source)], lengths[row] = source, len(source)
    return ids, lengths, _pad_columns(source_features, rows, positions, np.int32)


def _pad_columns(arrays: Sequence[np.ndarray | None], rows: int, positions: int, dtype: type) -> np.ndarray:
    padded: np.ndarray = np.zeros((rows, positions, 0 if arrays[0] is None else arrays[0].shape[1]), dtype)
    for row, own in enumerate(arrays):
        if own is not None:
            padded[row, : len(own)] = own
    return padded


def make_batch(examples: Sequence[Example], rows: int, positions: int, steps: int) -> Batch:
    """Pads examples. A summary of `steps` words or more gets no [STOP] forward, and loses a word backward."""
    targets, lengths = np.full((rows, 2, steps), PAD, np.int32), np.zeros(rows, np.int32)
    for row, words in enumerate(example.target for example in examples):
        forward, backward = [*words, STOP][:steps], [*reversed(words[: steps - 1]), STOP]
        targets[row, :, : len(forward)], lengths[row] = (forward, backward), len(forward)
    sources, _, source_features, labels = zip(*examples, strict=True)
    padded = pad_sources(sources, source_features, rows, positions)
    counts = np.float32(len(examples)), np.float32(lengths.sum())
    labelled = _pad_columns(labels, rows, positions, np.float32)
    return Batch(*padded, targets, lengths, labelled, *counts, shortlist=np.zeros(0, np.int32))


def with_shortlist(batch: Batch, size: int, vocab_size: int) -> Batch:
    """Lists the batch's source words, topped up to `size` with the commonest, and its targets."""
    chosen = np.zeros(vocab_size + batch.source.shape[1], bool)
    chosen[: len(SPECIAL_WORDS)] = chosen[batch.source] = True
    known = chosen[:vocab_size]  # a view, without the temporary ids
    known[np.flatnonzero(~known)[: max(0, size - known.sum())]] = True  # ids run commonest first
    chosen[batch.targets] = True
    ids = np.flatnonzero(known).astype(np.int32)
    # Each width costs a compilation. The first leaves room for the targets, and nearly always serves.
    width = size + size // 2
    while width < len(ids):
        width *= 2
    padded = np.pad(ids, (0, min(width, vocab_size) - len(ids)), constant_values=vocab_size)
    return batch._replace(shortlist=padded)
