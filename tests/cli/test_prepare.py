import hashlib
import json
import subprocess
import sys
import tracemalloc
from collections import Counter

import pytest

from pgbidir.config import ReadConfig
from pgbidir.data import prepare
from pgbidir.data.vocab import Vocab
from pgbidir.documents import read_corpus
from tests import toys


def read(pattern):
    return [(record.article, *record.references) for record in read_corpus(str(pattern), ReadConfig())]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def write_jsonl(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def data(tmp_path):
    return toys.write_pairs(tmp_path / "pairs.jsonl", 20)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_raw_text_becomes_what_the_2017_code_reads(cli, tmp_path, out):
    from tensorflow.core.example.example_pb2 import Example

    pair = {"article": "He can't pay $5 (really).", "summary": "He can't pay. He left."}
    cli("--json", mode="prepare", data_path=write_jsonl(tmp_path / "a.jsonl", pair), output=out)
    files = contents(out)
    assert files.keys() == {"train_000.bin", "vocab"}
    assert int.from_bytes(files["train_000.bin"][:8], "little") == len(files["train_000.bin"]) - 8
    features = Example.FromString(files["train_000.bin"][8:]).features.feature
    assert features["article"].bytes_list.value == [b"he ca n't pay $ 5 -lrb- really -rrb- ."]
    assert features["abstract"].bytes_list.value == [b"<s> he ca n't pay . </s> <s> he left . </s>"]
    assert files["vocab"].startswith(b". 3\nhe 3\nca 2\n")


def test_a_seeded_split_loses_nothing_and_counts_training_words_only(cli, data, tmp_path, out):
    flags = {"mode": "prepare", "data_path": data, "val_fraction": 0.1, "test_fraction": 0.2, "chunk_size": 5}
    (result,) = cli("--json", output=out, **flags).json
    assert (result["train"], result["val"], result["test"]) == (14, 2, 4)
    assert [len(read(path)) for path in sorted(out.glob("train_*"))] == [5, 5, 4]
    expected = [tuple(text.lower().replace(".", " .") for text in pair) for pair in toys.pairs(20)]
    assert sorted(read(out / "*.bin")) == sorted(expected)
    counts = dict(line.split() for line in (out / "vocab").read_text().splitlines())
    words = Counter(" ".join(" ".join(pair) for pair in read(out / "train_*")).split())
    assert {word: int(count) for word, count in counts.items()} == words

    cli(output=tmp_path / "again", **flags)
    cli(output=tmp_path / "other", seed=1, **flags)
    assert contents(tmp_path / "again") == contents(out) != contents(tmp_path / "other")


def test_the_vocabulary_is_not_cut_to_a_models_size_unless_asked(cli, tmp_path, out):
    pair = {"article": " ".join(f"w{number}" for number in range(200_010)), "summary": "w0"}
    flags = {"mode": "prepare", "data_path": write_jsonl(tmp_path / "a.jsonl", pair), "output": out}
    assert cli("--json", "--tokenized", **flags).json[0]["words"] == 200_000
    cli("--overwrite", "--tokenized", vocab_size=10, **flags)
    assert len(Vocab.read(out / "vocab")) == 10


def test_awkward_words_make_a_vocabulary_that_loads(cli, tmp_path, out):
    pair = {"article": "2\xa01/2 2\xa01/2 [STOP] <s> 北京", "summary": "北京"}
    cli("--tokenized", mode="prepare", data_path=write_jsonl(tmp_path / "a.jsonl", pair), output=out)
    assert Vocab.read(out / "vocab").words[4:] == ("2\xa01/2", "北京")


def test_url_lists_give_the_parts_and_their_order(cli, tmp_path, out):
    stories = tmp_path / "stories"
    stories.mkdir()
    for name in "abcdez":
        story = hashlib.sha1(f"http://example.com/{name}".encode()).hexdigest()
        (stories / f"{story}.story").write_text(f"Story {name}x\n\n@highlight\n\nPoint {name}x")
    for part, names in {"train": "cab", "val": "d", "test": "ey"}.items():
        urls = "".join(f"http://example.com/{name}\r\n" for name in names)
        (tmp_path / f"all_{part}.txt").write_text(urls)
    outcome = cli(mode="prepare", data_path=stories, url_lists=tmp_path, output=out)
    assert read(f"{out}/train_*,{out}/val_*,{out}/test_*") == [
        (f"story {name}x .", f"point {name}x .") for name in "cabde"
    ]
    assert "all_test.txt: 1 of its 2 stories are missing" in outcome.err
    assert "1 records are left out" in outcome.err


def test_parallel_files_and_a_validation_set_keep_empty_records_in_place(cli, data, tmp_path, out):
    (tmp_path / "src.txt").write_text("One.\n\nThree.\n")
    (tmp_path / "tgt.txt").write_text("1\n2\n3\n")
    paths = {"data_path": tmp_path / "src.txt", "target_path": tmp_path / "tgt.txt", "val_path": data}
    assert "1 records lack an article" in cli(mode="prepare", output=out, **paths).err
    assert read(out / "train_*") == [("one .", "1"), ("", "2"), ("three .", "3")]
    assert len(read(out / "val_*")) == 20


def test_lost_references_get_a_warning(cli, tmp_path, out):
    data = write_jsonl(tmp_path / "a.jsonl", {"source": "a b", "target": ["a", "b"]})
    assert "holds only the first" in cli(mode="prepare", data_path=data, output=out).err


def test_only_overwrite_replaces_files_and_only_ours(cli, data, out):
    cli(mode="prepare", data_path=data, output=out, chunk_size=5)
    (out / "notes.txt").write_text("mine")
    before = contents(out)
    assert "--overwrite" in cli(mode="prepare", data_path=data, output=out).refusal
    assert contents(out) == before
    cli("--overwrite", mode="prepare", data_path=data, output=out)
    assert contents(out).keys() == {"notes.txt", "train_000.bin", "vocab"}


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_second_run_into_the_folder_is_refused_while_the_first_goes_on(
    cli, data, out, monkeypatch, overwrite
):
    write, refusals = prepare.write_bin, []

    def overtaken(*arguments):
        monkeypatch.undo()
        refusals.append(cli("prepare", data_path=data, output=out, chunk_size=5, overwrite=overwrite).refusal)
        write(*arguments)

    monkeypatch.setattr(prepare, "write_bin", overtaken)
    assert cli("prepare", data_path=data, output=out).status == 0
    assert "another command is writing here" in refusals[0]
    assert contents(out).keys() == {"train_000.bin", "vocab"}


def test_a_failed_run_changes_nothing(cli, data, tmp_path, out):
    cli(mode="prepare", data_path=data, output=out)
    before = contents(out)
    data.write_text(data.read_text() + "{broken\n")
    for folder in (out, tmp_path / "new"):
        refusal = cli("--overwrite", mode="prepare", data_path=data, output=folder, chunk_size=1).refusal
        assert "pairs.jsonl:21" in refusal
    assert contents(out) == before
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"url_lists": "nowhere"}, "all_train.txt"),
        ({"url_lists": "."}, "lists none of the records"),
        ({"url_lists": ".", "test_fraction": 0.1}, "--url_lists settle the split"),
        ({"val_fraction": 0.5, "test_fraction": 0.5}, "no text to train on"),
        ({"vocab_size": 3}, "--vocab_size=3"),
        ({"output": "pairs.jsonl"}, "cannot be written"),
        ({"output": ""}, "needs --output"),
    ],
)
def test_mistakes(cli, data, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    for part in ("train", "val", "test"):
        (tmp_path / f"all_{part}.txt").write_text("http://example.com/\n")
    assert message in cli(**{"mode": "prepare", "data_path": data, "output": "out"} | flags).refusal
    assert not (tmp_path / "out").exists()


def test_the_corpus_is_not_held_in_memory(cli, tmp_path, out):
    data = write_jsonl(tmp_path / "a.jsonl", *[{"article": "x" * 5000, "summary": "y"}] * 4000)
    tracemalloc.start()
    outcome = cli("--json", "--tokenized", "--workers=1", mode="prepare", data_path=data, output=out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert outcome.json[0]["train"] == 4000
    assert peak < data.stat().st_size / 2


def test_tensorflow_is_not_imported(data, out):
    script = "import sys, pgbidir.cli as cli; sys.exit(cli.main() or 'tensorflow' in sys.modules)"
    subprocess.run(
        [sys.executable, "-c", script, "--mode=prepare", f"--data_path={data}", f"--output={out}"], check=True
    )
