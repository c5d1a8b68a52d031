import gc
import weakref

import numpy as np
import pytest

from pgbidir import Summarizer, Summary, UserError
from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.data.vocab import Vocab
from pgbidir.generating import generator
from pgbidir.systems.tally import Tally
from tests import toys

ARTICLES, SUMMARIES = map(list, zip(*toys.pairs(16, seed=1), strict=True))


@pytest.fixture(scope="module")
def summarizer(copier):
    """One article at a time, so that little is compiled."""
    return Summarizer.load(copier, decode_batch_size=1, max_enc_steps=20, tuned=False)


@pytest.mark.parametrize("search", ["beam", "backward", "bbs"])
def test_a_tiny_model_learns_to_copy_unseen_names(copier, search):
    results = list(Summarizer.load(copier, search=search).stream(ARTICLES))
    assert [result.summary for result in results] == SUMMARIES
    for result in results:
        # An unknown word has only one way to be written, so its probability is all the pointer's.
        attention = result.attention[0, result.source.index(result.tokens[0])]
        assert (1 - result.p_gen[0]) * attention == pytest.approx(np.exp(result.log_probs[0]), rel=1e-4)
        assert (result.draft is not None) == (search == "bbs")


def test_the_copied_share_follows_the_mixture():
    summary = Summary(
        tokens=("a", "c"),
        source=("a", "b", "a"),
        attention=np.array([[0.1, 0.6, 0.3]] * 3),
        p_gen=np.array([0.5, 0.5, 1]),
        log_probs=np.log([0.8, 0.3, 1]),
    )
    assert summary.copied == pytest.approx([0.5 * 0.4 / 0.8, 0])
    assert Summary().copied.shape == (0,)


def test_one_text_gives_one_summary_and_empty_texts_keep_their_places(summarizer):
    assert summarizer.summarize(ARTICLES[0]) == SUMMARIES[0]
    assert summarizer.summarize(["", ARTICLES[1], " \n\u200b"]) == ["", SUMMARIES[1], ""]
    assert summarizer.summarize([]) == []


def test_the_checkpoints_settings_hold_unless_overridden(copier, summarizer):
    stored = load_checkpoint(copier, "").config
    assert (summarizer.config.max_dec_steps, summarizer.config.search) == (toys.TINY["max_dec_steps"], "bbs")
    assert summarizer.config.max_enc_steps == 20 != stored.max_enc_steps


def test_a_stream_reads_no_further_than_its_batch(summarizer):
    articles = iter(ARTICLES)
    assert next(summarizer.stream(articles)) == next(summarizer.stream(ARTICLES[0]))
    assert next(articles) == ARTICLES[1]


@pytest.mark.parametrize("ending", [" rain" * 20, " " * 10_000 + "rain"], ids=["many tokens", "few"])
def test_a_cut_article_says_so(summarizer, ending):
    assert [one.cut for one in summarizer.stream([ARTICLES[0], ARTICLES[0] + ending])] == [False, True]


@pytest.mark.parametrize(
    "text", ["\ud800 a\0b", "👩‍👩‍👧 \u202eİß e\u0301", "北京 مرحبا", "a\u2028b\x85c\x1b[0m", "x" * 10**5]
)
def test_awkward_unicode_gives_one_printable_line(summarizer, text):
    summary = summarizer.summarize(f"Rain captain {text} old mill sailed.")
    assert len(summary.encode().decode().splitlines()) == 1
    assert "\0" not in summary and "\x1b" not in summary


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (b"bytes", "not bytes"),
        (None, "not NoneType"),
        (["", "", None], r"texts\[2\]: must be a str, not NoneType"),
        (iter(["", np.nan]), r"texts\[1\]: must be a str, not float"),
        ([{"article": "Rain."}], r"texts\[0\]: must be a str, not dict"),
        ({"article": "Rain."}, "is a dict"),
        (type("DataFrame", (list,), {"columns": ["article"]})(["article"]), "is a DataFrame"),
    ],
)
def test_only_text_is_taken(summarizer, texts, message):
    with pytest.raises(TypeError, match=message) as caught:
        summarizer.summarize(texts)
    assert isinstance(caught.value, UserError)


@pytest.mark.parametrize(("beam_size", "batches"), [(8, [16]), (32, [8, 8]), (1000, [1] * 16)])
def test_a_wide_beam_searches_few_articles_at_once(monkeypatch, beam_size, batches):
    search, sizes = generator.search, []
    monkeypatch.setattr(generator, "search", lambda *a: sizes.append(len(a[0].min_lengths)) or search(*a))
    Summarizer.load("news", faithful="free", beam_size=beam_size, min_dec_steps=1, max_dec_steps=1).summarize(
        ARTICLES
    )
    assert sizes == batches


def test_loading_again_compiles_nothing_and_a_model_that_is_gone_leaves_no_weights(copier):
    def graphs():
        gc.collect()
        return sum(type(one).__name__ == "FuncGraph" for one in gc.get_objects())

    first = Summarizer.load(copier, search="beam")
    assert first.summarize(ARTICLES) == SUMMARIES
    before, second = graphs(), Summarizer.load(copier, search="beam", length_penalty=0.5)
    second.model.assign({name: 0 * value for name, value in second.model.values().items()})
    assert not set(second.summarize(ARTICLES)) & set(SUMMARIES)
    assert first.summarize(ARTICLES) == SUMMARIES and graphs() <= before
    handles = [weakref.ref(one.model.weights[0].value.handle) for one in (first, second)]
    del first, second
    graphs()
    assert [handle() for handle in handles] == [None, None]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"beam_sise": 2}, "did you mean --beam_size"), ({"min_dec_steps": 11}, "above --max_dec_steps=10")],
)
def test_bad_settings(copier, settings, message):
    with pytest.raises(UserError, match=message):
        Summarizer.load(copier, **settings)


def test_text_in_unknown_words_gets_a_warning(summarizer, caplog):
    summarizer.summarize(ARTICLES[:8])
    assert not caplog.text
    summarizer.summarize(["дождь шёл весь день " * 5] * 3)
    assert "100% of the articles' words are not in the model's vocabulary" in caplog.text


@pytest.mark.parametrize(("tokens", "warning"), [(("[UNK]",), "--block_unk"), (("a",), "the same summary")])
def test_useless_summaries_get_a_warning(summarizer, caplog, tokens, warning):
    tally = Tally(Vocab("abc"), summarizer.config)
    for word in "abc":
        tally.add(Summary(tokens=tokens, source=(word,), p_gen=np.ones(2)))
    tally.report()
    assert warning in caplog.text
