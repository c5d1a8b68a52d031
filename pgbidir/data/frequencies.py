"""The tables behind the TF and IDF features, from the training articles as far as the model reads them."""

import numpy as np

from pgbidir.data.dataset import Dataset
from pgbidir.special import BUCKETS, UNK


def frequency_tables(dataset: Dataset) -> dict[str, np.ndarray]:
    """Returns the config's tables, by their weights' names. Buckets are equally wide on a log scale."""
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
