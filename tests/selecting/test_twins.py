"""`selecting` gives the same in NumPy and in a TensorFlow graph, whatever the padding and the neighbours."""

import numpy as np
import pytest
import tensorflow as tf

from pgbidir import Config
from pgbidir.checkpoint.restore import new_model
from pgbidir.layers import arrays as graph_arrays
from pgbidir.selecting import arrays, network
from pgbidir.selecting.features import ASIDE, HEADING, ITEM, OPENS, QUERY, TEXT, TITLE, Features, Tokens
from pgbidir.selecting.search import search
from tests import random_selectors
from tests.selecting.test_search import members, problem

V = 400
SMALL = {"model": "selector", "vocab_size": V, "emb_dim": 6, "selector_dim": 8}
LAYOUTS = [[1], [7, 1, 12, 5, 9], [3] * 130, [1], [30], [45] * 60, [2, 6], [4, 3, 9, 2, 8, 8]]


def article(sizes, seed, structure):
    """Returns a batch of one, with repeats, unknown words, and perhaps a query and headings."""
    draw, sentences = np.random.default_rng(seed), arrays.arange(len(sizes)).repeat(sizes)
    ids = draw.choice([*draw.integers(4, V, 25), V, V + min(len(sentences) - 1, 1)], len(sentences)).astype(
        np.int32
    )
    tokens = Tokens(ids[None], ids[None] >= 0, sentences[None], len(sizes))
    kinds = draw.choice([TEXT, TEXT, TEXT, HEADING, ITEM, ASIDE], len(sizes))
    kinds[:2] = [QUERY if seed % 2 else TITLE, TITLE if seed % 2 else TEXT][: len(sizes)]
    kinds[-1] = TEXT
    blocks = (kinds + OPENS * draw.integers(2, size=len(sizes)))[sentences].astype(np.int32)
    stems = np.unique(ids // 3, return_inverse=True)[1].astype(np.int32)
    return tokens._replace(blocks=blocks[None], stems=stems[None]) if structure else tokens


def padded(articles, spare):
    """Returns a Keras model's arguments. The padding has values that would show if they were read."""
    sources = [one.as_sources(arrays) for one in articles]
    lengths = np.concatenate([length for _, length, _ in sources])
    ids = np.full((len(sources), lengths.max() + spare), 5, np.int32)
    columns = np.ones((*ids.shape, sources[0][2].shape[-1]), np.int32)
    for row, (own_ids, (length,), own_columns) in enumerate(sources):
        ids[row, :length], columns[row, :length] = own_ids[0], own_columns[0]
    return ids, lengths, columns


def in_a_graph(function, *arguments):
    """Runs the function as an export does: in a graph that knows no length."""
    specs = [tf.TensorSpec([None, None, *one.shape[2:]][: one.ndim], tf.int32) for one in arguments]
    return tf.function(function, input_signature=specs, autograph=False)(*arguments)


def all_features(xp, tokens):
    features = Features(xp, tokens, V)
    return [features.of_words(), features.of_sentences(), *features.of_structure()[:2]]


def test_the_features_are_the_same():
    def of_batch(ids, lengths, columns):
        mask, (sentences, blocks, stems) = (
            tf.sequence_mask(lengths, tf.shape(ids)[1]),
            tf.unstack(columns, axis=2),
        )
        return all_features(graph_arrays, Tokens(ids, mask, sentences, 140, blocks, stems))

    articles = [article(sizes, seed, True) for seed, sizes in enumerate(LAYOUTS)]
    together = in_a_graph(of_batch, *padded(articles, spare=3))
    for row, one in enumerate(articles):
        for ours, theirs in zip(all_features(arrays, one), together, strict=True):
            np.testing.assert_allclose(ours[0], theirs[row, : ours.shape[1]], atol=1e-4)
    assert all(np.asarray(one).any(axis=(0, 1)).all() for one in together)  # each feature has been tried


@pytest.mark.parametrize("structure", [False, True])
@pytest.mark.parametrize("linear", [False, True])
def test_the_scores_are_the_same(linear, structure):
    config = Config(structure=structure, linear_selector=linear, **SMALL)
    model, weights = new_model(config), random_selectors.weights(config)
    assert model.values().keys() == {f"selector/{name}" for name in weights}
    model.assign({f"selector/{name}": one for name, one in weights.items()})
    articles = [article(sizes, seed, structure) for seed, sizes in enumerate(LAYOUTS)]
    together = in_a_graph(model.score_sentences, *padded(articles, spare=3))
    for row, one in enumerate(articles):
        alone = network.score(arrays, weights, config, one)
        assert (alone.sentences.shape, alone.words.shape) == ((1, one.slots), one.ids.shape)
        for name in ("sentences", "points", "words", "repeats", "bigrams"):
            ours, theirs = getattr(alone, name)[0], getattr(together, name)[row]
            np.testing.assert_allclose(ours, theirs[: len(ours)], atol=2e-4)
        assert not together.sentences[row, one.slots :].numpy().any()
        assert not alone.sentences[~Features(arrays, one, V).is_body].any()


def test_a_selector_that_gains_structure_scores_plain_text_as_it_did():
    plain, config = Config(**SMALL), Config(structure=True, **SMALL)
    weights, tokens = random_selectors.weights(plain), article([7, 1, 12, 5, 9], 0, True)
    fresh = {name.removeprefix("selector/"): one for name, one in new_model(config).values().items()}
    tokens = tokens._replace(blocks=tokens.blocks // OPENS * OPENS)
    before = network.score(arrays, weights, plain, tokens._replace(blocks=None, stems=None))
    for ours, theirs in zip(network.score(arrays, fresh | weights, config, tokens)[:4], before, strict=False):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)


def test_the_search_finds_the_same():
    table, limits, _ = problem(0)
    specs = tf.nest.map_structure(
        lambda one: tf.TensorSpec([None] * np.ndim(one), np.asarray(one).dtype), [table, limits]
    )
    graph = tf.function(lambda *given: search(graph_arrays, *given), input_signature=specs, autograph=False)
    for seed in range(200):
        table, limits, _ = problem(seed)
        ours, theirs = (
            search(arrays, table, limits),
            graph(*tf.nest.map_structure(tf.constant, [table, limits])),
        )
        assert members(ours) == members(theirs) and ours.scores == pytest.approx(theirs.scores.numpy())
