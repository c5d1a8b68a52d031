"""--mode=decode, held to the folder that the 2017 code wrote from the same checkpoint."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pgbidir import Config, UserError
from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.cli.modes.scoring import run_decode
from pgbidir.cli.parsing import parse
from pgbidir.data.vocab import Vocab
from pgbidir.documents import write_bin
from pgbidir.evaluation import decode_folder
from pgbidir.jobs.decoding import claim, folder_name
from pgbidir.systems.trained import Trained

NAME = "decode_test_80maxenc_4beam_8mindec_30maxdec_ckpt-994"
FEW = 4


@pytest.fixture
def flags(shared, tmp_path):
    legacy = shared / "legacy"
    return {
        "mode": "decode",
        "single_pass": True,
        "checkpoint": legacy / "coverage",
        "data_path": legacy / "test.bin",
        "output": tmp_path / "out",
        "max_enc_steps": 80,
        "min_dec_steps": 8,
        "max_dec_steps": 30,
        "max_examples": FEW,
        "tuned": False,
    }


@pytest.fixture
def expected(shared):
    return {
        name: text for name, text in texts(shared / "legacy/coverage" / NAME).items() if int(name[:6]) < FEW
    }


def texts(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*/*.txt")}


def test_an_interrupted_decoding_continues(cli, flags, expected, monkeypatch):
    write, written = decode_folder.write_summary, []

    def write_until_interrupted(folder, index, *rest):
        written.append(index)
        if written == [0, 1, 2]:
            raise KeyboardInterrupt
        write(folder, index, *rest)

    monkeypatch.setattr(decode_folder, "write_summary", write_until_interrupted)
    assert cli(**flags).status == 130
    assert "has not finished" in cli(mode="score", predictions=flags["output"]).err
    for change in (
        {"beam_size": 2},
        {"max_examples": 3},
        {"checkpoint": flags["checkpoint"].parent / "pointer"},
    ):
        assert "other settings, weights or data" in cli(**flags | change).refusal
    assert cli("--json", decode_batch_size=3, **flags).json[0]["examples"] == FEW
    assert written == [0, 1, 2, 2, 3]
    assert texts(flags["output"]) == expected


def test_results_are_replaced_only_when_asked(cli, flags, expected):
    for index in range(FEW + 1):
        decode_folder.write_summary(flags["output"], index, "old", ["old"])
    assert "--overwrite" in cli(**flags).refusal
    assert set(texts(flags["output"]).values()) == {b"old"}
    assert cli("--overwrite", **flags).status == 0
    assert "these results already" in cli(**flags).refusal
    assert texts(flags["output"]) == expected


def test_a_strangers_settings_file_is_left_alone(cli, flags, tmp_path):
    (tmp_path / "settings.json").write_text("{}")
    assert "--overwrite" in cli(**flags | {"output": tmp_path}).refusal
    assert (tmp_path / "settings.json").read_text() == "{}"


def test_shards_score_as_one_even_if_each_may_overwrite(cli, flags, expected):
    decode_folder.write_summary(flags["output"], 0, "old", ["old"])
    (first,) = cli("--json", "--overwrite", shard="1/2", **flags).json
    (last,) = cli("--json", "--overwrite", shard="2/2", **flags).json
    (whole,) = cli("--json", mode="score", predictions=flags["checkpoint"] / NAME, max_examples=FEW).json
    assert (first["left_to_other_shards"], "rouge1" in first) == (2, False)
    assert last.items() >= whole.items()
    assert texts(flags["output"]) == expected


def test_shards_run_at_the_same_time(flags, expected):
    decode_folder.write_summary(flags["output"], 0, "old", ["old"])
    together = threading.Barrier(2)

    def run(shard):
        command = parse(
            [f"--{name}={value}" for name, value in (flags | {"shard": shard}).items()] + ["--overwrite"]
        )
        together.wait()
        return next(run_decode(*command)).values

    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(run, ["0/2", "1/2"]))
    assert {result["examples"] for result in results if "rouge1" in result} == {FEW}
    assert texts(flags["output"]) == expected


def test_references_keep_their_sentences_and_an_empty_article_its_place(cli, flags, tmp_path):
    write_bin(tmp_path / "odd.bin", [("", ["nothing ."]), ("he left . she came .", ["gov . brown left ."])])
    assert cli(**flags | {"data_path": tmp_path / "odd.bin"}).status == 0
    found = texts(flags["output"])
    assert (found["000000_decoded.txt"], found["000001_reference.txt"]) == (b"", b"gov . brown left .")
    assert found["000001_decoded.txt"]


def test_the_visualizers_file_has_the_2017_shapes(cli, flags, shared):
    expected = json.loads((shared / "legacy/coverage/expected.json").read_text())
    tokens = expected["decoded"][0]["tokens"]
    shown = cli(**flags | {"single_pass": False, "max_examples": 1}).out
    data = json.loads((flags["output"] / "attn_vis_data.json").read_text())
    assert list(data) == ["article_lst", "decoded_lst", "abstract_str", "attn_dists", "p_gens"]
    assert data["decoded_lst"] == [token for token in tokens if token != "[STOP]"]
    assert (np.shape(data["attn_dists"]), np.shape(data["p_gens"])) == ((len(tokens), 80), (len(tokens), 1))
    assert np.sum(data["attn_dists"], axis=1) == pytest.approx(1, abs=1e-5)
    unknown = [word[2:-2] for word in data["article_lst"][:80] if word.startswith("__")]
    assert list(dict.fromkeys(unknown)) == expected["first_example"]["article_oovs"]
    assert f"REFERENCE SUMMARY: {data['abstract_str']}\nGENERATED SUMMARY: {tokens[0]} " in shown


@pytest.mark.parametrize(
    ("settings", "data", "suffix"),
    [
        ({"data_path": "chunked/val_*"}, "val", ""),
        ({"data_path": "pretrained/test.bin"}, "test", ""),
        ({"data_path": "val/*.bin"}, "val", ""),
        ({"data_path": "my news.jsonl.gz"}, "mynews", ""),
        ({"data_path": "test", "search": "bbs", "block_ngram": 3}, "test", "_bbs_blockngram-3"),
        ({"data_path": "test", "shortlist": 9, "block_unk": True}, "test", "_shortlist-9_blockunk"),
        ({"data_path": "test", "faithful": "whole", "words": 30}, "test", "_faithful-whole_words-30"),
        ({"data_path": "test", "selector": "runs/a"}, "test", "_selector-a"),
    ],
)
def test_folder_names(tmp_path, settings, data, suffix):
    checkpoint = Checkpoint(Config(), Vocab([]), {}, path=tmp_path / "model.ckpt-7.pgb")
    name = folder_name(Trained(checkpoint, Config(**{"search": "beam", "bidirectional": True} | settings)), 0)
    assert name == f"decode_{data}_400maxenc_4beam_35mindec_100maxdec_ckpt-7{suffix}"


def test_a_folder_begun_before_a_setting_existed_is_continued_at_its_default_only(tmp_path):
    checkpoint, path = Checkpoint(Config(), Vocab([]), {}), tmp_path / decode_folder.SETTINGS_FILE
    claim(tmp_path, Trained(checkpoint, Config()), [], overwrite=False)
    settings = json.loads(path.read_text())
    for name in ("faithful", "sentences", "words", "ratio", "max_enc_sentences"):
        del settings[name]
    path.write_text(json.dumps(settings))
    claim(tmp_path, Trained(checkpoint, Config()), [], overwrite=False)
    with pytest.raises(UserError, match="other settings"):
        claim(tmp_path, Trained(checkpoint, Config(sentences=2)), [], overwrite=False)


@pytest.mark.parametrize(("faithful", "searches"), [("whole", False), ("free", True)])
def test_a_search_is_named_only_if_one_ran(cli, tmp_path, faithful, searches):
    write_bin(tmp_path / "one.bin", [("he left . she came .", ["he left ."])])
    places = {"checkpoint": "default", "data_path": tmp_path / "one.bin", "output": tmp_path / "out"}
    run = cli(mode="decode", single_pass=True, faithful=faithful, **places)
    assert run.status == 0 and ("search: " in run.out) == searches
