"""ROUGE-1, ROUGE-2 and summary-level ROUGE-L, equal to ROUGE-1.5.5 run through pyrouge's defaults.

A summary is a string with one sentence a line. We differ in counting the words of other scripts, and the
words after a "<", which pyrouge loses by putting them into HTML unescaped.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import regex

from pgbidir.metrics.stemming import stem
from pgbidir.text.tokenizer import ngrams

METRICS = ("rouge1", "rouge2", "rougeL")

Sentences = Sequence[Sequence[str]]

# The Perl script's words are runs of ASCII letters and digits, so it reads "café" as "caf" and sees no
# Russian at all. Latin letters, punctuation and symbols keep its rule; other scripts add words.
UNSPACED = r"[\p{L}&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]]"
_SPACED = r"[[\p{L}\p{Nd}]--[\p{Latin}\p{Common}]]"
_WORD = regex.compile(
    "|".join(
        [
            "[A-Za-z0-9]+",
            # No spaces mark the words, so each character is one.
            UNSPACED + r"\p{M}*",
            # A lone Greek letter is a symbol, as in "ε-greedy".
            r"(?!\p{Greek}(?![\p{Greek}\p{M}]))" + f"(?:[{_SPACED}--{UNSPACED}]" + r"\p{M}*)+",
        ]
    ),
    regex.VERSION1,
)
_SENTENCE_END = regex.compile(r"\n|<[qn]>|</?[st]>")
_ACCENT = regex.compile(r"[\p{Latin}--\p{ASCII}]|[A-Za-z]\p{M}", regex.VERSION1)


class Score(NamedTuple):
    """Precision, recall and F1, each from 0 to 1."""

    precision: float
    recall: float
    f1: float


def score(prediction: str, references: Sequence[str], max_bytes: int = 0) -> dict[str, Score]:
    """Scores one summary on each of METRICS. `max_bytes` cuts both sides, as the Perl script's -b does."""
    texts = [prediction, *references]
    predicted, *wanted = counted = [tokenize(text, max_bytes) for text in texts]
    lines = [tokenize(text, max_bytes, by_line=True) for text in texts] if max_bytes else counted
    return {
        "rouge1": _ngram_score(predicted, wanted, 1),
        "rouge2": _ngram_score(predicted, wanted, 2),
        "rougeL": _lcs_score(lines, counted),
    }


def tokenize(summary: str, max_bytes: int = 0, by_line: bool = False) -> list[list[str]]:
    """Gives the stemmed words of each sentence."""
    lines = _SENTENCE_END.split(summary)
    kept = _within(lines, max_bytes, by_line) if max_bytes else lines
    return [[_normal_form(word) for word in _WORD.findall(line)] for line in kept]


def _within(lines: Sequence[str], room: int, by_line: bool) -> Iterator[str]:
    """Cuts lines to `room` bytes in all, or with `by_line` each to `room`, as the script does for the LCS."""
    for line in lines:
        encoded = line.encode(errors="replace")
        yield encoded[:room].decode(errors="ignore")
        if len(encoded) >= room:
            return
        room -= 0 if by_line else len(encoded)


def has_other_scripts(summary: str) -> bool:
    """Tells whether the summary has words that the Perl script cannot see."""
    return not summary.isascii() and not all(word.isascii() for word in chain(*tokenize(summary)))


def accented_share(summary: str) -> float:
    """Gives the share of words that the Perl script's rule breaks apart, as "café" is cut to "caf"."""
    words = [] if summary.isascii() else summary.split()
    return sum(bool(_ACCENT.search(word)) for word in words) / max(len(words), 1)


@lru_cache(maxsize=1 << 17)
def _normal_form(word: str) -> str:
    return stem(word.lower()) if word.isascii() else unicodedata.normalize("NFC", word.casefold())


def _pool(hits: Sequence[int], predicted_size: int, reference_sizes: Sequence[int]) -> Score:
    """Adds up the counts over the references, as the Perl script does; rouge-score would take the best."""
    if not any(hits):
        return Score(0.0, 0.0, 0.0)
    precision = sum(hits) / (predicted_size * len(hits))
    recall = sum(hits) / sum(reference_sizes)
    return Score(precision, recall, 2 * precision * recall / (precision + recall))


def _ngram_score(predicted: Sentences, references: Sequence[Sentences], n: int) -> Score:
    ours, *theirs = (Counter(ngrams(list(chain(*text)), n)) for text in (predicted, *references))
    return _pool([(ours & each).total() for each in theirs], ours.total(), [each.total() for each in theirs])


def _lcs_score(lines: Sequence[Sentences], counted: Sequence[Sentences]) -> Score:
    """Scores the union LCS of Lin (2004), crediting no word more often than it is `counted` on either side.

    Both list the prediction and then the references. They differ only under a byte limit.
    """
    (predicted, *references), (ours, *theirs) = lines, (Counter(chain(*text)) for text in counted)
    pairs = zip(references, theirs, strict=True)
    hits = [(_lcs_words(predicted, reference) & ours & words).total() for reference, words in pairs]
    return _pool(hits, ours.total(), [sum(map(len, reference)) for reference in references])


def _lcs_words(predicted: Sentences, reference: Sentences) -> Counter[str]:
    matched: Counter[str] = Counter()
    for sentence in reference:
        positions = {position for other in predicted for position in _lcs_positions(sentence, other)}
        matched.update(sentence[position] for position in positions)
    return matched


def _lcs_positions(reference: Sequence[str], predicted: Sequence[str]) -> list[int]:
    """Finds in `reference` the same longest common subsequence that rouge-score and Perl pick."""
    columns = _lcs_columns(reference, predicted)
    positions = []
    i, j = len(reference) - 1, len(predicted) - 1
    while i >= 0 and j >= 0:
        if reference[i] == predicted[j]:
            positions.append(i)
            i, j = i - 1, j - 1
        elif columns[j] >> i & 1:
            i -= 1
        else:
            j -= 1
    return positions


def _lcs_columns(reference: Sequence[str], predicted: Sequence[str]) -> list[int]:
    """Returns the LCS table with one integer a column, since filling it cell by cell is too slow.

    Bit i of column j is set if reference[i] adds nothing to the LCS of reference[:i] and predicted[:j+1].
    """
    places: dict[str, int] = {}
    for i, word in enumerate(reference):
        places[word] = places.get(word, 0) | 1 << i
    column = (1 << len(reference)) - 1
    columns = []
    for word in predicted:
        matches = column & places.get(word, 0)
        column = (column + matches) | (column - matches)
        columns.append(column)
    return columns
