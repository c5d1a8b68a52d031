"""Examples in batches. Batch n is a pure function of the seed and n, so resuming needs no iterator state."""

from collections.abc import Iterator

import numpy as np

from pgbidir.config import Config
from pgbidir.data.corpus import Corpus
from pgbidir.data.examples import Batch, Example, make_batch, number_source, with_shortlist
from pgbidir.data.labels import labels_for, number_stems
from pgbidir.data.vocab import TagCheck, Vocab
from pgbidir.registry import MODELS
from pgbidir.selecting.features import OPENS, in_body
from pgbidir.special import BUCKETS, UNK
from pgbidir.text.sentences import split_sentences

# Batches that are sorted by length together: enough to spare padding, few enough to stay random.
_WINDOW = 100


class Dataset:
    def __init__(
        self,
        corpus: Corpus,
        vocab: Vocab,
        config: Config,
        rows: np.ndarray | None = None,
        parts: int = 1,
        own: range | None = None,
    ) -> None:
        """`rows` picks some of the corpus. Each batch is padded to split evenly among `parts` replicas.

        If this process has only its `own` of them, the others' rows are left as filler.
        """
        self.corpus, self.config, self.vocab_size = corpus, config, len(vocab)
        self.rows = np.arange(len(corpus)) if rows is None else rows
        self.ids = np.array(vocab.ids(corpus.words), np.int32)
        self._tag_ids = {kind: np.array(vocab.tag_ids(kind, tags)) for kind, tags in corpus.tags.items()}
        self._tag_check = TagCheck(vocab)
        self._stems = number_stems(corpus.words) if MODELS[config.model].selects else None
        self.buckets = source_buckets(corpus.lengths[self.rows, 0], 4 if config.reads_structure else 2)
        self.target_lengths = np.minimum(corpus.lengths[:, 1] + 1, config.max_dec_steps)  # with [STOP]
        self.steps = int(self.target_lengths[self.rows].max())
        self.batches_per_epoch = -(-len(self.rows) // config.batch_size)
        self.batch_rows = config.batch_size + -config.batch_size % (parts * config.accumulate)
        # As `Batch.part` deals them out: first among the parts that accumulate, and then among replicas.
        replicas = np.arange(self.batch_rows) // config.accumulate % parts
        # A shortlist follows from all the rows, and --debug goes through them all.
        needs_all = own is None or config.uses_shortlist or config.debug
        self._is_own = np.isin(replicas, replicas if needs_all else list(own or ()))
        self._plans: dict[int, list[np.ndarray]] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def example(self, row: int) -> Example:
        source, target = self.corpus.pair(row)
        source_ids, target_ids = self.ids[source].tolist(), self.ids[target].tolist()
        if self.config.pointer_gen or "tf" in self.config.feature_names or self._stems is not None:
            source_ids, temporary = number_source(source.tolist(), source_ids, self.vocab_size)
        if self.config.pointer_gen:
            pairs = zip(target.tolist(), target_ids, strict=True)
            target_ids = [temporary.get(word, id) for word, id in pairs]
        features, labels = self.source_features(row), None
        if self._stems is not None and features is not None:
            sentences = features[:, self.config.source_features.index("sentence")]
            stems, opening = self._stems[source], 0
            if self.config.reads_structure:
                stems = stems * in_body(features[:, 1] % OPENS)  # a summary is not made of headings
                opening = len(split_sentences([self.corpus.words[word] for word in target])[0])
            labels = labels_for(stems, sentences, self._stems[target], opening)
        return Example(source_ids, target_ids, features, labels)

    def source_features(self, row: int) -> np.ndarray | None:
        if not self.config.source_features:
            return None
        source_features = self.corpus.source_features(row)
        for column, name in enumerate(self.config.source_features):
            if name in self._tag_ids:
                source_features[:, column] = self._tag_ids[name][source_features[:, column]]
                self._tag_check.add(name, source_features[:, column].tolist())
        return source_features

    def batch(self, n: int) -> Batch:
        epoch, place = divmod(n, self.batches_per_epoch)
        if epoch not in self._plans:
            self._plans = {epoch: self._shuffled(epoch)}
        batch = self.batch_of(self._plans[epoch][place])
        if self.config.uses_shortlist:
            return with_shortlist(batch, self.config.shortlist, self.vocab_size)
        return batch

    def one_pass(self) -> Iterator[Batch]:
        """Yields each example once. Batches divide by the whole set's counts, so their losses add up."""
        examples, tokens = np.float32(len(self)), np.float32(self.target_lengths[self.rows].sum())
        for rows in self._by_length(self.rows):
            yield self.batch_of(rows)._replace(examples=examples, tokens=tokens)

    def batch_of(self, rows: np.ndarray) -> Batch:
        positions = self.buckets[self._bucket(rows).max()]
        filler = self.example(rows[0])
        examples = [self.example(row) if i and self._is_own[i] else filler for i, row in enumerate(rows)]
        batch = make_batch(examples, self.batch_rows, positions, self.steps)
        return batch._replace(tokens=np.float32(self.target_lengths[rows].sum()))

    def unknown_share(self) -> float:
        """Estimates the share of article words that the vocabulary lacks, from a sample."""
        words = np.concatenate([self.corpus.pair(row)[0] for row in self.rows[:500]])
        return float(np.mean(self.ids[words] == UNK))

    def _shuffled(self, epoch: int) -> list[np.ndarray]:
        random = np.random.default_rng([self.config.seed, epoch])
        windows = _split(random.permutation(self.rows), _WINDOW * self.config.batch_size)
        batches = [rows for window in windows for rows in self._by_length(window)]
        return [batches[i] for i in random.permutation(len(batches))]

    def _by_length(self, rows: np.ndarray) -> list[np.ndarray]:
        order = np.lexsort((self.target_lengths[rows], self._bucket(rows)))
        return _split(rows[order], self.config.batch_size)

    def _bucket(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.buckets, self.corpus.lengths[rows, 0])


def source_buckets(lengths: np.ndarray, halvings: int = 2) -> list[int]:
    """Returns the widths that articles are padded to: the longest, and so many halvings of it if they pay.

    Each width costs a compilation, so it must serve a twentieth of the articles.
    """
    longest = int(lengths.max())
    buckets: list[int] = []
    for width in (longest >> times for times in range(halvings, 0, -1)):
        served = np.mean((lengths <= width) & (lengths > max(buckets, default=0)))
        if width >= 32 and served >= 0.05:
            buckets.append(width)
    return [*buckets, longest]


def _split(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def frequency_tables(dataset: Dataset) -> dict[str, np.ndarray]:
    """Returns the tables behind the TF and IDF features, by their weights' names.

    They follow from the articles as far as the model reads them. Buckets are equally wide on a log scale.
    """
    names = dataset.config.feature_names
    if not {"tf", "idf"} & set(names):
        return {}
    holding = np.zeros(len(dataset.corpus.words))  # the articles that hold each word
    least, most = 1.0, 0.0  # of a word's shares of an article
    for row in dataset.rows.tolist():
        source, _ = dataset.corpus.pair(row)
        words, counts = np.unique(source, return_counts=True)
        holding[words] += 1
        least, most = min(least, counts.min() / len(source)), max(most, counts.max() / len(source))

    rarity = np.log(len(dataset) / np.maximum(holding, 1)) / np.log(max(len(dataset), 2))  # 0 to 1
    idf_buckets = np.full(dataset.vocab_size, BUCKETS - 1, np.float32)
    idf_buckets[dataset.ids] = np.minimum(np.floor(BUCKETS * rarity), BUCKETS - 1)
    idf_buckets[UNK] = BUCKETS - 1
    tables = {
        "tf": ("features/tf_edges", np.geomspace(least, most, BUCKETS + 1, dtype=np.float32)[1:-1]),
        "idf": ("features/idf_buckets", idf_buckets),
    }
    return dict(tables[name] for name in tables if name in names)
