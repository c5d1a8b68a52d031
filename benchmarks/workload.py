"""The examples that every system is given, written once in the forms that they read."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, cycle, islice
from pathlib import Path

from benchmarks.drivers.protocol import ARTICLES, EXAMPLES, SUMMARIES, VOCAB
from benchmarks.sizes import Size
from pgbidir.config import Config
from pgbidir.data.texts import tokens_of
from pgbidir.data.vocab import Vocab, as_vocab_file
from pgbidir.documents import read_corpus, write_bin
from pgbidir.errors import UserError
from pgbidir.special import SPECIAL_WORDS

Pair = tuple[list[str], list[str]]  # an article's tokens and its summary's

_POOL = 100  # batches' worth of examples to choose from: as many as training sorts together


class Workload:
    def __init__(self, data_path: str, vocab_path: Path, size: Size, folder: Path) -> None:
        self.data_path, self.size, self.folder = data_path, size, folder
        self.config = Config.create(**size.settings)
        self.vocab_path = folder / VOCAB
        self._write_vocab(vocab_path)
        self.examples = self._full_length_examples()
        self.examples_path = self._write(EXAMPLES, self.examples)
        for side, name in enumerate((ARTICLES, SUMMARIES)):
            text = "".join(" ".join(pair[side]) + "\n" for pair in self.examples)
            (folder / name).write_text(text, encoding="utf-8")

    def batches(self, count: int) -> list[list[int]]:
        return typical_batches([len(summary) for _, summary in self.examples], self.config.batch_size, count)

    def lengths(self, rows: Iterable[int]) -> list[tuple[int, int]]:
        """Source and target tokens, the latter with [STOP]."""
        return [(len(self.examples[row][0]), len(self.examples[row][1]) + 1) for row in rows]

    def lengthened(self, rows: Iterable[int], tokens: int) -> str:
        """A file of these examples, each article followed by the next ones until it has `tokens`."""
        articles = [article for article, _ in self.examples]
        pairs = (
            (list(islice(chain.from_iterable(cycle(articles[row:])), tokens)), self.examples[row][1])
            for row in rows
        )
        return self._write("lengthened.bin", pairs)

    @cached_property
    def whole(self) -> str:
        """A file of the corpus, uncut."""
        return self._write("whole.bin", self._pairs())

    @cached_property
    def tenth(self) -> str:
        return self._write("tenth.bin", islice(self._pairs(), 0, None, 10))

    def _pairs(self) -> Iterator[Pair]:
        for record in islice(read_corpus(self.data_path, self.config), self.size.records):
            texts = record.article, next(iter(record.references), "")
            article, summary = (tokens_of(text, record.tokenized, "ptb") for text in texts)
            if article and summary:
                yield article, summary

    def _full_length_examples(self) -> list[Pair]:
        """Only articles that fill `max_enc_steps`, so that no system gains or loses by padding them."""
        config = self.config
        # Room is left for [STOP], which the systems treat differently in a summary that is too long.
        cut = ((a[: config.max_enc_steps], s[: config.max_dec_steps - 1]) for a, s in self._pairs())
        fit = (pair for pair in cut if len(pair[0]) == config.max_enc_steps and _split_alike(chain(*pair)))
        examples = list(islice(fit, _POOL * config.batch_size))
        if len(examples) < (needed := max(config.batch_size, *self.size.decode_batches)):
            raise UserError(
                f"{self.data_path}: has {len(examples)} examples with {config.max_enc_steps} source tokens "
                f"or more, and {needed} are needed: use a corpus of longer articles, or --size=tiny"
            )
        return examples

    def _write_vocab(self, path: Path) -> None:
        needed = self.config.vocab_size - len(SPECIAL_WORDS)
        words = [word for word in Vocab.read(path).words[len(SPECIAL_WORDS) :] if _split_alike([word])]
        if len(words) < needed:
            raise UserError(f"{path}: has {len(words):,} words, and {needed:,} are needed: use a larger one")
        counts = ((word, needed - rank) for rank, word in enumerate(words[:needed]))
        self.vocab_path.write_text(as_vocab_file(counts), encoding="utf-8")

    def _write(self, name: str, pairs: Iterable[Pair]) -> str:
        write_bin(
            self.folder / name, ((" ".join(article), [" ".join(summary)]) for article, summary in pairs)
        )
        return str(self.folder / name)


def typical_batches(lengths: Sequence[int], batch_size: int, count: int) -> list[list[int]]:
    """Rows of like summary length, as training groups them, from evenly spaced quantiles of that length.

    The middle ones come first, so that a system that is given only a few still gets typical ones.
    """
    rows = sorted(range(len(lengths)), key=lengths.__getitem__)
    quantiles = sorted(range(count), key=lambda i: abs(2 * i + 1 - count))
    starts = [(len(rows) - batch_size) * (2 * i + 1) // (2 * count) for i in quantiles]
    return [rows[start : start + batch_size] for start in starts]


def _split_alike(words: Iterable[str]) -> bool:
    """The peers split a word at a no-break space, and pgbidir does not."""
    return all(word.split() == [word] for word in words)
