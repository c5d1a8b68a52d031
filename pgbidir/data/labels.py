"""What a selector learns from a reference: which words and bigrams it has, and which sentences match it best.

Words are compared as ROUGE compares them, by their stems and without punctuation.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from pgbidir.metrics import rouge

LABELS = (
    "word",  # 1 if the reference has this word
    "repeat",  # 1 if it has the word twice or more
    "bigram",  # 1 if it has the word before, and then this one
    "oracle",  # 1 if the greedy oracle takes this word's sentence
    "rouge",  # that sentence's own ROUGE-1 + ROUGE-2 F1
    "point",  # the same against the reference's first sentence alone
)
ORACLE_SENTENCES = 3  # the most that the oracle takes


def number_stems(words: Iterable[str]) -> np.ndarray:
    """Numbers words from 1, so that those with one stem have one number. Punctuation gets 0."""
    numbers = {"": 0}
    stems = (" ".join(rouge.tokenize(word)[0]) for word in words)
    return np.array([numbers.setdefault(stem, len(numbers)) for stem in stems], np.int64)


def labels_for(
    source: np.ndarray, sentences: np.ndarray, reference: np.ndarray, opening: int = 0
) -> np.ndarray:
    """Returns [S, len(LABELS)] from an article's stems and sentence numbers [S], and a reference's stems.

    The first `opening` of those are its first sentence. With none, "point" is left at 0.
    """
    point = labels_for(source, sentences, reference[:opening])[:, LABELS.index("rouge")] if opening else 0
    is_word, slots = source > 0, sentences[-1] + 1
    words, numbers, reference = source[is_word], sentences[is_word], reference[reference > 0]
    word_counts, word_table, word_room = _matches(words, numbers, slots, reference)
    bigram_counts, bigram_table, bigram_room = _matches(_pairs(words), numbers, slots, _pairs(reference)[1:])
    lengths = np.bincount(numbers, minlength=slots)
    taken, alone = _greedy([(word_table, word_room), (bigram_table, bigram_room)], lengths)
    labels = np.zeros((len(source), len(LABELS)), np.float32)
    labels[is_word, :3] = np.column_stack([word_counts > 0, word_counts > 1, bigram_counts > 0])
    labels[:, 3], labels[:, 4], labels[:, 5] = taken[sentences], alone[sentences], point
    return labels


def oracle(sentences: Sequence[Sequence[str]], reference: Sequence[str]) -> list[int]:
    """Returns the numbers, rising, of the sentences that the greedy oracle takes for a reference's tokens."""
    numbers = np.repeat(np.arange(len(sentences)), [len(sentence) for sentence in sentences])
    if not len(numbers):
        return []
    stems = number_stems([*(token for sentence in sentences for token in sentence), *reference])
    labels = labels_for(stems[: len(numbers)], numbers, stems[len(numbers) :])
    return np.unique(numbers[labels[:, LABELS.index("oracle")] > 0]).tolist()


def _pairs(stems: np.ndarray) -> np.ndarray:
    """Numbers each stem together with the one before it."""
    pairs = stems.copy()
    pairs[1:] += stems[:-1] << 32
    return pairs


def _matches(grams: np.ndarray, sentences: np.ndarray, slots: int, wanted: np.ndarray) -> list[np.ndarray]:
    """Counts the reference's G distinct grams: at each of `grams`, in each sentence [M, G], and in it [G]."""
    # A last gram that nothing matches gives the others a column to fall in.
    known, room = np.unique(np.append(wanted, np.iinfo(np.int64).max), return_counts=True)
    room[-1] = 0
    columns = np.searchsorted(known, grams)
    columns[known[columns] != grams] = len(known) - 1
    table = np.bincount(sentences * len(known) + columns, minlength=slots * len(known))
    return [room[columns], table.reshape(slots, -1), room]


def _greedy(tables: list[tuple[np.ndarray, np.ndarray]], lengths: np.ndarray) -> list[np.ndarray]:
    """Adds sentences while ROUGE-1 + ROUGE-2 F1 rises. Returns those taken [M], and each one's own sum."""

    def scores_with(taken: np.ndarray) -> np.ndarray:
        sizes = np.maximum(lengths + taken @ lengths, 1)
        ones, twos = (
            np.minimum(table + taken @ table, room).sum(axis=1) / (sizes + room.sum())
            for table, room in tables
        )
        return 2 * (ones + twos) * (1 - taken)

    taken, best = np.zeros(len(lengths), int), 0.0
    alone = scores_with(taken)
    for step in range(ORACLE_SENTENCES):
        scores = scores_with(taken) if step else alone
        if scores.max() <= best:
            break
        taken[scores.argmax()], best = 1, scores.max()
    return [taken, alone]
