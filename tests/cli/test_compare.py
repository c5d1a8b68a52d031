import json

from pgbidir.evaluation.decode_folder import read_folder
from tests import toys

LENGTHS = "max_enc_steps=80:min_dec_steps=8:max_dec_steps=30"


def test_a_tf1_checkpoint_its_conversion_its_2017_folder_and_lead3(cli, shared, tmp_path):
    old, ours = shared / "legacy/coverage", tmp_path / "ours.pgb"
    (folder,) = old.glob("decode_*")
    assert cli(mode="convert", checkpoint=old, output=ours).status == 0
    systems = [str(folder), f"{old}:{LENGTHS}", f"{ours}:{LENGTHS}:beam_size=1", "lead3"]
    flags = {"mode": "compare", "data_path": old.parent / "test.bin", "output": tmp_path, "tuned": False}
    outcome = cli("--json", systems=",".join(systems), **flags)

    rows = [json.loads(line) for line in (tmp_path / "scores.jsonl").read_text().splitlines()]
    summaries = [[row["summary"] for row in rows if row["system"] == system] for system in systems]
    (lead3,) = cli("--json", mode="score", predictions="lead3", references=flags["data_path"]).json
    assert [result["system"] for result in outcome.json] == systems
    assert summaries[0] == summaries[1] == read_folder(folder)[0] != summaries[2]
    assert (outcome.json[1]["rouge1_difference"], outcome.json[1]["rouge1_p_value"]) == (0, 1)
    assert outcome.json[3].items() >= lead3.items()
    assert "other tokens" not in outcome.err
    assert (tmp_path / "comparison.html").is_file()
    assert "--overwrite" in cli(systems="lead3", **flags).refusal


def test_a_model_that_learned_its_task_beats_lead3(cli, copier, tmp_path):
    data = toys.write_pairs(tmp_path / "test.jsonl", 16, seed=1)
    systems = f"lead3,{copier}:search=beam"
    lead3, ours = cli("--json", mode="compare", systems=systems, data_path=data, tuned=False).json
    assert ours["rouge1"] > 90 > lead3["rouge1"]
    assert ours["rouge1_p_value"] < 0.01


def test_a_model_of_other_tokens_draws_a_warning(cli, shared):
    legacy = shared / "legacy"
    flags = {"systems": f"{legacy / 'pointer'}:{LENGTHS}", "max_examples": 2, "tuned": False}
    outcome = cli(mode="compare", data_path=shared / "cnndm/sample.bin", **flags)
    assert outcome.status == 0
    assert "other tokens (ptb) than this data has (split_hyphens)" in outcome.err


def test_a_folder_of_other_articles_is_refused(cli, shared):
    (folder,) = (shared / "legacy/coverage").glob("decode_*")
    outcome = cli(mode="compare", systems=folder, data_path=shared / "cnndm/val.jsonl.gz", max_examples=32)
    assert "000000_reference.txt" in outcome.refusal


def test_the_oracle_finds_the_sentence_that_lead3_misses(cli, tmp_path):
    pair = {"article": "It rained. Shops shut. Buses ran late. The dam held.", "summary": "The dam held."}
    (tmp_path / "one.jsonl").write_text(json.dumps(pair))
    rows = cli("--json", mode="compare", systems="lead3,oracle", data_path=tmp_path / "one.jsonl").json
    assert [row["rouge1"] for row in rows] == [0, 100]
