import json

import pytest

import pgbidir
from pgbidir.registry import METRICS

ARTICLES = [f"Boat {n} sank. Its crew swam ashore. Nobody was hurt." for n in range(8)]  # ten words each


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(METRICS, "_entries", dict(METRICS._entries))
    monkeypatch.setattr("pgbidir.cli.parsing.import_tensorflow", lambda: None)


@pytest.fixture(params=[{"summary": "A boat sank."}, {}], ids=["references", "none"])
def run(request, cli, pytestconfig, tmp_path):
    """Runs a command with the example's metric, and checks that ROUGE comes with references only."""
    data = tmp_path / "data.jsonl"
    data.write_text("".join(json.dumps({"article": one} | request.param) + "\n" for one in ARTICLES))
    own = {
        "plugins": pytestconfig.rootpath / "examples/own_metric.py",
        "metrics": "saving",
        "data_path": data,
    }

    def run(*arguments, **flags):
        outcome = cli(*arguments, **own | flags)
        assert outcome.status or ("rouge" in outcome.out.lower()) == bool(request.param)
        return outcome

    return run


def test_the_example_gets_intervals_and_paired_tests(run, tmp_path):
    first, second = run("compare", "--json", systems="lead2,lead1", output=tmp_path / "out").json
    assert (first["saving"], second["saving"]) == pytest.approx((0.3, 0.7))
    assert second["saving_interval"] == pytest.approx([0.7, 0.7])
    assert (second["saving_difference"], second["saving_p_value"]) == pytest.approx((0.4, 2**-7))
    lines = (tmp_path / "out/scores.jsonl").read_text().splitlines()
    assert [json.loads(line)["saving"] for line in lines[:2]] == [0.3, 0.7]
    assert "+0.400 [+0.400, +0.400]" in run("compare", systems="lead2,lead1").out


def test_decode_and_score_give_it_too(run, tmp_path):
    folder, file = tmp_path / "out", tmp_path / "summaries.txt"
    file.write_text("".join(f"Boat {n} sank.\n" for n in range(8)))
    outcomes = [run("decode", "--single_pass", checkpoint="lead1", output=folder)]
    outcomes += [run("score", predictions=one) for one in (folder, file, "lead1")]
    for outcome in outcomes:
        assert "saving  0.700  (95% interval 0.700 to 0.700)" in outcome.out
    file.write_text("A boat sank.\n")
    assert "1 summaries for 8 articles" in run("score", predictions=file).refusal


def test_a_metric_gets_the_summaries_the_references_and_the_articles():
    given = []
    pgbidir.register_metric("spy")(lambda *texts: given.extend(texts) or [2])
    assert pgbidir.score("Ours.", ["One.", "Two."], "The text.", metrics="rouge,spy")["spy"] == 2
    assert given == [["Ours."], [["One.", "Two."]], ["The text."]]


@pytest.mark.parametrize(
    ("name", "values", "articles", "message"),
    [
        ("mine", [1, 2], ["A text."], "one finite number for each"),
        ("mine", [float("nan")], ["A text."], "one finite number for each"),
        ("mine", [1], [], "1 summaries but 0 articles"),
        ("length", [1], ["A text."], "have a figure of that name"),
    ],
)
def test_a_bad_metric_is_refused(name, values, articles, message):
    pgbidir.register_metric(name)(lambda *_: values)
    with pytest.raises(pgbidir.UserError, match=message):
        pgbidir.score(["Ours."], ["Theirs."], articles, [name])


def test_an_unknown_metric_is_refused_before_any_work(cli):
    assert "--metrics=bleu does not exist" in cli("compare", systems="lead3", metrics="bleu").refusal
