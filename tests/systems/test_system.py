"""Every kind of system goes wherever one does."""

import json
import multiprocessing
import pickle

import pytest

from pgbidir import Summarizer, UserError
from tests import toys

ARTICLE = (
    "The harbour board closed the north pier on Monday after a storm cracked its deck. Engineers will test "
    "the piles this week. Ferries will sail from the south pier until the repairs are finished. The board "
    "expects the work to cost two million pounds. Fishermen have asked for their mooring fees to be waived."
)
FIRST = ARTICLE.split(" Engineers")[0]


def test_a_baseline_is_a_summarizer(caplog):
    summarizer = Summarizer.load("lead1")
    assert summarizer.summarize([ARTICLE, ""]) == [FIRST, ""]
    assert not caplog.text
    assert summarizer.summarize(ARTICLE, words=5) == FIRST
    assert "--words has no effect on lead1" in caplog.text
    with pytest.raises(UserError, match="no query"):
        summarizer.summarize(ARTICLE, query="Who pays?")
    with pytest.raises(UserError, match="lead1 has no Keras model"):
        _ = summarizer.model


@pytest.mark.parametrize("name", ["lead2", "prefix40", "oracle", "default", "news"])
def test_decode_score_and_compare_agree(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "val.jsonl").write_text(json.dumps({"article": ARTICLE, "summary": "The pier was closed."}))
    (decoded,) = cli("decode", "--json", "--single_pass", checkpoint=name, data_path="val.jsonl").json
    (scored,) = cli("score", "--json", predictions=name, references="val.jsonl").json
    (compared,) = cli("compare", "--json", systems=name, data_path="val.jsonl").json
    assert scored["rouge1"] > 0 and decoded.items() >= scored.items() <= compared.items()
    assert name in decoded["decode_dir"] and (tmp_path / decoded["decode_dir"]).parent == tmp_path


def test_a_baseline_shows_its_summaries_and_keeps_its_folder(cli, tmp_path):
    flags = {"data_path": toys.write_pairs(tmp_path / "val.jsonl", 2), "output": tmp_path / "out"}
    assert cli("decode", checkpoint="lead1", **flags).out.count("GENERATED SUMMARY") == 2
    assert cli("decode", "--single_pass", checkpoint="lead1", **flags).status == 0
    assert "other settings" in cli("decode", "--single_pass", checkpoint="lead2", **flags).refusal


def test_a_used_summarizer_works_in_a_spawned_process(copier):
    toy = next(toys.pairs(1, seed=1))[0]
    cases = [
        (Summarizer.load(sentences=2), ARTICLE),
        (Summarizer.load("news", faithful="free", selector="default"), ARTICLE),
        (Summarizer.load("lead1"), ARTICLE),
        (Summarizer.load(copier, search="greedy", tuned=False), toy),
    ]
    expected = [summarizer.summarize(text) for summarizer, text in cases]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.starmap(Summarizer.summarize, cases) == expected and all(expected)


def test_a_pickle_has_the_weights_as_they_are_now(copier):
    article, summary = next(toys.pairs(1, seed=1))
    summarizer = Summarizer.load(Summarizer.load(copier).model, search="greedy", tuned=False)
    assert pickle.loads(pickle.dumps(summarizer)).summarize(article) == summary
    summarizer.model.assign({name: 0 * value for name, value in summarizer.model.values().items()})
    assert (
        pickle.loads(pickle.dumps(summarizer)).summarize(article) == summarizer.summarize(article) != summary
    )
