"""Other people's corpora and vectors, as they come."""

import json

import pytest

from pgbidir.checkpoint.experiment import load_checkpoint
from tests import toys

TINY = {"hidden_dim": 4, "emb_dim": 2, "vocab_size": 200, "batch_size": 2, "tuned": False, "max_steps": 0}


def test_prepared_chunks_and_word_vectors_start_a_model(cli, tmp_path):
    pair = {"article": "A well-known, 42-year-old (retired) captain.", "summary": "A well-known captain."}
    (tmp_path / "a.jsonl").write_text(json.dumps(pair))
    (tmp_path / "glove.txt").write_text("Captain 0.5 -2\n")
    cli(mode="prepare", data_path=tmp_path / "a.jsonl", output=tmp_path, tokenizer="split_hyphens")
    paths = {"data_path": tmp_path / "train_*", "vocab_path": tmp_path / "vocab", "log_root": tmp_path}
    outcome = cli(exp_name="run", word_vectors=tmp_path / "glove.txt", **paths, **TINY)
    assert outcome.status == 0, outcome.err
    checkpoint = load_checkpoint(tmp_path / "run", "")
    (table,) = (value for value in checkpoint.weights.values() if value.shape == (len(checkpoint.vocab), 2))
    assert table[checkpoint.vocab.ids(["captain"])[0]].tolist() == [0.5, -2]
    assert checkpoint.config.tokenizer == "split_hyphens"
    assert checkpoint.config.min_dec_steps <= 6  # the one summary's length


def test_gigaword_trains_decodes_and_scores_by_flags_alone(cli, shared, tmp_path):
    def part(name):
        stem = shared / "headlines" / f"gigaword-{name}"
        return {"data_path": f"{stem}.article.txt", "target_path": f"{stem}.title.txt", "tokenized": True}

    sizes = TINY | {"max_steps": 1, "max_enc_steps": 16, "max_dec_steps": 8}
    assert cli("--json", log_root=tmp_path, exp_name="run", **part("val"), **sizes).json[0]["step"] == 1
    flags = {"checkpoint": tmp_path / "run", "max_examples": 2, "tuned": False} | part("test")
    (decoded,) = cli("--json", "--single_pass", mode="decode", **flags).json
    (scored,) = cli("--json", mode="score", predictions=decoded["decode_dir"]).json
    assert scored["rouge1"] == decoded["rouge1"]
    assert {"copy_rate", "novel_2grams", "p_gen"} <= decoded.keys()


@pytest.mark.parametrize(
    "columns",
    [
        {"article": ["One.", "Two."], "summary": ["1", "2"]},
        {"id": [1, 2], "text": ["One.", "Two."], "summary": ["1", "2"]},
        {"article": {"0": "One.", "1": "Two."}, "summary": {"0": "1", "1": "2"}},
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_json_by_column_is_not_read_as_one_record(cli, tmp_path, columns, indent):
    (tmp_path / "a.json").write_text(json.dumps(columns, indent=indent))
    refusal = cli(mode="prepare", data_path=tmp_path / "a.json", output=tmp_path / "out").refusal
    assert "a.json:1: the JSON seems to hold columns" in refusal


@pytest.mark.parametrize(("frame", "count"), [("[{0}]", 1), ("{0}\n{0}", 2)])
def test_records_of_sentence_lists_are_not_taken_for_columns(cli, tmp_path, frame, count):
    articles, summaries = zip(*toys.pairs(2), strict=True)
    (tmp_path / "a.json").write_text(frame.format(json.dumps({"article": articles, "summary": summaries})))
    (result,) = cli("--json", mode="prepare", data_path=tmp_path / "a.json", output=tmp_path / "out").json
    assert result["train"] == count
