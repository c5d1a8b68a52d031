import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgbidir.config import Config
from pgbidir.data.corpus import load_corpus
from pgbidir.data.dataset import Dataset, source_buckets
from pgbidir.data.examples import Example, make_batch, with_shortlist
from pgbidir.data.vocab import Vocab
from pgbidir.special import PAD, STOP, UNK


def dataset_of(folder, pairs, words, **settings):
    path = folder / "pairs.jsonl"
    path.write_text("".join(json.dumps({"article": a, "summary": s}) + "\n" for a, s in pairs))
    config = Config.create(tokenized=True, tokenizer="whitespace", **settings)
    return Dataset(load_corpus(str(path), "", config, folder / "cache"), Vocab(words), config)


@pytest.mark.parametrize(
    ("pointer", "expected"),
    [
        (True, Example([6, 4, 7, 6, 8], [7, 5, UNK, UNK, 8])),
        (False, Example([0, 4, 0, 0, 0], [0, 5, 0, 0, 0])),
    ],
)
def test_unknown_words_are_numbered_by_first_use_within_the_cut(tmp_path, pointer, expected):
    pairs = [("zed a yon zed [STOP] late", "yon b late never [STOP]")]
    assert dataset_of(tmp_path, pairs, "ab", max_enc_steps=5, pointer_gen=pointer).example(0) == expected


@pytest.mark.parametrize(
    ("words", "forward", "backward"),
    [
        ([5, 6], [5, 6, STOP, PAD], [6, 5, STOP, PAD]),
        ([5, 6, 7], [5, 6, 7, STOP], [7, 6, 5, STOP]),
        ([5, 6, 7, 8, 9], [5, 6, 7, 8], [7, 6, 5, STOP]),
    ],
)
def test_targets_in_both_directions(words, forward, backward):
    batch = make_batch([Example([4], words)], rows=2, positions=3, steps=4)
    assert batch.targets[0].tolist() == [forward, backward]
    assert batch.target_lengths.tolist() == [min(len(words) + 1, 4), 0]


@pytest.fixture
def numbered(tmp_path):
    """203 examples of many lengths, each known by its first word."""
    random = np.random.default_rng(0)
    pairs = [(f"{i} " * random.integers(1, 200), "0 " * random.integers(1, 30)) for i in range(203)]
    return lambda **settings: dataset_of(tmp_path, pairs, map(str, range(203)), batch_size=8, **settings)


def members(batch):
    return (batch.source[batch.target_lengths > 0, 0] - 4).tolist()


def test_each_epoch_holds_every_example_once_in_a_new_order(numbered):
    dataset = numbered()
    first, second = (
        [i for n in range(26) for i in members(dataset.batch(26 * epoch + n))] for epoch in (0, 1)
    )
    assert sorted(first) == sorted(second) == list(range(203))
    assert first != second
    assert sorted(i for batch in dataset.one_pass() for i in members(batch)) == list(range(203))


def test_a_batch_depends_on_the_seed_and_its_number_alone(numbered):
    in_order = [members(batch) for batch in map(numbered().batch, range(60))]
    fresh = numbered()
    assert [members(fresh.batch(n)) for n in (59, 3, 30)] == [in_order[n] for n in (59, 3, 30)]
    assert members(numbered(seed=1).batch(3)) != in_order[3]


def test_batches_come_in_few_shapes_with_little_padding(numbered):
    batches = list(map(numbered().batch, range(26)))
    assert len({(batch.source.shape, batch.targets.shape) for batch in batches}) == 3
    steps_run = sum(8 * batch.target_lengths.max() for batch in batches)
    assert sum(batch.tokens for batch in batches) > 0.8 * steps_run  # a random order gives 0.6


def test_a_width_that_few_articles_need_gets_no_bucket():
    assert source_buckets(np.array([400] * 97 + [90] * 3)) == [400]
    assert source_buckets(np.array([400] * 94 + [90] * 3 + [150] * 3)) == [200, 400]


ids = st.lists(st.integers(4, 45), min_size=1, max_size=8)


@given(st.lists(st.tuples(ids, ids), min_size=1, max_size=4), st.integers(1, 39))
def test_a_shortlist_is_the_sources_topped_up_and_the_targets(pairs, size):
    batch = with_shortlist(make_batch([Example(*pair) for pair in pairs], 4, 8, 9), size, vocab_size=40)
    expected = {0, 1, 2, 3} | {id for source, _ in pairs for id in source if id < 40}
    expected |= set([id for id in range(40) if id not in expected][: max(0, size - len(expected))])
    expected |= {id for _, target in pairs for id in target if id < 40}
    assert batch.shortlist[: len(expected)].tolist() == sorted(expected)
    assert set(batch.shortlist[len(expected) :]) <= {40}
    assert len(batch.shortlist) <= 40


@pytest.mark.parametrize("accumulate", [1, 2])
def test_a_worker_builds_only_its_own_replicas_rows(tmp_path, monkeypatch, accumulate):
    pairs = [("a " * n + "b", "b " * n) for n in range(1, 16)]
    whole = dataset_of(tmp_path, pairs, "ab", batch_size=15, accumulate=accumulate)
    everyone, second = (
        Dataset(whole.corpus, Vocab("ab"), whole.config, None, 4, own) for own in (None, range(2, 4))
    )
    built, build = [], second.example
    monkeypatch.setattr(second, "example", lambda row: built.append(row) or build(row))
    batches = everyone.batch(0), second.batch(0)
    assert len(built) <= 9
    for part, replica in np.ndindex(accumulate, 2):
        np.testing.assert_equal(*(tuple(one.part(part, accumulate).part(2 + replica, 4)) for one in batches))
