"""Faithful summaries and their lengths, from the models that ship. None of it starts TensorFlow."""

import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgbidir import Summarizer, UserError, bundled
from pgbidir.generating.generator import Generator
from pgbidir.selecting import article
from pgbidir.systems import extractor
from pgbidir.text.prose import read_sentences
from tests import texts

NEWS = bundled.NEWS
SENTENCES = [sentence.text for sentence in read_sentences(texts.FLOOD, "split_hyphens", False)]


@pytest.fixture(scope="module", params=[bundled.MODEL, NEWS], ids=["default", "news"])
def summarizer(request):
    return Summarizer.load(request.param, faithful="shortened")


@pytest.fixture(scope="module")
def news():
    return Summarizer.load(NEWS, faithful="free")


@pytest.mark.parametrize("count", [1, 2, 6])
def test_a_summary_is_so_many_of_the_articles_sentences_in_its_order(summarizer, count):
    (result,) = summarizer.stream(texts.FLOOD, faithful="whole", sentences=count)
    places = [one.index for one in result.chosen]
    assert places == sorted(set(places)) and len(places) == count
    assert result.summary == " ".join(SENTENCES[place] for place in places)
    assert summarizer.config.sentences == 0


@pytest.mark.parametrize(
    ("length", "most"), [({"words": 30}, 30), ({"ratio": 0.5}, len(texts.FLOOD.split()) // 2)]
)
def test_a_limit_in_words_is_nearly_reached_and_never_passed(summarizer, length, most):
    summary = summarizer.summarize(texts.FLOOD, **length)
    assert 0.6 * most < len(summary.split()) <= most and summary.endswith(".")


def test_when_no_sentence_fits_one_is_given_with_a_warning(summarizer, caplog):
    (result,) = summarizer.stream(texts.FLOOD, words=2)
    assert len(result.chosen) == 1 and "no sentence fits in 2 words" in caplog.text


@pytest.mark.parametrize("text", ["Harbour", "Is it open?", "The server is down. Please restart it.", ""])
def test_a_short_text_comes_back_as_it_is(summarizer, text, caplog):
    assert summarizer.summarize(text) == text
    assert not caplog.text


def test_headings_and_junk_are_chosen_only_when_nothing_else_is_there(summarizer):
    assert "Barrier approved" not in summarizer.summarize(f"Barrier approved\n\n{texts.FLOOD}", sentences=50)
    headings = "\n\n".join(
        f"Agenda item {word}" for word in dict.fromkeys(texts.FLOOD.lower().split()) if word.isalpha()
    )
    assert summarizer.summarize(headings, sentences=2).count("Agenda item") == 2


def test_a_chat_is_summarized_by_its_lines_with_a_warning(summarizer, caplog):
    lines = [f"[09:{minute}] ana: {text[:-1].lower()}" for minute, text in enumerate(SENTENCES[:8], 10)]
    (result,) = summarizer.stream("\n\n".join(["It is down again.", *lines]), sentences=3)
    assert sum(one.used in lines for one in result.chosen) >= 2 and "few whole sentences" in caplog.text


def test_nothing_comes_twice_from_a_text_that_repeats_itself(summarizer):
    articles = [texts.article(seed, 20) for seed in range(4)]
    (result,) = summarizer.stream(" ".join(articles * 2), sentences=4)
    assert len({one.text for one in result.chosen}) == 4


def test_a_text_past_the_limit_is_refused_after_the_summaries_before_it(summarizer, monkeypatch):
    monkeypatch.setattr(article, "MAX_CHARACTERS", 100)
    results = summarizer.stream(["It rained.", texts.FLOOD])
    assert next(results).summary == "It rained."
    with pytest.raises(UserError, match="over the limit of 100 characters: summarize it in parts"):
        next(results)


def test_details_have_their_shapes_and_cost_nothing_until_they_are_read(summarizer, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Generator, "force", None)
        patch.setattr(extractor, "_described", None)
        (result,) = summarizer.stream(texts.FLOOD)
    assert (
        result.source == tuple(token for one in result.sentences for token in one.tokens) and not result.cut
    )
    others = result.alternatives
    assert len({one.summary for one in (result, *others)}) == len(others) + 1 > 2
    assert [one.score for one in others] == sorted(
        (min(one.score, result.score) for one in others), reverse=True
    )
    for one in (pickle.loads(pickle.dumps(result)), others[0]):
        assert one.attention.shape == (len(one.tokens) + 1, len(one.source))
        assert one.p_gen.shape == one.log_probs.shape == (len(one.tokens) + 1,)
        assert one.attention.sum(axis=1) == pytest.approx(1, abs=1e-5)
        looked_at = np.array(one.source)[one.attention.argmax(axis=1)[:-1]]
        assert np.mean(looked_at == one.tokens) > 0.7 and np.isfinite(one.log_probs).all()


def test_a_summary_is_freed_as_soon_as_it_is_dropped(summarizer):
    (result,) = summarizer.stream(texts.FLOOD)
    watched = weakref.ref(result)
    del result
    assert watched() is None


def test_forcing_the_decoders_own_summary_gives_its_own_numbers(news):
    from pgbidir.documents import Record

    record = Record(texts.FLOOD, (), "", False)
    ((_, written),) = news.pairs([record])
    forced = Generator(news.system._networks).force(record, written.tokens, news.config)
    assert forced.log_probs == pytest.approx(written.log_probs, abs=1e-4)
    assert forced.attention == pytest.approx(written.attention, abs=1e-4)
    assert dict(forced.likeliest[0])[written.tokens[0]] == pytest.approx(
        np.exp(written.log_probs[0]), rel=1e-3
    )


def test_free_output_is_cut_at_a_sentence_end(news):
    (whole,), (cut,) = (news.stream(texts.FLOOD, **length) for length in ({}, {"sentences": 2}))
    assert whole.summary.startswith(cut.summary) and cut.tokens.count(".") == 2 < whole.tokens.count(".")
    assert len(cut.attention) == len(cut.p_gen) == len(cut.tokens)
    assert news.summarize(texts.FLOOD, words=len(cut.summary.split())) == cut.summary


def test_settings_hold_for_one_call(news):
    (wide,), (usual,) = (
        news.stream(texts.FLOOD, **own) for own in ({"beam_size": 6, "max_dec_steps": 9}, {})
    )
    assert len(wide.tokens) <= 9 < len(usual.tokens) and len(usual.alternatives) < 4
    with pytest.raises(UserError, match="hidden_dim cannot change from call to call"):
        news.summarize(texts.FLOOD, hidden_dim=3)
    with pytest.raises(UserError, match="did you mean --sentences"):
        news.summarize(texts.FLOOD, sentence=3)


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ("市议会批准了防洪闸。", True),
        ("Der Stadtrat hat eine neue Sperre beschlossen.", True),
        ("Le conseil a approuvé une nouvelle barrière.", True),
        ("Kubernetes rescheduled the etcd replicas after the kubelet restarted.", False),
    ],
)
def test_even_a_short_text_in_another_language_gets_a_warning(summarizer, caplog, text, warns):
    summarizer.summarize(text)
    assert ("language" in caplog.text) == warns


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([*SENTENCES, "\n\n", "Notes\n", "- ", '"', "北京。", "x" * 300]), max_size=14)
)
def test_a_summary_is_one_line_of_the_texts_own_words_and_no_longer(summarizer, pieces):
    text = " ".join(pieces)
    summary = summarizer.summarize(text, faithful="whole")
    assert "\n" not in summary and len(summary.split()) <= len(text.split())
    assert all(word.rstrip(".") in text for word in summary.replace("。", " ").split())
