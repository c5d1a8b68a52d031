"""Selecting models with random weights behind the `Summarizer`, and bottom-up attention."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from pgbidir import Config, Summarizer, UserError
from pgbidir.checkpoint import native
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.checkpoint.restore import new_model
from pgbidir.generating.bottom_up import _carried_over
from tests import texts
from tests.systems.test_extractor import NEWS, SENTENCES


@pytest.fixture(scope="module")
def checkpoint_of(tmp_path_factory):
    @cache
    def write(model):
        news, path = load_checkpoint(NEWS), tmp_path_factory.mktemp(model) / "model.pgb"
        sizes = {"vocab_size": len(news.vocab), "emb_dim": 6, "hidden_dim": 4, "selector_dim": 8}
        config = Config(model=model, tokenizer="ptb", **sizes)
        random, values = np.random.default_rng(0), new_model(config).values()
        weights = {name: random.normal(0, 0.3, value.shape) for name, value in values.items()}
        native.write(replace(news, config=config, weights=weights), path)
        return path

    return write


def test_a_model_without_a_decoder_gives_its_terms_and_each_words_place(checkpoint_of):
    summarizer = Summarizer.load(checkpoint_of("summarunner"))
    (result,) = summarizer.stream(texts.FLOOD, sentences=2)
    best = np.argsort([-one.terms["probability"] for one in result.sentences])[:2]
    assert result.summary == " ".join(SENTENCES[place] for place in sorted(best))
    terms = dict(result.chosen[0].terms)
    probability = terms.pop("probability")
    assert terms.keys() == {"content", "salience", "novelty", "position"}
    assert probability == pytest.approx(1 / (1 + np.exp(-sum(terms.values()))), abs=1e-5)
    assert tuple(np.array(result.source)[result.attention.argmax(axis=1)]) == result.tokens
    assert result.copied == pytest.approx(1)
    with pytest.raises(UserError, match="only chooses sentences"):
        summarizer.summarize(texts.FLOOD, faithful="free")


def test_search_flags_that_a_selector_ignores_get_one_warning(checkpoint_of, caplog):
    summarizer = Summarizer.load(checkpoint_of("bottom_up"), faithful="whole")
    assert not caplog.text
    assert len({summarizer.summarize(texts.FLOOD, **own) for own in [{}, *[{"block_ngram": 2}] * 2]}) == 1
    assert caplog.text.count("--block_ngram cannot change") == 1


def test_a_free_summary_is_written_from_the_selectors_whole_sentences(checkpoint_of):
    path = checkpoint_of("bottom_up")
    summarizer = Summarizer.load(path, tuned=False, max_enc_steps=60, max_dec_steps=3)
    result, short = summarizer.stream([texts.FLOOD, "It rained."])
    read = [one.index for one in result.sentences]
    assert read != list(range(len(read))) and all(one.text in SENTENCES for one in result.sentences)
    assert (
        result.source == sum((one.tokens for one in result.sentences), ()) and 30 < len(result.source) <= 60
    )
    assert not result.chosen and short.summary == "It rained."


def test_a_selector_confines_copying_to_the_sentences_that_it_allows(checkpoint_of):
    selector = checkpoint_of("selector")
    news = Summarizer.load(NEWS, selector=selector, max_enc_steps=400, max_dec_steps=20)
    (judged,) = Summarizer.load(selector).stream(texts.FLOOD)
    best = max(judged.sentences, key=lambda one: one.terms["probability"])
    (steered,), (unsteered,) = (news.stream(texts.FLOOD, selector_threshold=share) for share in (1, 0))
    copied_from = np.array(steered.source)[steered.attention.any(axis=0)]
    assert [word for word in copied_from if word.isalpha()] == [
        word for word in best.tokens if word.isalpha()
    ]
    assert (
        steered.summary != unsteered.summary == news.summarize(texts.FLOOD, selector="", selector_threshold=0)
    )
    with pytest.raises(UserError, match="scores no sentences"):
        news.summarize(texts.FLOOD, selector=NEWS)


def test_a_mask_carries_over_to_other_tokens():
    theirs, ours = "a 42 - year - old ( left ) won", "a 42-year-old -lrb- left -rrb- won"
    allowed = np.array([0, 1, 1, 1, 1, 1, 1, 0, 0, 1], bool)
    assert _carried_over(allowed, theirs.split(), ours.split()).tolist() == [0, 1, 1, 0, 0, 1]


@pytest.mark.parametrize(("part", "faithful"), [("selector/", "whole"), ("forward/", "free")])
def test_the_numpy_twins_follow_the_keras_model_as_it_is_trained(part, faithful):
    summarizer = Summarizer.load(faithful=faithful)

    def score():
        return next(summarizer.stream(texts.FLOOD)).score

    before, model = score(), summarizer.model
    assert score() == pytest.approx(before)
    model.assign({name: value / 2 for name, value in model.values().items() if name.startswith(part)})
    assert score() != pytest.approx(before)
