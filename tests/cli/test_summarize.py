import io
import json
import sys
import tracemalloc

import numpy as np
import pytest

from pgbidir import UserError
from pgbidir.generating import stepping
from tests import toys

ARTICLES, SUMMARIES = map(list, zip(*toys.pairs(4, seed=1), strict=True))


@pytest.fixture(scope="module")
def steppers():
    return {}


@pytest.fixture
def summarize(cli, copier, steppers, monkeypatch):
    """The whole command, but that the copier's network is compiled once for all of these tests."""
    build = stepping.Stepper

    def remembered(network, *sizes):
        return steppers.get(sizes) or steppers.setdefault(sizes, build(network, *sizes))

    monkeypatch.setattr(stepping, "Stepper", remembered)
    return lambda *arguments, **flags: cli(
        *arguments, **{"mode": "summarize", "checkpoint": copier, "tuned": False, "max_enc_steps": 20} | flags
    )


@pytest.fixture
def stdin(monkeypatch):
    def feed(text, terminal=False):
        stream = io.TextIOWrapper(io.BytesIO(text.encode()))
        stream.isatty = lambda: terminal
        monkeypatch.setattr(sys, "stdin", stream)

    return feed


def test_files_folders_and_stdin_come_in_the_order_typed(summarize, stdin, tmp_path):
    (tmp_path / "folder").mkdir()
    for name, text in {
        "z": ARTICLES[0],
        "folder/b": ARTICLES[2],
        "folder/a": ARTICLES[1],
        "empty": "",
    }.items():
        (tmp_path / f"{name}.txt").write_text(text)
    stdin(ARTICLES[3])
    results = summarize("--json", tmp_path / "z.txt", tmp_path / "empty.txt", tmp_path / "folder", "-").json
    assert [result["summary"] for result in results] == [SUMMARIES[0], "", *SUMMARIES[1:]]
    assert [result.get("id") for result in results] == ["z", "empty", "a", "b", None]


def test_each_line_in_gives_one_line_out(summarize, stdin):
    stdin(f"{ARTICLES[0]}\r\n\r\n{ARTICLES[1]}")
    assert summarize("--line_per_article", decode_batch_size=2).out == f"{SUMMARIES[0]}\n\n{SUMMARIES[1]}\n"


def test_a_late_bad_record_loses_no_earlier_summary(summarize, stdin):
    lines = f"{json.dumps({'text': ARTICLES[0]})}\n{{broken\n{json.dumps({'text': ARTICLES[1]})}\n"
    stdin(lines)
    outcome = summarize()
    assert (outcome.status, outcome.out) == (2, f"{SUMMARIES[0]}\n")
    assert "error: stdin:2" in outcome.err
    stdin(lines)
    assert summarize("--skip_bad_records", decode_batch_size=2).out == f"{SUMMARIES[0]}\n\n{SUMMARIES[1]}\n"


@pytest.mark.parametrize(
    ("count", "flags", "tuned"),
    [(3, {}, False), (4, {}, True), (3, {"tuned": True}, True), (3, {"decode_batch_size": 2}, True)],
)
def test_a_few_articles_are_not_kept_waiting_for_the_compiler(cli, stdin, monkeypatch, count, flags, tuned):
    def refuse(system):
        raise UserError(f"tuned={system.config.tuned}")

    monkeypatch.setattr("pgbidir.systems.trained.Trained.start", refuse)
    stdin("\n".join(ARTICLES[:count]))
    assert cli("--line_per_article", mode="summarize", **flags).refusal == f"error: tuned={tuned}"


def test_a_terminal_is_read_only_when_asked(summarize, stdin):
    stdin(ARTICLES[0], terminal=True)
    assert "nothing to read" in summarize().refusal
    outcome = summarize("-")
    assert outcome.out == f"{SUMMARIES[0]}\n"
    assert "Ctrl-D" in outcome.err


def test_n_best_and_details(summarize, stdin):
    stdin(ARTICLES[0])
    (result,) = summarize("--json", "--details", n_best=3).json
    assert len({tuple(one["tokens"]) for one in result["n_best"]}) == 3
    scores = [one["score"] for one in result["n_best"]]
    assert scores == sorted(scores, reverse=True) and scores[0] == result["score"]
    attention = np.array(result["attention"])
    assert attention.shape == (len(result["p_gen"]), len(result["source"]))
    assert attention.sum(axis=1) == pytest.approx([1] * len(result["tokens"]), abs=1e-5)
    assert result["source"][attention[0].argmax()] == result["tokens"][0] == result["draft"][0]
    assert result["copied"][0] == pytest.approx(1, abs=1e-4)
    stdin(ARTICLES[0])
    assert summarize(n_best=3).out.splitlines() == [*(one["summary"] for one in result["n_best"]), ""]


def test_a_10_mb_article_is_read_from_its_start(summarize, tmp_path):
    start, path = ARTICLES[0] + " rain" * 20, tmp_path / "long.txt"
    path.write_text(start)
    expected = summarize(path).out
    path.write_text(start + " rain" * 2_000_000)
    tracemalloc.start()
    outcome = summarize(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert outcome.out == expected
    assert "1 of 1 articles were cut to their first 20 tokens" in outcome.err
    assert peak < 5 * path.stat().st_size  # its tokens alone would take twelve times the file


@pytest.mark.parametrize("name", ["[STOP]", "[PAD]", "<s>", "<script>", "2\xa01/2"])
def test_a_special_word_is_copied_like_any_name(summarize, stdin, name):
    stdin(f"rain on captain {name} old mill sailed .")
    assert summarize("--tokenized").out == f"{name} sailed .\n"


def test_a_short_article_is_not_padded_out_unless_the_minimum_is_typed(summarize, tmp_path):
    (tmp_path / "a.txt").write_text("Rain captain Qzvbt mill sailed.")
    assert summarize("--relax_min_dec_steps", tmp_path / "a.txt", min_dec_steps=9).out == "Qzvbt sailed.\n"
    assert len(summarize("--json", tmp_path / "a.txt", min_dec_steps=9).json[0]["tokens"]) >= 9


def test_another_vocabulary_is_refused_by_name(summarize, stdin, tmp_path):
    (tmp_path / "other").write_text("snow 2\nhail 1\n")
    stdin(ARTICLES[0])
    assert "other: is not the vocabulary of" in summarize(vocab_path=tmp_path / "other").refusal


def test_a_missing_file_stops_the_run_before_any_summary(summarize, tmp_path):
    (tmp_path / "a.txt").write_text(ARTICLES[0])
    assert "b.txt: no such file" in summarize(tmp_path / "a.txt", tmp_path / "b.txt").refusal
    assert "only one" in summarize(tmp_path / "a.txt", data_path=tmp_path / "a.txt").refusal


def test_a_report_replaces_nothing_unasked(summarize, tmp_path):
    article, page = tmp_path / "a.txt", tmp_path / "pages" / "report.html"
    article.write_text(ARTICLES[0])
    assert summarize(article, report=page).out == f"{SUMMARIES[0]}\n"
    assert SUMMARIES[0].split()[0] in page.read_text()
    assert "--overwrite" in summarize(article, report=page).refusal
    assert "is a folder" in summarize("--overwrite", article, report=tmp_path).refusal
    assert summarize("--overwrite", article, report=page).status == 0


def test_the_shipped_model_tells_what_it_chose_and_writes_a_table(cli, pytestconfig, tmp_path):
    flags = {"mode": "summarize", "faithful": "whole", "sentences": 2}
    article, table = pytestconfig.rootpath / "examples/article.txt", tmp_path / "out.jsonl"
    (result,) = cli("--json", "--details", article, n_best=2, **flags).json
    assert (
        result["summary"]
        == " ".join(one["text"] for one in result["chosen"])
        != result["n_best"][1]["summary"]
    )
    assert np.shape(result["attention"]) == (len(result["copied"]), len(result["source"]))
    assert cli(article, output=table, **flags)[:2] == (0, "")
    assert json.loads(table.read_text())["summary"] == result["summary"]
    assert "--overwrite" in cli(article, output=table, **flags).refusal
    assert "drop --json" in cli("--json", article, output=table, **flags).refusal
