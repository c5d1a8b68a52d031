"""What a data set knows of its articles' words, beside their ids."""

import json

import numpy as np
import pytest

from pgbidir import Config, UserError
from pgbidir.data.corpus import load_corpus
from pgbidir.data.dataset import Dataset, frequency_tables
from pgbidir.data.vocab import Vocab
from pgbidir.special import UNK


def dataset_of(folder, rows, vocab, **settings):
    path, config = folder / "pairs.jsonl", Config(tokenized=True, tokenizer="ptb", batch_size=2, **settings)
    path.write_text("".join(json.dumps({"summary": "a"} | row) + "\n" for row in rows))
    return Dataset(load_corpus(str(path), "", config, folder / "cache"), vocab, config)


def test_source_features_reach_the_batch_and_stay_out_of_the_word_counts(tmp_path):
    rows = [{"article": "a . b", "pos": "N P new"}, {"article": "b", "pos": "P"}]
    dataset = dataset_of(tmp_path, rows, Vocab("ab", {"pos": "PN"}), attention="hierarchical", features="pos")
    assert dataset.batch_of(np.arange(2)).source_features.tolist() == [
        [[0, 2], [0, 1], [1, 0]],
        [[0, 1], [0, 0], [0, 0]],
    ]
    assert dict(zip(dataset.corpus.words, dataset.corpus.counts(), strict=True)) == {"a": 3, ".": 1, "b": 2}


def test_tags_of_another_set_draw_one_warning_unless_they_are_added(tmp_path, caplog):
    rows, vocab = [{"article": "a a a a a", "pos": "X Y X Y N"}] * 2, Vocab("a", {"pos": "PN"})
    dataset = dataset_of(tmp_path, rows, vocab, features="pos")
    dataset.batch(0)
    assert caplog.text.count("most pos tags of an article are new to the model") == 1
    assert vocab.with_tags(dataset.corpus.tags).tags == {"pos": tuple("PNXY")}


def test_too_many_tags_are_refused(tmp_path):
    rows = [{"article": "a", "ner": f"tag{i}"} for i in range(300)]
    with pytest.raises(
        UserError, match=r"pairs.jsonl:256: .* over 255 different ner tags: check --ner_field"
    ):
        dataset_of(tmp_path, rows, Vocab("a"), features="ner")


def test_buckets_are_even_steps_in_log_frequency(tmp_path):
    rows = [
        {"article": "a a a b"},
        {"article": "a b c d"},
        *[{"article": "a b"}] * 2,
        *[{"article": "a e"}] * 4,
    ]
    tables = frequency_tables(dataset_of(tmp_path, rows, Vocab("abcz"), features="tf,idf"))
    # In 8, 4, 1 and none of the 8 articles; log(8 / 4) is a third of log 8.
    assert tables["features/idf_buckets"][[4, 5, 6, 7, UNK]].tolist() == [0, 50 // 3, 49, 49, 49]
    np.testing.assert_allclose(tables["features/tf_edges"], 0.25 * 3 ** (np.arange(1, 50) / 50), rtol=1e-6)
